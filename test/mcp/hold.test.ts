import { spawnSync } from "node:child_process";
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { holdFor } from "../../src/mcp/hold.js";
import { tiesOf } from "../../src/mcp/ties.js";
import { CLI, folder, write } from "../support/cli.js";
import { SUM, served } from "./support.js";

async function hooked(plan, options = {}) {
  const rig = await served({ files: { "p.yaml": plan }, tools: ["mission"], ...options });
  const stop = (session = "ann") => {
    const ties = tiesOf(rig.dir, session);
    return ties && holdFor(rig.site, ties);
  };
  return { ...rig, stop };
}

test("only the session that took a run on is held, and only until it is done", async () => {
  const { start, call, stop, as } = await hooked(SUM);
  const { run } = await start({ plan: "p.yaml" });
  await as("bob").call("belay_status", { run });
  expect([await stop(), await stop("bob")]).toEqual([
    expect.stringContaining(`Run ${run} is not finished. Call belay_next.`),
    undefined,
  ]);
  const [{ step, token }] = (await call("belay_next", { run })).steps;
  expect(await stop()).toContain("Finish sum");
  await call("belay_submit", { run, step, token, output: { n: 5 } });
  expect(await stop()).toBeUndefined();
});

test.each([
  ["a person", { ok: { approve: "Ship?" } }],
  ["more budget", { a: { ask: "Hi?", worker: "openai/gpt-4o-mini" } }],
  ["tomorrow", { a: { wait: "1d" } }],
])("it is not held for a run that waits for %s", async (_, steps) => {
  const { call, stop } = await hooked({ steps });
  const { run } = await call("belay_start", { plan: "p.yaml", usd: 1e-9 });
  await call("belay_status", { run, wait_seconds: "a" in steps && "wait" in steps.a ? 0 : 45 });
  expect(await stop()).toBeUndefined();
});

test("it is never held for ever, whether or not the run seems to move", async () => {
  const { start, call, stop } = await hooked(SUM);
  const { run } = await start({ plan: "p.yaml" });
  const [{ step, token }] = (await call("belay_next", { run })).steps;
  expect([await stop(), await stop(), await stop()].map(Boolean)).toEqual([true, true, false]);
  let holds = 2;
  do await call("belay_lease", { run, step, token, action: "renew" });
  while ((await stop()) && ++holds < 1000);
  expect(holds).toBe(100);
});

test("a mission holds its captain until its budget is spent, and never its workers", async () => {
  const { text, as, stop } = await hooked({});
  await text("mission_start", { goal: "g", success_criteria: ["c"], mission_id: "m", budget: { maxRounds: 1 } });
  await as("bob").text("mission_ready");
  expect([await stop(), await stop("bob")]).toEqual([expect.stringContaining("Mission m is not complete"), undefined]);
  await text("mission_replan");
  expect(await stop()).toBeUndefined();
});

test("the hook finds a session that was cleared by its last call, and lets go when anything is wrong", async () => {
  const { client, dir } = await hooked(SUM);
  await client.callTool({
    name: "belay_start",
    arguments: { plan: "p.yaml" },
    _meta: { "claudecode/toolUseId": "toolu_1" },
  });
  write(dir, { "log.jsonl": '{"id":"toolu_1"}' });
  const input = JSON.stringify({ session_id: "new", transcript_path: join(dir, "log.jsonl") });
  const hook = () =>
    spawnSync(process.execPath, [CLI, "stop-hook"], {
      cwd: folder(),
      env: { CLAUDE_PROJECT_DIR: dir },
      input,
      encoding: "utf8",
    });
  expect(JSON.parse(hook().stdout)).toEqual({ decision: "block", reason: expect.stringContaining("belay_next") });
  writeFileSync(
    join(dir, ".belay/runs", Object.keys(tiesOf(dir, "host").runs)[0], "head"),
    `0000009999 ${"0".repeat(64)}\n`,
  );
  expect(hook()).toMatchObject({ status: 1, stdout: "", stderr: expect.stringContaining("lets the agent stop") });
});
