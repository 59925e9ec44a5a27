/** Slips by which a host could end a mission that has not met its checks. */
import { mkdirSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { until, write } from "../support/cli.js";
import { NO_SANDBOX } from "../support/sandbox.js";
import { mission, task } from "./rig.js";

const checked = (checkCommand: string) => ({ verificationPlan: { checkCommand } });

test.each(["check_command", "CheckCommand", "command", "required_evidence"])(
  "%s in a verification plan is refused, since it would check nothing",
  async (key) => {
    const { add, statuses } = await mission();
    await expect(add(task("a", { verificationPlan: { [key]: "x" } }))).rejects.toThrow(/Name it (checkC|requiredE)/);
    expect(await statuses()).toEqual({});
  },
);

test("a follow-up keeps the check and the required evidence that it does not name, also when it is updated", async () => {
  const { add, submit, reject, call, view } = await mission();
  await add(task("a", { verificationPlan: { requiredEvidence: ["proof.txt"] } }));
  await submit("a");
  await reject("a");
  await add(task("b", { replaces: "a", ...checked(" ") }));
  await call("update_task", { task_id: "b", verification_plan: { kind: "test" } });
  expect((await view()).tasks[1].verificationPlan).toEqual({ kind: "test", requiredEvidence: ["proof.txt"] });
});

test.skipIf(NO_SANDBOX)("a failed check binds the follow-up, and the user is told if it was changed", async () => {
  const { add, submit, accept, selfReview, audit, call } = await mission();
  await add(task("a", checked("false")));
  await submit("a");
  await add(task("b", { replaces: "a" }));
  expect(await submit("b")).toMatch(/^Submitted b: rejected/);
  await add(task("c", { replaces: "b", ...checked("true") }));
  await accept("c");
  await selfReview("c.txt");
  await audit("c");
  expect(await call("complete")).toContain("b failed `false`, and its follow-up c was held to `true` instead");
});

test.skipIf(NO_SANDBOX)("the audit runs its tasks' checks again, on the files as they now are", async () => {
  const { add, accept, selfReview, audit, call, dir } = await mission();
  write(dir, { "lib.txt": "sound" });
  await add(task("a", checked("grep -q sound lib.txt")));
  await accept("a");
  await selfReview("a.txt");
  write(dir, { "lib.txt": "broken" });
  expect(await audit("a")).toMatch(/^Final audit: BLOCKED\n- a checkCommand .* no longer passes/);
  await expect(call("complete")).rejects.toThrow(/audit has not passed/);

  write(dir, { "lib.txt": "sound" });
  const mapping = [{ criterionIndex: 0, taskId: "a", evidencePaths: ["a.txt"] }];
  const hurried = () => call("final_audit", { mapping }, { patienceMs: 0 });
  expect(await hurried()).toMatch(/^Final audit: under way/);
  await expect(call("complete")).rejects.toThrow(/audit has not passed/);
  await until(async () => (await hurried()).startsWith("Final audit: PASS"));
  expect(await call("complete")).toContain("Mission completed");
});

test("an empty file or folder is no evidence", async () => {
  const { add, claim, call, dir, statuses } = await mission();
  await add(task("a"));
  await claim("a");
  mkdirSync(join(dir, "out"));
  write(dir, { "log.txt": "" });
  await expect(call("submit", { task_id: "a", worker: "ann", evidence: ["out", "log.txt"] })).rejects.toThrow(/empty/);
  expect(await statuses()).toEqual({ a: "active" });
});

test("a submission that is repeated gives its state, and one that differs is refused", async () => {
  const { add, submit, call, view, dir } = await mission();
  await add(task("a"));
  const reply = await submit("a", { outcome: "Success" });
  const again = (worker: string) => call("submit", { task_id: "a", worker, evidence: ["a.txt"], outcome: "success" });
  expect(await again("ann")).toBe(reply);
  await expect(again("bob")).rejects.toThrow(/claim lost/);
  write(dir, { "a.txt": "other work" });
  await expect(again("ann")).rejects.toThrow(/has been submitted, and that cannot be changed/);
  expect((await view()).tasks[0].attempts).toMatchObject([{ outcome: "success" }]);
});
