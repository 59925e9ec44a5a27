import { expect, test } from "vitest";
import { sha256 } from "../../src/base/hash.js";
import { verifyRun } from "../../src/engine/receipt/verify.js";
import { folder, write } from "../support/cli.js";
import { host, mission, task } from "./rig.js";

const FILE = ".mission/old/mission.json";

/** As the DSH long-run suite saves one, with a task in each state. */
function saved(tasks: object = {}) {
  const attempts = (path: string, evidenceHashes: object[] = []) => [
    {
      attemptId: "a-1",
      at: 1,
      assignee: "ann",
      evidence: [{ path, kind: "file" }],
      outcome: "success",
      receipt: { attemptId: "a-1", at: 1, evidenceHashes },
    },
  ];
  const begun = { assignee: "ann", claimedBy: "ann", claimAttempts: 1 };
  const all = [
    task("a", {
      ...begun,
      status: "accepted",
      outcome: "success",
      attempts: attempts("a.txt", [{ path: "a.txt", sha256: sha256("done") }]),
      review: { reviewer: "rex", verdict: "pass" },
    }),
    task("b", {
      ...begun,
      status: "rejected",
      attempts: attempts("gone.txt"),
      review: { reviewer: "rex", verdict: "reject", gap: "Slow." },
      supersededBy: "c",
    }),
    task("c", { ...begun, status: "needs_review", replaces: "b", attempts: attempts("c.txt") }),
    task("d", { ...begun, status: "active", dependencies: ["a"], leaseExpiresAt: Date.now() + 600_000 }),
    task("e", { status: "open", dependencies: ["b"], assignee: null }),
    task("f", { ...begun, status: "active", leaseExpiresAt: 5 }),
  ];
  return {
    id: "old",
    createdAt: 1,
    status: "active",
    goals: ["Index."],
    successCriteria: ["Found."],
    budget: { maxRounds: null },
    currentRound: 2,
    tasks: { ...Object.fromEntries(all.map((one) => [one.id, one])), ...tasks },
    journal: [{ at: 1, event: "task-added", detail: "a" }],
    ownKey: "kept",
  };
}

const withFile = (record: object | string) =>
  host(folder({ [FILE]: record, ".mission/old/a.txt": "done", ".mission/old/c.txt": "done too" }));

test("an imported mission goes on from where each of its tasks was", async () => {
  const text = `\uFEFF${JSON.stringify(saved(), null, 1).replaceAll("\n", "\r\n")}`;
  const { call, statuses, pass, accept, audit, read, site, close } = withFile(text);
  await expect(call("status", { mission_id: "old" })).rejects.toThrow(/mission_import/);
  await call("import", { path: FILE });
  expect(await statuses()).toEqual({
    a: "accepted",
    b: "rejected",
    c: "needs_review",
    d: "active",
    e: "open",
    f: "open",
  });
  await expect(call("review", { task_id: "c", verdict: "pass", reviewer: "ann" })).rejects.toThrow(/may not review/);
  await pass("c");
  await accept("e");
  await call("submit", { task_id: "d", worker: "ann", evidence: ["a.txt"] });
  expect(await audit("a")).toMatch(/^Final audit: PASS/);
  expect((await verifyRun(site, "old")).problems).toEqual([]);
  await close();
  expect(read(".mission/old/mission.imported.json")).toBe(text);
  expect(JSON.parse(read(FILE))).toMatchObject({ ownKey: "kept", currentRound: 4, journal: { 0: { detail: "a" } } });
  await expect(call("import", { path: FILE })).rejects.toThrow(/is taken/);
});

test("evidence that has changed since the file recorded it is still seen to have", async () => {
  const { call, dir } = withFile(saved());
  write(dir, { ".mission/old/a.txt": "forged" });
  const failure = "mission_check: FAIL\n- a: .mission/old/a.txt has changed since it was recorded";
  expect(await call("check", { file: FILE })).toBe(failure);
  await call("import", { path: FILE, mission_id: "moved" });
  expect(await call("check")).toBe(failure);
});

test.each([
  ["is cut short", JSON.stringify(saved()).slice(0, 99), /is not JSON/],
  ["has a bad status", saved({ g: task("g", { status: "done" }) }), /tasks\.g\.status/],
  ["names an unknown task", saved({ g: task("g", { status: "open", dependencies: ["z"] }) }), /tasks\.g: It names z/],
  ["accepts a task unseen", saved({ g: task("g", { status: "accepted" }) }), /g is accepted without a pass review/],
  ["is completed with no audit", { ...saved(), status: "completed" }, /the final audit has not passed/],
  [
    "has a cycle",
    saved({
      g: task("g", { status: "open", dependencies: ["h"] }),
      h: task("h", { status: "open", dependencies: ["g"] }),
    }),
    /wait for each other/,
  ],
])("a file that %s is refused and left as it was", async (_, record, message) => {
  const { call, read, site } = withFile(record);
  const before = read(FILE);
  await expect(call("import", { path: FILE })).rejects.toThrow(message);
  expect([read(FILE), await site.journal.runs(1)]).toEqual([before, []]);
  expect(() => read(".mission/old/mission.imported.json")).toThrow("ENOENT");
});

test("Belay's own file of a completed mission imports as completed", async () => {
  const { add, accept, selfReview, audit, call, close } = await mission();
  await add(task("a"));
  await accept("a");
  await selfReview("a.txt");
  await audit("a");
  await call("complete");
  await close();
  await call("import", { path: ".mission/m/mission.json", mission_id: "copy" });
  expect(await call("status")).toMatch(/^Mission copy \[completed\]/);
  expect(await call("check", { final: true })).toBe("mission_check: PASS");
});
