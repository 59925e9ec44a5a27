import { describe, expect, test } from "vitest";
import { chain, filesOf, G1, WORK } from "../assembly/support.js";
import { write } from "../support/cli.js";
import { byGrade, graded } from "../verifier/judge.js";
import { served } from "./support.js";

describe("the verifier's tools", () => {
  const judged = (model, options = {}) =>
    served({ files: { "belay.yaml": { worker: "openai/gpt-4o-mini" } }, tools: ["verify"], model, ...options });
  const pair = { task: "t", candidate_a: "grade:T", candidate_b: "grade:A" };

  test("compare, select, track and roll out", async () => {
    const { call } = await judged((asked) =>
      /<score/.test(JSON.stringify(asked.body)) ? byGrade(asked) : `grade:${"KAT"[asked.number % 3]}`,
    );
    expect(await call("verify_compare", pair)).toMatchObject({ preferred: "B", reward_a: 0, reward_b: 1, margin: -1 });
    expect(await call("verify_select", { task: "t", candidates: graded("KTA") })).toMatchObject({ best_index: 2 });
    expect(await call("verify_track", { task: "t", trajectory: graded("TA") })).toMatchObject({
      progress: [0, 1],
      trend: 1,
    });
    expect(await call("verify_rollout", { task: "t" })).toMatchObject({ winner: "grade:A", rewards: { length: 3 } });
    await expect(call("verify_select", { task: "t", candidates: ["a"] })).rejects.toThrow("Give at least 2");
    await expect(call("verify_rollout", { task: "t", n: 9 })).rejects.toThrow("from 2 to 8");
  });

  test("an outage elects nobody, and the judging goes on when it is over", async () => {
    let isDown = true;
    const { call, settle } = await judged((asked) => (isDown ? { status: 503 } : byGrade(asked)), { patienceMs: 200 });
    const reply = await call("verify_select", { task: "t", candidates: graded("TA") });
    expect(Object.keys(reply).filter((key) => /best|result|reward/.test(key))).toEqual([]);
    isDown = false;
    expect(await settle(reply.run)).toMatchObject({ status: "done", result: { best_index: 1 } });
  });

  test("a judge that gives no score is no tie, and a retry resumes the run", async () => {
    let isVague = true;
    const { call, settle } = await judged((asked) => (isVague ? "Hard to say." : byGrade(asked)));
    const refusal = await call("verify_compare", pair).catch((error) => error.message);
    const [, run] = /^There is no verdict: .*retry run (\S+) with belay_steer/s.exec(refusal);
    isVague = false;
    await call("belay_steer", { run, action: "retry" });
    expect(await settle(run)).toMatchObject({ result: { preferred: "B" } });
  });

  test("the judge's reasoning is kept", async () => {
    const { call, person } = await judged((asked) => `B handles the empty list.\n${byGrade(asked)}`);
    const { run } = await call("verify_compare", pair);
    const rows = [];
    for await (const row of person.export(run, "scores")) rows.push(row);
    expect(JSON.stringify((await call("belay_status", { run, step: `scores[${rows[0].source}]` })).evidence)).toContain(
      "B handles the empty list.",
    );
  });
});

describe("a mission's blind reviews", () => {
  const workers = { dear: { model: "openai/gpt-4o-mini", price: { input: 100, output: 100 } } };
  const files = { "belay.yaml": { worker: "dear", workers }, "a.txt": "a", "p.yaml": { steps: { a: { ask: "Hi?" } } } };
  async function reviewing(dailyUsd) {
    const model = () => ({ json: { weaknesses: [], rating: 8, decision: "accept" } });
    const rig = await served({ files, model, tools: ["mission"], dailyUsd });
    await rig.text("mission_start", { goal: "g", success_criteria: ["c"], mission_id: "m" });
    return { ...rig, review: () => rig.text("mission_blind_review", { submission_path: "a.txt" }) };
  }

  test.each([
    [0, /ask the user to raise `belay mcp --daily-usd`/],
    [0.01, /^Blind review: failed: .*budget of \$0.01/],
  ])("make no call that a daily limit of %d would not cover", async (dailyUsd, reply) => {
    const { review, calls } = await reviewing(dailyUsd);
    expect([await review().catch(({ message }) => message), calls]).toEqual([expect.stringMatching(reply), []]);
  });

  test("count against the day on which they are made, however old the mission", async () => {
    const { review, call, site, start } = await reviewing(4);
    await start({ plan: "p.yaml" });
    site.clock = () => Date.now() + 48 * 3_600_000;
    await review();
    const { usd } = await call("belay_status", { run: "m" });
    expect(usd).toBeGreaterThan(0.001);
    expect((await call("belay_start", { plan: "p.yaml" })).budget.usd).toBeCloseTo(4 - usd, 6);
  });
});

test("the assembly's tools take a draft to its first accepted field", async () => {
  const { call, dir } = await served({ tools: ["assembly"] });
  const task_dir = `${dir}/task`;
  write(`${task_dir}/draft`, filesOf(chain()));
  expect(await call("orch_validate", { task_dir: `${task_dir}/draft` })).toMatchObject({ ok: true, exitCode: 0 });
  expect(await call("orch_materialize", { task_dir })).toMatchObject({ ok: true });
  expect((await call("orch_ready", { task_dir })).stdout).toContain(G1);
  expect(await call("orch_t3", { task_dir, field: "nope" })).toMatchObject({
    ok: false,
    exitCode: 1,
    dispatch_prompt: null,
  });
  const { dispatch_prompt, stdout } = await call("orch_t3", { task_dir, field: G1 });
  expect(stdout).toContain(`Dispatch prompt: ${dispatch_prompt}`);
  write(task_dir, { [`artifacts/${G1}.json`]: WORK });
  expect(await call("orch_check", { task_dir, field: G1 })).toMatchObject({ ok: true });
  expect((await call("orch_status", { task_dir, state: "{}" })).stdout).toMatch(`${G1}  done`);
  await expect(call("orch_status", { task_dir: "/" })).rejects.toThrow("outside the project");
});

test("where no session can be woken, a due reminder comes with the next reply to its own session", async () => {
  const { text, as, site } = await served({ tools: ["remind"] });
  expect(await text("schedule_reminder", { note: "Look", delay_seconds: 600 })).toContain("cannot be woken");
  site.clock = () => Date.now() + 600_000;
  expect(await as("bob").text("belay_status")).toBe('{"runs":[]}');
  expect(await text("belay_status")).toMatch(/^{"runs":\[\]}\nReminder sched-\w+.*: Look$/);
  expect(await text("list_reminders")).toBe("No reminders.");
});
