import { describe, expect, test } from "vitest";
import { rig } from "../engine/rig.js";
import { byGrade, graded } from "./judge.js";

const task = "Write {{ it }}.";
const pair = { task, candidate_a: "grade:T", candidate_b: "grade:A" };

describe("compare", () => {
  test("asks once for each criterion and repeat, in both orders, with the criterion last", async () => {
    const { engine, calls } = await rig({ model: byGrade });
    const { result, usage } = await engine.compare({ ...pair, criteria: ['Is "right"', "{{ clear }}"], repeats: 4 });
    expect(result).toEqual({ preferred: "B", reward_a: 0, reward_b: 1, margin: -1, details: { calls: 8 } });
    expect(usage.calls).toBe(8);
    expect(calls.filter(({ prompt }) => prompt.includes("<candidate_A>\ngrade:A"))).toHaveLength(4);
    expect(calls.filter(({ prompt }) => prompt.endsWith("<criterion>\n{{ clear }}\n</criterion>"))).toHaveLength(4);
    expect(new Set(calls.map(({ body }) => body.seed)).size).toBe(8);
  });

  test("scores by probabilities, and a judge that only likes the first slot prefers neither", async () => {
    const tokens = ["<score_A", { ">A": 0.6, ">B": 0.3, ">": 0.1 }, "</score_A><score_B>", "T", "</score_B>"];
    const { engine } = await rig({ model: () => ({ tokens }) });
    expect((await engine.compare({ ...pair, repeats: 1 })).result.reward_a).toBeCloseTo(0.982, 3);
    expect((await engine.compare(pair)).result).toMatchObject({ preferred: "tie", margin: 0 });
  });

  test("calls a small margin a tie if told to", async () => {
    const { engine } = await rig({ model: byGrade });
    const close = { ...pair, candidate_a: "grade:B" };
    expect((await engine.compare({ ...close, tie_margin: 0.1 })).result.preferred).toBe("tie");
  });

  test("goes by the readable calls when some are not", async () => {
    const { engine } = await rig({ model: (call) => (call.prompt.includes("Vague") ? "Hard to say." : byGrade(call)) });
    const { result } = await engine.compare({ ...pair, criteria: ["Right", "Vague"] });
    expect(result).toMatchObject({ preferred: "B", details: { calls: 2 } });
  });
});

describe("select", () => {
  const question = { id: "r", task, candidates: graded("KTDBQM") };

  test("finds the best, with a receipt that verifies", async () => {
    const { engine, calls } = await rig({ model: byGrade });
    const { result } = await engine.select(question);
    expect(result.best_index).toBe(3);
    expect(calls).toHaveLength(2 * result.details.comparisons.length);
    expect(await engine.verify("r")).toMatchObject({ valid: true });
  });

  test("makes no call when most candidates agree", async () => {
    const { engine } = await rig({ model: byGrade });
    const status = await engine.select({ task, candidates: graded("ATT") });
    expect(status).toMatchObject({ result: { best_index: 1, rewards: [0, 1, 1] }, usage: { calls: 0 } });
  });

  test("pauses in an outage, and elects nobody until the judge is back", async () => {
    let down = true;
    const files = { "belay.yaml": { worker: "j", workers: { j: { model: "openai/m", patience: "1ms" } } } };
    const { engine } = await rig({ files, model: (call) => (down ? { status: 503 } : byGrade(call)) });
    expect(await engine.select(question)).toMatchObject({ status: "paused", result: null });
    down = false;
    expect(await engine.resume("r")).toMatchObject({ status: "done", result: { best_index: 3 } });
  });

  test("fails on a pair with no readable score, and a retry asks only what is missing", async () => {
    let mute = true;
    const { engine, calls } = await rig({
      model: (call) => (mute && call.prompt.includes("grade:B") ? "Hard to say." : byGrade(call)),
    });
    const failed = await engine.select(question);
    expect(failed).toMatchObject({ status: "failed", result: null });
    expect(failed.reason).toMatch(/no readable score for candidates \d and \d.*one letter from A to T/);
    const wasted = calls.filter(({ prompt }) => prompt.includes("grade:B")).length;
    mute = false;
    const { result } = await engine.retry("r");
    expect(result.best_index).toBe(3);
    expect(calls).toHaveLength(2 * result.details.comparisons.length + wasted);
  });

  test("stops at its budget, and goes on without repeating a call", async () => {
    const { engine, calls } = await rig({ model: byGrade });
    expect(await engine.select({ ...question, budget: { calls: 5 } })).toMatchObject({ status: "paused" });
    expect(calls).toHaveLength(5);
    const { result } = await engine.resume("r", { budget: { calls: 100 } });
    expect(calls).toHaveLength(2 * result.details.comparisons.length);
  });

  test("runs on plain mock", async () => {
    const { engine } = await rig();
    expect(await engine.select(question)).toMatchObject({ status: "done", scripted: true });
  });
});

describe("track", () => {
  test("judges each prefix alone, so progress may fall", async () => {
    const { engine, calls } = await rig({ model: byGrade });
    const { result } = await engine.track({ task, trajectory: [...graded("AT"), "stuck"] });
    expect(result).toMatchObject({ progress: [1, 0, 0], trend: -1 });
    expect(calls.filter(({ prompt }) => prompt.includes("stuck"))).toHaveLength(2);
  });

  test("fails on a step with no readable score", async () => {
    const { engine } = await rig({ model: byGrade });
    const { status, reason } = await engine.track({ task, trajectory: ["unmarked", "grade:A"] });
    expect([status, reason]).toEqual(["failed", expect.stringContaining("no readable score for step 0")]);
  });
});

describe("rollout", () => {
  /** An attempt marked "-" never gives any text. */
  const making = (letters: string) => {
    const replies = graded(letters).map((text, at) => ({
      step: `attempts[${at}]`,
      text: text.includes("-") ? "" : text,
    }));
    return rig({ model: byGrade, files: { "maker.yaml": replies } });
  };
  const question = { id: "r", task, rollout_model: "mock/maker.yaml" };

  test("picks among the attempts that finished", async () => {
    const { engine } = await making("-TA-");
    const { result } = await engine.rollout({ ...question, n: 4 });
    expect(result).toMatchObject({ best_index: 2, winner: "grade:A", details: { pivots: [2, 1] } });
    expect(result.rewards).toEqual([null, expect.closeTo(0.269, 3), expect.closeTo(0.731, 3), null]);
    expect(await engine.show("r", result.rollout_sessions[2])).toMatchObject({ output: "grade:A" });
  });

  test("fails unless two finish", async () => {
    const { engine, calls } = await making("-A-");
    expect(await engine.rollout(question)).toMatchObject({
      status: "failed",
      reason: expect.stringMatching(/two attempts.*empty/),
    });
    expect(calls).toHaveLength(0);
  });

  test("samples its attempts, each of which sees only the task", async () => {
    const { engine, calls } = await rig({ model: () => "Same." });
    expect((await engine.rollout({ task })).result.winner).toBe("Same.");
    expect(calls.map(({ prompt }) => prompt)).toEqual([task, task, task]);
    expect(new Set(calls.map(({ body }) => body.seed)).size).toBe(3);
  });
});

test.each([
  ["compare", { task, candidate_a: "a" }, /candidate_b/],
  ["compare", { ...pair, task: " " }, /task/],
  ["compare", { ...pair, criteria: [] }, /criteria/],
  ["compare", { ...pair, repeats: 0 }, /repeats/],
  ["compare", { ...pair, repeats: 101 }, /100 at most/],
  ["compare", { ...pair, repeets: 3 }, /repeets/],
  ["compare", { ...pair, tie_margin: 2 }, /tie margin/],
  ["select", { task, candidates: ["a"] }, /at least 2/],
  ["select", { task, candidates: ["a", 2] }, /candidates/],
  ["select", { task, candidates: ["a", "b"], pivots: 0 }, /pivots/],
  ["track", { task, trajectory: [] }, /empty/],
  ["rollout", { task, n: 1 }, /2 to 8/],
  ["rollout", { task, n: 9 }, /2 to 8/],
])("%s refuses %j before a run begins", async (kind, question, message) => {
  const { engine } = await rig();
  await expect(engine[kind](question)).rejects.toMatchObject({
    code: "BAD_INPUT",
    message: expect.stringMatching(message),
  });
  expect(await engine.runs()).toEqual([]);
});
