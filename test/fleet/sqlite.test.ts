import { existsSync } from "node:fs";
import { join } from "node:path";
import { expect, onTestFinished, test } from "vitest";
import { fromSnapshot, toSnapshot } from "../../src/core/snapshot.js";
import { queuesOf } from "../../src/engine/fleet/needs.js";
import { closeSite, openSite } from "../../src/engine/site.js";
import { openRun } from "../../src/engine/store/run.js";
import { folder, start, until, write } from "../support/cli.js";
import { machine, worker } from "./support.js";

test("on SQLite a worker takes up an unattended run, and serves its wait", async () => {
  const dir = folder();
  const starter = await machine("", { dir, functions: { f: () => 0 } });
  const steps = { a: { call: "f" }, b: { needs: ["a"], wait: "1s" }, c: { needs: ["b"], call: "f" } };
  expect((await starter.run({ steps, result: "a + c" }, { id: "r", signal: AbortSignal.abort() })).status).toBe(
    "paused",
  );
  await worker("", { dir, functions: { f: () => 2 } });
  await until(async () => (await starter.status("r")).result === 4);
});

test("a run has the same tickets whether it was replayed or read from a snapshot", async () => {
  const dir = folder();
  const engine = await machine("", { dir });
  await engine.run({ steps: { a: { approve: "Go?", timeout: "1h" }, b: { approve: "And on?" } } }, { id: "r" });
  await engine.approve("r", "a");
  const site = openSite({ dir, databaseUrl: "" });
  onTestFinished(() => closeSite(site));
  const { state } = await openRun(site, "r");
  expect(state.index.soonest).toBeLessThan(Number.POSITIVE_INFINITY);
  expect(queuesOf(state, state.now)).toEqual(queuesOf(fromSnapshot(toSnapshot(state)), state.now));
});

test("belay worker goes on from an approval, and SIGTERM lets its command finish", async () => {
  const run = "touch begun; until [ -f go ]; do sleep 0.05; done; echo finished";
  const steps = { ask: { approve: "Go?" }, a: { needs: ["ask"], run, idempotent: true } };
  const dir = folder({ "plan.yaml": { steps, result: "a.stdout" } });
  const engine = await machine("", { dir });
  await engine.run("plan.yaml", { id: "r" });
  const serving = start(dir, ["worker"]);
  await engine.approve("r", "ask");
  await until(() => existsSync(join(dir, "begun")));
  serving.child.kill("SIGTERM");
  await until(() => serving.seen.stderr.includes("Draining"));
  write(dir, { go: "" });
  expect((await serving.done).code).toBe(0);
  expect((await engine.status("r")).result).toBe("finished\n");
});
