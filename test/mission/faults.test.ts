/** Each group is a way in which the DSH long-run suite lets a mission end that should not. */

import { existsSync, rmSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { until, write } from "../support/cli.js";
import { NO_SANDBOX } from "../support/sandbox.js";
import { HOUR, host, mission, task } from "./rig.js";

const sandboxed = test.skipIf(NO_SANDBOX);
const checked = (id: string, checkCommand: string) => task(id, { verificationPlan: { checkCommand } });

describe("reviews are independent", () => {
  test("nobody who has held a task may review it, and a review that is typed in says so", async () => {
    const { add, claim, call, pass, dir } = await mission();
    write(dir, { "a.txt": "x" });
    await add(task("a"));
    await claim("a", "early");
    await call("release", { task_id: "a", worker: "early" });
    await claim("a", "holder", { assignee: "named" });
    await call("submit", { task_id: "a", worker: "holder", evidence: ["a.txt"] });
    for (const reviewer of ["named", " HOLDER ", "early"])
      await expect(call("review", { task_id: "a", verdict: "pass", reviewer })).rejects.toThrow(/may not review/);
    await pass("a");
    expect(await call("status")).toContain("by rex, self-reported");
  });

  test("a mission is not completed with no blind review, or after one that rejects", async () => {
    const { add, accept, audit, call, selfReview } = await mission();
    await add(task("a"));
    await accept("a");
    await audit("a");
    await expect(call("complete")).rejects.toThrow(/has had no blind review/);
    await selfReview("a.txt", "reject");
    await expect(call("complete")).rejects.toThrow(/rejected the deliverable/);
  });
});

describe("evidence is checked", () => {
  sandboxed("checkCommand runs, and one that fails rejects the task and takes a round", async () => {
    const { add, submit, pass, view } = await mission();
    await add(checked("a", "grep -q 'work of a' a.txt"), checked("b", "echo '{{ 2 }} fail'; exit 1"));
    expect(await submit("a")).toContain("Its checkCommand passed");
    await pass("a");
    expect(await submit("b")).toMatch(/rejected[\s\S]*exited with 1: \{\{ 2 \}\} fail[\s\S]*follow-up is required/);
    await expect(pass("b")).rejects.toThrow(/is rejected/);
    expect(await view()).toMatchObject({
      currentRound: 2,
      reviews: [{}, { reviewer: "checkCommand", selfReported: false }],
    });
  });

  sandboxed("checkCommand is given no key, and cannot see the journal", async () => {
    const { add, submit } = await mission(
      {},
      { env: { PATH: process.env.PATH, OPENAI_API_KEY: "sk-dummy-0123456789" } },
    );
    await add(checked("a", 'test -z "$OPENAI_API_KEY" && test ! -e .belay/journal.sqlite'));
    expect(await submit("a")).toContain("Its checkCommand passed");
  });

  sandboxed("a check that cannot run is no pass, and is tried again", async () => {
    const { add, submit, pass, reject, dir, statuses } = await mission();
    await add(checked("a", "test -e mended || no-such-program"), checked("b", "no-such-program"));
    expect(await submit("a")).toContain("could not run");
    await expect(pass("a")).rejects.toThrow(/could not run/);
    write(dir, { mended: "" });
    await pass("a");
    await submit("b");
    await reject("b");
    expect(await statuses()).toEqual({ a: "accepted", b: "rejected" });
  });

  sandboxed("a slow check holds up no call, and is run again if its host stops", async () => {
    const { add, claim, call, close, dir } = await mission();
    await add(checked("a", "touch begun; until test -e go; do sleep 0.05; done"));
    await claim("a");
    const args = { task_id: "a", worker: "ann", evidence: ["belay.yaml"] };
    expect(await call("submit", args, { patienceMs: 0 })).toContain("still running");
    await until(() => existsSync(join(dir, "begun")));
    await close();
    write(dir, { go: "" });
    expect(await host(dir).pass("a")).toContain("a is accepted");
  });

  test("it must exist, and a required file is not met by a name or a URL", async () => {
    const { add, submit, call, pass } = await mission();
    await add(task("a", { verificationPlan: { requiredEvidence: ["tests.log"] } }));
    await expect(submit("a", { evidence: ["tests.log"] })).rejects.toThrow(/no file tests.log/);
    const again = (...evidence: string[]) => call("submit", { task_id: "a", worker: "ann", evidence });
    await expect(again("https://example.org/tests.log")).rejects.toThrow(/URL cannot be checked/);
    await again("a.txt", "https://example.org/tests.log");
    await expect(pass("a")).rejects.toThrow(/required evidence tests.log is missing/);
  });

  test("it must keep its hash through the review, the audit, the check and the completion", async () => {
    const { add, submit, pass, audit, call, selfReview, dir } = await mission();
    const [spoil, mend] = ["other", "the work of a"].map((text) => () => write(dir, { "a.txt": text }));
    await add(task("a"));
    await submit("a");
    spoil();
    await expect(pass("a")).rejects.toThrow(/a.txt has changed/);
    mend();
    await pass("a");
    await selfReview("belay.yaml");
    spoil();
    expect(await audit("a")).toMatch(/BLOCKED[\s\S]*a.txt has changed/);
    mend();
    await audit("a");
    rmSync(join(dir, "a.txt"));
    expect(await call("check")).toBe("mission_check: FAIL\n- a: a.txt no longer exists");
    await expect(call("complete")).rejects.toThrow(/a.txt no longer exists/);
  });

  test("a file may change if a later accepted task answers for it, and a folder is hashed whole", async () => {
    const { add, accept, call, dir } = await mission();
    await add(task("a"), task("b"));
    write(dir, { "src/x.js": "1" });
    await accept("a", { evidence: ["src"] });
    write(dir, { "src/y.js": "2" });
    expect(await call("check")).toContain("a: src has changed");
    await accept("b", { evidence: ["./src/"] });
    expect(await call("check")).toBe("mission_check: PASS");
  });

  test("the audit takes only what the task submitted", async () => {
    const { add, accept, audit } = await mission();
    await add(task("a"), task("b"));
    await accept("a");
    expect(await audit("a", ["belay.yaml"])).toContain("belay.yaml is not evidence of a. It submitted: a.txt");
    expect(await audit("a", ["a.txt", "https://example.org"])).toContain("https://example.org is not evidence of a");
    expect(await audit("a", [])).toContain("no file is given");
    expect(await audit("b")).toMatch(/b is open, not accepted\n- success_criteria\[0\] has no accepted task mapping/);
  });
});

describe("the bar cannot move", () => {
  test("acceptance and required evidence are fixed from the claim on", async () => {
    const { add, claim, submit, call } = await mission();
    await add(task("a"), task("b"));
    await call("update_task", { task_id: "a", acceptance: ["It is fast."] });
    expect(await claim("a")).toContain("It is fast.");
    await call("update_task", { task_id: "a", guidance: "Use a map." });
    await submit("b");
    for (const task_id of ["a", "b"])
      for (const change of [{ acceptance: ["Anything."] }, { verification_plan: {} }])
        await expect(call("update_task", { task_id, ...change })).rejects.toThrow(/cannot change/);
  });

  test("an appended goal is a criterion, and a later change undoes the audit", async () => {
    const { add, accept, audit, call, selfReview } = await mission();
    await add(task("a"));
    await accept("a");
    await selfReview("a.txt");
    await audit("a");
    await call("append_goal", { goal: "Search Chinese too." });
    await expect(call("complete")).rejects.toThrow(
      /audit has not passed[\s\S]*criteria have changed since the blind review/,
    );
    expect(await audit("a")).toContain("success_criteria[1] has no accepted task mapping");
  });
});

describe("replanning is real", () => {
  test("a follow-up must itself be accepted, and the audit's tasks must have succeeded", async () => {
    const { add, accept, submit, reject, audit, call, selfReview } = await mission();
    await add(task("a"), task("b"));
    await accept("a", { outcome: "partial" });
    await submit("b");
    await reject("b");
    await selfReview("a.txt");
    await audit("a");
    await expect(call("complete")).rejects.toThrow(/no follow-up: b[\s\S]*outcome is partial/);
    await add(task("c", { replaces: "b" }));
    await audit("a");
    await expect(call("complete")).rejects.toThrow(/still open: c/);
  });

  test("replanning again and again does not spend the budget", async () => {
    const { call, view } = await mission({ budget: { maxRounds: 3 } });
    for (let i = 0; i < 5; i++) await call("replan");
    expect(await view()).toMatchObject({ currentRound: 1, spent: null });
  });

  test("spent rounds stop new work until the user extends them", async () => {
    const { add, accept, claim, call } = await mission({ budget: { maxRounds: 1, maxHours: 9 } });
    await add(task("a"), task("b"));
    await accept("a");
    for (const more of [() => claim("b"), () => add(task("c")), () => call("replan")])
      await expect(more()).rejects.toThrow(/budget of 1 round is spent/);
    await call("extend", { max_rounds: 2 });
    await claim("b");
    expect(await call("status")).toMatch(/1 of 2 rounds, .* of 9h/);
  });

  test.each([
    ["success", /still open: b/],
    ["budget-or-success", /completed[\s\S]*outcome is partial[\s\S]*1 task left unfinished: b/],
  ])("spent hours stop the work, and the policy %s decides the end", async (termination_policy, ending) => {
    const { add, accept, claim, call, audit, selfReview, time } = await mission({
      termination_policy,
      budget: { maxHours: 1 },
    });
    await add(task("a"), task("b"));
    await accept("a", { outcome: "partial" });
    await claim("b");
    await selfReview("a.txt");
    await audit("a");
    await expect(call("complete")).rejects.toThrow(/still active/);
    time.ahead = HOUR;
    await expect(call("heartbeat", { task_id: "b", worker: "ann" })).rejects.toThrow(/claim lost/);
    await expect(claim("b")).rejects.toThrow(/budget of 1h is spent/);
    expect(await call("complete").catch(String)).toMatch(ending);
    expect(await call("status")).toContain("(SPENT)");
  });
});

describe("no update is lost", () => {
  test("two hosts that write at once both count, and the slower does not put back an older file", async () => {
    const one = await mission();
    const other = host(one.dir);
    await Promise.all([one.add(task("a")), other.add(task("b")), one.add(task("c"))]);
    const claims = await Promise.allSettled([one.claim("a", "ann"), other.claim("a", "bob")]);
    expect(claims.map(({ status }) => status).sort()).toEqual(["fulfilled", "rejected"]);
    await other.add(task("d"));
    await other.close();
    await one.close();
    expect(Object.keys(JSON.parse(one.read(".mission/m/mission.json")).tasks).sort()).toEqual(["a", "b", "c", "d"]);
  });

  test("a truncated mission.json costs nothing", async () => {
    const { add, close, dir, read } = await mission();
    await add(task("a"));
    await close();
    write(dir, { ".mission/m/mission.json": "" });
    const next = host(dir);
    expect(await next.statuses()).toEqual({ a: "open" });
    await next.close();
    expect(JSON.parse(read(".mission/m/mission.json")).tasks.a.status).toBe("open");
  });

  test("an id is not used twice, and work on an older mission does not make it the latest", async () => {
    const { call, dir } = await mission();
    const start = (mission_id: string) => call("start", { goal: "Again.", success_criteria: ["Done."], mission_id });
    write(dir, { ".mission/old/mission.json": "{}" });
    await expect(start("M")).rejects.toThrow(/is taken/);
    await expect(start("old")).rejects.toThrow(/would be lost/);
    await start("newer");
    await call("add_tasks", { mission_id: "m", tasks: [task("a")] });
    expect(await call("status")).toMatch(/^Mission newer /);
  });
});

describe("leases fence", () => {
  test("an expired task is ready again, and its evicted worker cannot submit", async () => {
    const { add, claim, call, time } = await mission();
    const submit = () => call("submit", { task_id: "a", worker: "ann", evidence: ["belay.yaml"] });
    await add(task("a"));
    await claim("a", "ann", { lease_seconds: 600 });
    time.ahead = HOUR;
    expect(await call("ready")).toMatch(/width=1/);
    await expect(submit()).rejects.toMatchObject({ code: "STALE_LEASE" });
    await claim("a", "bob");
    await expect(submit()).rejects.toThrow("claim lost: holder is bob");
  });

  test.each(["reopened", "replaced"])("the third expiry blocks a task, which can then be %s", async (remedy) => {
    const { add, claim, call, time, accept } = await mission();
    await add(task("a"), task("b", { dependencies: ["a"] }));
    for (const worker of ["w1", "w2", "w3"]) {
      await claim("a", worker);
      time.ahead += 3 * HOUR;
    }
    await expect(claim("a")).rejects.toThrow("reclaimed_3_times_last_worker=w3");
    await (remedy === "reopened" ? call("update_task", { task_id: "a" }) : add(task("c", { replaces: "a" })));
    await accept(remedy === "reopened" ? "a" : "c");
    expect(await call("ready")).toMatch(/width=1\n- b /);
  });
});

describe("the graph is checked", () => {
  test("cycles and unknown dependencies are refused", async () => {
    const { add, call } = await mission();
    await expect(add(task("a", { dependencies: ["z"] }))).rejects.toThrow(/task not found: z/);
    await expect(add(task("a-1", { dependencies: ["b"] }), task("b", { dependencies: ["a-1"] }))).rejects.toThrow(
      /a-1 -> b -> a-1/,
    );
    await add(task("a"), task("b", { dependencies: ["a"] }), task("c", { dependencies: ["b"] }));
    await expect(call("update_task", { task_id: "a", dependencies: ["c"] })).rejects.toThrow(
      /tasks wait for each other/,
    );
  });

  test("whatever depended on a replaced task depends on its follow-up", async () => {
    const { add, submit, reject, accept, call } = await mission();
    await add(task("a"), task("b", { dependencies: ["a"] }), task("c", { dependencies: ["b"] }));
    await submit("a");
    await reject("a");
    await add(task("a2", { replaces: "a", dependencies: ["a"] }), task("d", { dependencies: ["a"] }));
    await expect(add(task("a3", { replaces: "a" }))).rejects.toThrow(/already replaced by a2/);
    await accept("a2");
    await accept("b");
    expect(await call("ready")).toMatch(/width=2\n- d .*\n- c /);
  });
});

describe("artifacts are checked", () => {
  test("one counts only while its hash holds and its task is not rejected", async () => {
    const { add, submit, reject, claim, call, dir } = await mission();
    const publish = () => call("publish_artifact", { task_id: "a", artifact_type: "design", path: "design.md" });
    write(dir, { "design.md": "A map." });
    await add(task("a"), task("b", { requiredArtifacts: ["design"] }));
    await expect(publish()).rejects.toThrow(/no work to publish/);
    await submit("a");
    expect(await call("ready")).toMatch(/width=0\nWaiting for artifacts: 1\n- b .*lacks design/);
    await publish();
    expect(await call("ready")).toMatch(/width=1/);
    write(dir, { "design.md": "A list." });
    await expect(claim("b")).rejects.toThrow(/blackboard lacks: design/);
    await publish();
    await reject("a");
    await expect(claim("b")).rejects.toThrow(/blackboard lacks: design/);
    expect(await call("consume_artifacts", { artifact_type: "design", limit: 1 })).toMatch(
      /DO NOT USE: a was rejected[\s\S]*offset 1/,
    );
  });

  test("one of a type with a schema must fit it", async () => {
    const { add, claim, call, dir } = await mission({
      artifact_schemas: { dataset: { type: "object", required: ["rows"] } },
    });
    const publish = (path: string) => call("publish_artifact", { task_id: "a", artifact_type: "dataset", path });
    write(dir, { "bad.json": {}, "good.json": '\uFEFF{"rows": 1}' });
    await add(task("a"));
    await claim("a");
    await expect(publish("bad.json")).rejects.toThrow(/rows/);
    await publish("good.json");
    expect(await call("consume_artifacts", { producer_task_id: "a" })).toMatch(
      /^1 artifact:\n- art-.* good.json from a \(sha256 /,
    );
  });
});
