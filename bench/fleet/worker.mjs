// A worker with the peers' step as a function. Started as: node worker.mjs '{ url, dir, concurrency, ... }'
import { setTimeout as sleep } from "node:timers/promises";
import { openEngine } from "../../dist/index.js";
import { work } from "../speed/work.mjs";

const { url, dir, concurrency, capabilities } = JSON.parse(process.argv[2]);
let steps = 0;
const functions = {
  async work({ i, ms }) {
    steps++;
    if (ms) await sleep(ms);
    return work(i);
  },
};
const engine = await openEngine({ dir, databaseUrl: url, capabilities, functions });
const drain = new AbortController();
const report = () => {
  const { user, system } = process.cpuUsage();
  process.send({ steps, cpuMs: (user + system) / 1000, rssMb: process.memoryUsage.rss() / 2 ** 20 });
};
process.on("message", report).on("disconnect", () => drain.abort());
await engine.work({ concurrency, signal: drain.signal });
await engine.close();
