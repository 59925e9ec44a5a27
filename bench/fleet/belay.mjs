// Belay as a contender: this process starts and follows a run, and has no function, so workers do every step.
// Started as: node belay.mjs '{ url, dir, mode, n, workers, concurrency, stepMs }'
import { fork } from "node:child_process";
import { once } from "node:events";
import { mkdirSync } from "node:fs";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { openEngine } from "../../dist/index.js";
import { sql } from "../../test/fleet/server.mjs";

const { url, dir, mode, n, workers: size = 1, concurrency, stepMs = 0 } = JSON.parse(process.argv[2]);
const step = (i, more) => ({ call: "work", with: { i, ms: `${stepMs}` }, ...more });

/** Each gives the number of steps that it has done. */
const PLANS = {
  // No worker can do two steps in a row, so each step is a job that pg-boss delivers to another process.
  relay: (count) => ({
    steps: {
      chain: {
        repeat: count / 2,
        carry: { i: -1 },
        steps: { a: step("previous.i + 1", { capabilities: "w0" }), b: step("a.i + 1", { capabilities: "w1" }) },
        result: "b",
      },
    },
    result: "chain.i + 1",
  }),
  chain: (count) => ({
    steps: { chain: step("previous.i + 1", { repeat: count, carry: { i: -1 } }) },
    result: "chain.i + 1",
  }),
  fanout: (count) => ({
    steps: { items: step("item", { each: `range(${count})`, concurrency: size * concurrency }) },
    result: "items.size()",
  }),
};

const workers = Array.from({ length: size }, (_, at) => {
  const options = { url, dir: join(dir, `w${at}`), concurrency, capabilities: [`w${at}`] };
  mkdirSync(options.dir);
  return fork(join(import.meta.dirname, "worker.mjs"), [JSON.stringify(options)]);
});
const ask = (worker) => worker.send("report") && once(worker, "message").then(([report]) => report);
const engine = await openEngine({ dir, databaseUrl: url });

// As with the peers, the tables are made and a first small run is over before the clock starts.
await engine.run(PLANS[mode](2));
while ((await sql(url, "SELECT FROM belay.workers")).length < size) await sleep(50);
const before = await Promise.all(workers.map(ask));

const began = performance.now();
const { status, result, reason } = await engine.run(PLANS[mode](n), { id: "timed" });
const ms = performance.now() - began;

const after = await Promise.all(workers.map(ask));
const total = (key) => after.reduce((sum, report, at) => sum + report[key] - before[at][key], 0);
if (status !== "done" || result !== n || total("steps") !== n)
  throw new Error(
    `The run is ${status} (${reason}). Of ${n} steps, ${total("steps")} ran and ${result} were reported.`,
  );
const [stored] = await sql(
  url,
  `SELECT count(hash)::int AS commits, sum(octet_length(body)) FILTER (WHERE hash IS NOT NULL)::int AS "commitBytes",
    (pg_total_relation_size('belay.log') + pg_total_relation_size('belay.pages'))::int AS bytes,
    (SELECT count(*)::int FROM pg_stat_activity WHERE application_name = 'belay' AND datname = current_database()) AS connections
  FROM belay.log WHERE run = 'timed'`,
);
// What it costs each worker on a run to keep up with the others.
const cpu = process.cpuUsage();
for await (const _ of engine.events("timed"));
const { user, system } = process.cpuUsage(cpu);
for (const worker of workers) worker.disconnect();
await Promise.all([engine.close(), ...workers.map((worker) => once(worker, "exit"))]);
const [{ jobs }] = await sql(
  url,
  "SELECT sum(n_tup_upd)::int AS jobs FROM pg_stat_user_tables WHERE schemaname = 'belay_jobs'",
);
const rssMb = Math.max(...after.map((report) => report.rssMb));
console.log(
  `RESULT ${JSON.stringify({ ms, cpuMs: total("cpuMs"), replayMs: (user + system) / 1000, rssMb, jobs, ...stored })}`,
);
