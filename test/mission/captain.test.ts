import { readFileSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, onTestFinished, test } from "vitest";
import { drive } from "../../src/engine/drive/driver.js";
import { applyRun } from "../../src/engine/files/changes.js";
import { verifyRun } from "../../src/engine/receipt/verify.js";
import { captain, prepare } from "../../src/recipes/mission/captain.js";
import { withMission } from "../../src/recipes/mission/desk.js";
import { nextMove } from "../../src/recipes/mission/moves.js";
import { latch } from "../engine/rig.js";
import { GOAL, PROJECT, part, writes } from "../goal/support.js";
import { belay, folder, until } from "../support/cli.js";
import { startModelServer } from "../support/model-server.js";
import { git, repository } from "../support/repository.js";
import { NO_SANDBOX } from "../support/sandbox.js";
import { host, task } from "./rig.js";

const ROLES = {
  outline: "List the steps",
  part: "Choose the kind",
  audit: "Would these steps",
  review: "Judge the work",
  blind: "Review this deliverable",
};
const REJECT = { json: { weaknesses: ["It is curt."], rating: 3, decision: "reject" } };
const ABLE = {
  outline: () => ({ json: { steps: ["Write goodbye."] } }),
  part: () => part("generate"),
  audit: () => ({ json: { verdict: "pass", issues: [] } }),
  work: ({ nth }) => ({ json: { content: `Goodbye ${nth}.` } }),
  review: () => ({ json: { findings: [], verdict: "pass" } }),
  blind: () => ({ json: { weaknesses: [], rating: 8, decision: "accept" } }),
};

/** A mission on a scripted model. `asked` has all that it was told in each role. */
async function unattended(script: object, start: object = {}, inGit = false) {
  const asked: Record<string, string[]> = {};
  const server = await startModelServer((call) => {
    const text = JSON.stringify(call.body.messages);
    const role = Object.keys(ROLES).find((name) => text.includes(ROLES[name])) ?? "work";
    asked[role] = [...(asked[role] ?? []), text];
    return (script[role] ?? ABLE[role])({ ...call, text, nth: asked[role].length });
  });
  onTestFinished(server.close);
  const files = { "belay.yaml": "worker: openai/gpt-4o-mini", ...PROJECT };
  const { dir, env } = inGit ? repository(files) : { dir: folder(files), env: {} };
  const rig = host(dir, { env: { ...env, ...server.env } });
  await rig.call("start", { goal: GOAL, success_criteria: ["It says goodbye."], mission_id: "m", ...start });
  const run = (options = {}) =>
    captain(rig.site, { notify() {}, drive: (run, signal) => drive(run, { signal }), ...options });
  return { ...rig, asked, run, env: { ...env, ...server.env } };
}

describe("Belay as captain, on a scripted model", () => {
  test.skipIf(NO_SANDBOX)("plans, follows up a task that fails its check, and closes on a blind review", async () => {
    const script = {
      outline: ({ nth }) => ({ json: { steps: [nth === 1 ? "Write farewell." : "Write goodbye."] } }),
      part: () => part("change", "greeting.txt"),
      work: (call) => writes("greeting.txt", call.text.includes("Write goodbye.") ? "goodbye\n" : "farewell\n")(call),
    };
    const { run, view, asked, dir, site, call } = await unattended(script, {}, true);
    const ending = await run({ check: ["sh check.sh"], setup: "true" });
    expect(ending.completed).toBe(true);
    const { tasks, blindReview } = await view();
    expect(tasks.map(({ status, replaces }) => [status, replaces])).toEqual([
      ["rejected", null],
      ["accepted", null],
      ["accepted", null],
      ["accepted", "t-01"],
    ]);
    expect(asked.outline[1]).toMatch(/was rejected.*check\.sh/);
    expect(asked.blind[0]).toContain("+goodbye");
    expect([...asked.review, ...asked.blind].join()).not.toContain("it all works");
    expect(blindReview).toMatchObject({ decision: "accept", selfReported: false });
    expect([git(dir, "show", "belay/m:greeting.txt"), git(dir, "diff")]).toEqual(["goodbye", ""]);
    await ending.run.catchUp();
    expect((await applyRun(ending.run)).written).toEqual(["greeting.txt"]);
    expect([await call("check", { final: true }), (await verifyRun(site, "m")).problems]).toEqual([
      "mission_check: PASS",
      [],
    ]);
  });

  test("does the tasks that are on the board, and plans again when the blind review rejects them", async () => {
    const { run, add, asked, read } = await unattended({ blind: ({ nth }) => (nth === 1 ? REJECT : ABLE.blind()) });
    await add(task("a", { guidance: "Be kind." }), task("b", { dependencies: ["a"] }));
    const { report } = await run();
    expect(asked.work.slice(0, 2)).toEqual([
      expect.stringContaining("Be kind."),
      expect.stringContaining("Goodbye 1."),
    ]);
    expect(asked.outline).toEqual([expect.stringContaining("It is curt.")]);
    expect(read(/\.mission\/\S+\.txt/.exec(report)[0])).toBe("Goodbye 3.\n");
  });

  test("goes back to its worker after the planner's blind review", async () => {
    const models = [];
    const { run } = await unattended({
      blind: ({ nth }) => (nth === 1 ? REJECT : ABLE.blind()),
      work: (call) => models.push(call.body.model) && ABLE.work(call),
    });
    await run({ planner: "openai/gpt-4o" });
    expect(models).toEqual(["gpt-4o-mini", "gpt-4o-mini"]);
  });

  test("adds a plan's tasks once, though another captain has decided the same", async () => {
    const { site, dir, env, view } = await unattended({});
    const { run, charter } = await prepare(site, { notify() {} });
    const move = (mission) => nextMove(mission, charter, { plans: new Set(), reviews: new Set() });
    await withMission({ site }, "m", move);
    await drive(run, {});
    const other = host(dir, { env });
    await withMission({ site }, "m", async (behind) => {
      await withMission({ site: other.site }, "m", move);
      await move(behind);
    });
    expect((await view()).tasks.map(({ id }) => id)).toEqual(["t-01", "t-02"]);
  });

  test("with --detach, refuses a bad flag at once, and otherwise completes in the background", async () => {
    const { opened, open } = latch();
    const { dir, env, view } = await unattended({ outline: () => opened.then(ABLE.outline) });
    const detach = (...flags) => belay(dir, ["mission", "run", "--detach", ...flags], env);
    expect(await detach("--planner", "nobody")).toMatchObject({ code: 2 });
    const { code, stdout } = await detach().finally(open);
    expect([code, stdout]).toEqual([0, expect.stringMatching(/^Mission m goes on in the background, as process \d+/)]);
    await until(() => readFileSync(join(dir, ".belay/runs/m/log"), "utf8").includes("Mission completed: m"));
    expect((await view()).status).toBe("completed");
  });

  test("stops at its budget of calls, and goes on without asking anything twice", async () => {
    const { run, asked } = await unattended({});
    expect(await run({ budget: { calls: 4 } })).toMatchObject({
      completed: false,
      report: expect.stringMatching(/4 calls.*\nNext: belay mission run .*--budget calls=/),
    });
    expect((await run({ budget: { calls: 20 } })).completed).toBe(true);
    expect(Object.values(asked).flat()).toHaveLength(7);
  });

  test.each([
    [{}, /after 4 plans/],
    [{ budget: { maxRounds: 3 } }, /3 rounds is spent/],
  ])("does not go round for ever with %j", async (start, why) => {
    const { run, view } = await unattended({ blind: () => REJECT }, start);
    expect(await run()).toMatchObject({ completed: false, report: expect.stringMatching(why) });
    expect((await view()).status).toBe("active");
  });

  test("leaves to a host what only a host can do, and does not take over a host's work", async () => {
    const { run, add, accept } = await unattended({});
    await add(task("a", { verificationPlan: { requiredEvidence: ["a.txt"] } }));
    expect((await run()).report).toMatch(/needs a host .*: a/);
    await accept("a");
    await expect(run()).rejects.toThrow(/A host has worked on a/);
  });
});
