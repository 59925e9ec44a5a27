import { expect, test } from "vitest";
import { statusOf } from "../../src/engine/look/status.js";
import { verifyRun } from "../../src/engine/receipt/verify.js";
import { claim as claimStep } from "../../src/engine/steer/protocol.js";
import { cancel, retry } from "../../src/engine/steer/steer.js";
import { openRun } from "../../src/engine/store/run.js";
import { canGoOn, findTask } from "../../src/recipes/mission/view.js";
import { folder, until, write } from "../support/cli.js";
import { HOUR, host, mission, task } from "./rig.js";

test("a mission goes from its start, through a rejection and a follow-up, to a run that is done and verifies", async () => {
  const { call, add, submit, reject, accept, audit, selfReview, site, close, read } = await mission();
  await add(task("a"), task("b", { dependencies: ["a"] }));
  expect(await call("ready")).toMatch(/^Ready queue width=1\n- a /);
  await submit("a");
  expect(await reject("a")).toContain('replaces "a"');
  expect(await call("check")).toBe("mission_check: FAIL\n- a was rejected, and has no follow-up");
  await call("replan", { note: "Use an index." });
  await add({ ...task("x", { replaces: "a" }), id: undefined });
  await accept("t-03");
  await accept("b");
  await selfReview("b.txt");
  expect(await audit("b")).toBe("Final audit: PASS\nNext: mission_complete.");
  expect(await call("check", { final: true })).toBe("mission_check: PASS");
  expect(await call("complete", { report_path: "b.txt" })).toContain("Mission completed: m");
  expect(await call("status")).toMatch(/^Mission m \[completed\] round=4\n/);
  await expect(add(task("late"))).rejects.toThrow(/is completed/);

  expect(await statusOf(await openRun(site, "m"))).toMatchObject({ status: "done", next: null });
  expect((await verifyRun(site, "m")).problems).toEqual([]);
  await close();
  const file = JSON.parse(read(".mission/m/mission.json"));
  expect(file).toMatchObject({ status: "completed", currentRound: 4, reportPath: "../../b.txt" });
  expect(file.tasks.a).toMatchObject({ status: "rejected", supersededBy: "t-03", review: { gap: "It is slow." } });
  expect(file.tasks.b.workReceipt.evidenceHashes).toEqual([
    { path: "../../b.txt", sha256: expect.stringMatching(/^\w{64}$/) },
  ]);
  expect(await call("check", { file: ".mission/m/mission.json", final: true })).toBe("mission_check: PASS");
});

test("a claim is refused for the first of its reasons, and says what to do", async () => {
  const { add, claim, call } = await mission();
  await add(task("a", { assignee: "ann", capabilities: ["gpu"] }), task("b", { dependencies: ["a"] }), task("c"));
  await expect(claim("b")).rejects.toThrow(/not accepted: a\. Take another/);
  await expect(claim("a", "bob", { assignee: "bob" })).rejects.toThrow(/planned for ann/);
  await expect(call("claim", { task_id: "c" })).rejects.toThrow(/captain may not take/);
  await expect(claim("a")).rejects.toThrow(/not offered: gpu/);
  await expect(claim("z")).rejects.toThrow(/task not found: z/);
  expect(await call("ready", { capabilities: ["cpu"] })).toMatch(/width=1\n- c /);
  await claim("a", "ann", { capabilities: ["gpu", "cpu"] });
  await expect(claim("a", "bob")).rejects.toThrow(/held by ann/);
});

test("a heartbeat keeps a lease, and a released task is anyone's", async () => {
  const { add, claim, call, time, statuses } = await mission();
  await add(task("a"));
  await claim("a");
  time.ahead = 1.5 * HOUR;
  await expect(call("heartbeat", { task_id: "a", worker: "bob" })).rejects.toThrow("claim lost: holder is ann");
  await call("heartbeat", { task_id: "a", worker: "ann" });
  time.ahead = 3 * HOUR;
  expect(await statuses()).toEqual({ a: "active" });
  await call("release", { task_id: "a", worker: "ann" });
  expect(await claim("a", "bob", { assignee: "bob" })).toContain("for worker bob");
});

test.each([
  ["an empty list", []],
  ["a blank title", [task("b", { title: " " })]],
  ["no acceptance", [task("b", { acceptance: [] })]],
  ["a bad kind", [task("b", { kind: "magic" })]],
  ["a taken id in another case", [task("b"), task("A")]],
  ["an id that could be a path", [task("../b")]],
  ["the captain on delegated work", [task("b"), task("c", { assignee: "Captain" })]],
  ["a follow-up of an open task", [task("b", { replaces: "a" })]],
  ["requiredEvidence that is no list", [task("b", { verificationPlan: { requiredEvidence: "x" } })]],
  ["an unknown key", [task("b", { depends: ["a"] })]],
])("nothing is saved of tasks with %s", async (_, tasks) => {
  const { add, view } = await mission();
  await add(task("a"));
  const before = await view();
  await expect(add(...tasks)).rejects.toMatchObject({ name: "BelayError" });
  expect(await view()).toEqual(before);
});

test("a task's words stay text, whatever its id", async () => {
  const { add, accept, claim, statuses } = await mission();
  const words = 'Keep {{ this }} and {{ "that" \\ 中文';
  await add(
    task("constructor", { title: words, acceptance: [words] }),
    task("1-in", { title: words, dependencies: ["Constructor"] }),
  );
  await accept("constructor");
  expect(await claim("1-in")).toContain(words);
  expect(await statuses()).toEqual({ constructor: "accepted", "1-in": "active" });
});

test("high scrutiny asks for a method card, and the lease stands", async () => {
  const { add, submit, call, dir } = await mission();
  await add(task("a", { scrutinyLevel: "high" }));
  await expect(submit("a")).rejects.toThrow(/method-card/);
  write(dir, { ".mission/m/method-card.md": "Tries." });
  expect(await call("submit", { task_id: "a", worker: "ann", evidence: ["method-card.md"] })).toContain("needs_review");
});

test("listings are bounded, say so, and put what wants attention first", async () => {
  const { add, call, submit } = await mission();
  await add(...Array.from({ length: 60 }, (_, i) => task(`n${i}`)));
  await submit("n59");
  expect(await call("status")).toMatch(/open=59 active=0 needs_review=1 .*\n- n59 [\s\S]*\(10 more not listed/);
  expect(await call("ready", { limit: 2 })).toMatch(/^Ready queue width=59\n.*\n.*\n\(57 more not listed/);
  expect(await call("context", { task_id: "n3" })).toMatch(/\(40 more not listed[\s\S]*Task n3: Do n3/);
});

test("a session's mission is its own, and a call with no mission says how to start one", async () => {
  const { call } = host(folder());
  const start = (mission_id: string, more: object, session?: string) =>
    call("start", { goal: "Go.", success_criteria: ["Gone."], mission_id, ...more }, { session });
  await expect(call("status")).rejects.toThrow(/No mission found in this workspace.*mission_start/);
  await expect(call("status", { mission_id: "x" })).rejects.toThrow("Mission not found: x");
  await expect(start("own", { scope: "session" })).rejects.toThrow(/no session/);
  await start("shared", {});
  await start("own", { scope: "session" }, "../s/1");
  expect(await call("status", {}, { session: "../s/1" })).toMatch(/^Mission own /);
  expect(await call("status", {}, { session: "other" })).toMatch(/^Mission shared /);
});

test("mission.json catches up once the host is idle", async () => {
  const { add, read } = await mission();
  await add(task("a"));
  await until(() => "a" in JSON.parse(read(".mission/m/mission.json")).tasks);
});

test("a process that joins late, or falls behind a checkpoint, sees what the others do", async () => {
  const first = await mission();
  const behind = host(first.dir);
  await first.add(task("a"));
  await behind.view();
  await first.add(...Array.from({ length: 520 }, (_, i) => task(`n${i}`)));
  await first.accept("a");
  expect((await openRun(first.site, "m")).checkpoint).toBeGreaterThan(0);
  expect(await behind.view()).toEqual(await first.view());
  expect(await host(first.dir).view()).toEqual(await first.view());
  expect((await verifyRun(first.site, "m")).problems).toEqual([]);
});

test("the engine's own commands are no way round a mission's rules, but can cancel it", async () => {
  const { add, claim, site, call } = await mission();
  await add(task("a"));
  const run = await openRun(site, "m");
  await expect(claimStep(run, {})).rejects.toThrow(/belay mission status/);
  await expect(retry(run, {})).rejects.toThrow(/belay mission status/);
  await cancel(run);
  await expect(claim("a")).rejects.toThrow(/was cancelled/);
  expect(await call("status")).toMatch(/^Mission m \[cancelled\]/);
  expect([(await findTask(site, "a")).settled, await canGoOn(site, "m")]).toEqual([true, false]);
});

test("a subject settles when it is accepted or rejected, and the view shows leases and reviews", async () => {
  const { add, accept, claim, site, view } = await mission();
  await add(task("a"), task("b"));
  await accept("a");
  await claim("b");
  const subjects = ["a", "m/a", "b", "m/z", "z", "the build"];
  expect(await Promise.all(subjects.map((subject) => findTask(site, subject).then((found) => found?.settled)))).toEqual(
    [true, true, false, undefined, undefined, undefined],
  );
  expect(await view()).toMatchObject({
    leases: [{ taskId: "b", worker: "ann" }],
    reviews: [{ taskId: "a", verdict: "pass" }],
  });
});

test("a mission takes checkpoints as it goes, so that a command has little to replay", async () => {
  const { add, claim, call, site } = await mission();
  await add(task("a"));
  await claim("a");
  for (let beat = 0; beat < 60; beat++) await call("heartbeat", { task_id: "a", worker: "ann" });
  expect((await openRun(site, "m")).notes.length).toBeLessThan(30);
});

test("tasks are mirrored onto a host's board once, and only when asked to", async () => {
  const { add, claim, call } = await mission();
  const cards = new Map();
  const board = {
    list: async () => [...cards.values()],
    put: async ({ id = `c${cards.size}`, ...card }) => void cards.set(id, { id, ...card }),
  };
  const sync = (dry_run?: boolean) => call("agent_team_sync", { dry_run }, { board });
  await add(task("a"));
  expect(await call("agent_team_view")).toContain("no team board");
  expect([await sync(), cards.size]).toEqual([expect.stringContaining("1 card would change"), 0]);
  await sync(false);
  await claim("a");
  await sync(false);
  expect(await sync(false)).toBe("0 cards changed.");
  expect(await call("agent_team_view", {}, { board })).toBe(
    "The team board has 1 card.\n- c0 [in_progress] [mission:m:a] Do a",
  );
});
