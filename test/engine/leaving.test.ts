import { expect, test } from "vitest";
import { drive } from "../../src/engine/drive/driver.js";
import { loadPlan } from "../../src/engine/load/plans.js";
import { startRun } from "../../src/engine/steer/start.js";
import { amend } from "../../src/engine/steer/steer.js";
import { openRun } from "../../src/engine/store/run.js";
import { rig } from "./rig.js";

test("a driver does the work that is added between its last turn and its leaving", async () => {
  const { engine, called } = await rig();
  const { site } = engine;
  const run = await startRun(site, await loadPlan(site, { open: true, steps: {} }), { id: "r" });
  const transact = run.transact.bind(run);
  run.transact = async (decide) => {
    run.transact = transact;
    const turn = await transact(decide);
    await amend(await openRun(site, "r"), { base: 1, add: { late: { call: "echo" } } }, "owner");
    return turn;
  };
  await drive(run, {});
  expect(called).toEqual(["late"]);
});
