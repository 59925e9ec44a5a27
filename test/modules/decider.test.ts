import { cpSync } from "node:fs";
import { join } from "node:path";
import { expect, onTestFinished, test } from "vitest";
import { report } from "../../src/engine/drive/reports.js";
import { closeSite, openSite } from "../../src/engine/site.js";
import { act } from "../../src/engine/steer/act.js";
import { lease } from "../../src/engine/steer/protocol.js";
import { openRun } from "../../src/engine/store/run.js";
import { rig } from "../engine/rig.js";
import { ROOT } from "../support/cli.js";
import { scriptedRig } from "./support.js";

const PLAN = `
steps:
  draft: { ask: Plan the trip. }
  audit: { module: audit, with: { draft: draft }, routes: { pass: stop, revise: decide } }
  decide:
    module: mind-decider
    with: { audit: audit }
    routes: { reason: { to: draft, limit: 1 }, mind-crusher: { to: draft, limit: 1 }, give_up: fail }`;
const ANSWERS = {
  draft: ["Buy a van.", "Rent a van."],
  audit: [
    { issues: [{ evidence: "Buy a van", problem: "Most of the cost is fixed." }], verdict: "revise" },
    { issues: [], verdict: "pass" },
  ],
};
const CHOICE = { basis: "the cost is fixed", chosen_mind: "mind-crusher" };

test("a decider must choose among its routes, on a basis from the audit, and verify shows both", async () => {
  const decide = [{ ...CHOICE, chosen_mind: "focus" }, { ...CHOICE, basis: "I like it" }, CHOICE];
  const { run, engine, told } = await scriptedRig({ ...ANSWERS, decide });
  expect((await run(PLAN)).tally.refusals).toEqual({ shape: 1, evidence: 1 });
  expect(told("decide")[0]).toMatch(/- reason: For a sound approach.*\n- mind-crusher: For when/);
  expect(told("draft#2")[0]).toMatch(/Invert it.*the cost is fixed/s);
  expect(await engine.verify("r")).toMatchObject({
    valid: true,
    routes: 3,
    choices: [{ step: "decide", mind: "mind-crusher", basis: CHOICE.basis }],
  });
});

test("verify refuses a sound chain of hashes whose route did not follow from the choice", async () => {
  const { run, engine, dir } = await scriptedRig(ANSWERS);
  await run(PLAN.replace("module: mind-decider", "module: mind-decider\n    worker: host"));
  const site = openSite({ dir });
  onTestFinished(() => closeSite(site));
  const forged = await openRun(site, "r");
  await act(forged, async () => {
    const task = forged.state.index.nodes.get("decide");
    await report(forged, lease(forged, task, "host", "host"), { kind: "output", value: CHOICE });
    forged.emit({ type: "routed", path: "decide", verdict: "reason" });
  });
  expect((await engine.verify("r")).problems).toEqual([
    'decide took the route for "reason", but its artifact gives "mind-crusher".',
  ]);
});

test("with a scripted worker, the air-cargo example is reworked into its budget", async () => {
  const { engine, dir } = await rig();
  cpSync(join(ROOT, "examples/air-cargo"), join(dir, "examples/air-cargo"), { recursive: true });
  const worker = "mock/examples/air-cargo/replies.yaml";
  expect(await engine.run("examples/air-cargo/plan.yaml", { id: "r", worker })).toMatchObject({
    status: "done",
    scripted: true,
    result: { carrier: "Petrel Express", total_usd: 3280 + 420 + 1350, hours: 19 + 6 + 3 },
    tally: { refusals: { assert: 1 } },
  });
  expect((await engine.show("r", "costs#1")).output).toMatchObject({ over_budget_usd: 1120, fixed_cost_percent: 71 });
  expect(await engine.verify("r")).toMatchObject({ valid: true, choices: [{ mind: "crusher" }] });
});
