import { Client } from "@modelcontextprotocol/sdk/client/index.js";
import { InMemoryTransport } from "@modelcontextprotocol/sdk/inMemory.js";
import { onTestFinished } from "vitest";
import { drive } from "../../src/engine/drive/driver.js";
import { closeSite, openSite } from "../../src/engine/site.js";
import { openRun } from "../../src/engine/store/run.js";
import { openEngine } from "../../src/index.js";
import { createServer } from "../../src/mcp/server.js";
import { closeMissions } from "../../src/recipes/mission/desk.js";
import { folder } from "../support/cli.js";
import { startModelServer } from "../support/model-server.js";

/** A client's view of a server. `text` and `call` reject with a refusal's words. */
export function calling(client: Client, session?: string) {
  const text = async (name: string, args = {}) => {
    const { content, isError } = await client.callTool({ name, arguments: args, _meta: { threadId: session } });
    const said = content.map((part) => part.text).join("\n");
    if (isError) throw new Error(said);
    return said;
  };
  return { text, call: async (name: string, args = {}) => JSON.parse(await text(name, args)) };
}

/** A server in this process, which also does the work that a detached one would. `person` is the user's own engine. */
export async function served({ files = {}, model = undefined, dir = folder(files), env: given = {}, ...options } = {}) {
  const models = await startModelServer(model ?? (() => ({ status: 404 })));
  const env = { PATH: process.env.PATH, HOME: dir, ...models.env, ...given };
  const site = openSite({ dir, env, durability: "process" });
  const [ending, drives] = [new AbortController(), []];
  const attend = async (run) => {
    const own = await openRun(site, run.id);
    await new Promise((onJoin) => drives.push(drive(own, { onJoin, force: ending.signal })));
    await run.catchUp();
  };
  const server = await createServer(site, { tools: [], dailyUsd: 20, confined: false, attend, ...options });
  const client = new Client({ name: "test", version: "1" });
  const [near, far] = InMemoryTransport.createLinkedPair();
  await Promise.all([server.connect(far), client.connect(near)]);
  const person = await openEngine({ dir, env, durability: "process" });
  onTestFinished(async () => {
    ending.abort();
    await Promise.all([...drives, client.close(), person.close(), models.close(), closeMissions(site)]);
    await closeSite(site);
  });
  const ann = calling(client, "ann");
  /** Starts a plan file, and waits until it has ended or needs someone. */
  const settle = (run) => ann.call("belay_status", { run, wait_seconds: 45 });
  const start = async (args) => settle((await ann.call("belay_start", args)).run);
  return {
    dir,
    site,
    client,
    person,
    calls: models.calls,
    start,
    settle,
    as: (session) => calling(client, session),
    ...ann,
  };
}

export const SUM = {
  steps: {
    sum: { ask: "Add 2 and 3.", worker: "host", output: { n: "number" }, gates: [{ assert: "output.n == 5" }] },
  },
  result: "sum.n",
};
