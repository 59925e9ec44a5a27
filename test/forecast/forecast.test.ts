import { expect, test } from "vitest";
import { collect, yaml } from "../engine/rig.js";
import { doubler, doubling, engineWith, numbers } from "./support.js";

const truth = "item * 2";
const asked = (worker: ReturnType<typeof doubler>) => worker.requests.map(({ data }) => data.n as number);

test("the sample is a seeded random draw, and a run whose answers the whole run keeps", async () => {
  const cheap = doubler();
  const engine = await engineWith({ cheap });
  const made = await engine.forecast(doubling(200), { sample: 20, id: "s" });
  const first = asked(cheap);
  expect(new Set(first).size).toBe(20);
  expect(Math.max(...first)).toBeGreaterThan(150);
  expect(made).toMatchObject({ scripted: true, graded: false, calls: { estimate: 200 }, loops: [{ size: 200 }] });
  expect(made.usd?.estimate).toBeCloseTo(0.2);
  expect(made.notes.join()).toContain("Agreement is not correctness");
  expect((await engine.verify("s")).problems).toEqual([]);
  await engine.forecast(doubling(200), { sample: 20 });
  await engine.forecast(doubling(200), { sample: 20, seed: 2 });
  expect(asked(cheap).slice(20, 40)).toEqual(first);
  expect(asked(cheap).slice(40)).not.toEqual(first);
  expect((await engine.run(doubling(200), { reuse: "s" })).usage.calls).toBe(180);
});

test("items that know their index keep it", async () => {
  const cheap = doubler();
  const made = await (await engineWith({ cheap })).forecast(doubling(50, "key: index"), { sample: 3 });
  expect(asked(cheap)).toEqual([0, 1, 2]);
  expect(made.notes.join()).toContain("not a random draw");
});

test("a `repeat` is cut to its start, and does not fail for an `until` that it had no room to reach", async () => {
  const plan = yaml(
    `steps: { up: { repeat: 1000, carry: 1, until: output < 0, ask: Go., with: { n: previous }, output: integer, worker: cheap } }`,
  );
  const made = await (await engineWith({ cheap: doubler() })).forecast(plan, { sample: 5, truth: "previous * 2" });
  expect(made).toMatchObject({ runs: [{ status: "done" }], loops: [{ size: 1000, wrong: { count: 0, of: 5 } }] });
});

test("a list that comes from a cut loop is scaled up, and nested calls are charged to their item", async () => {
  const plan = yaml(`
steps:
  clean: { each: "${numbers(100)}", value: item }
  kept: { value: "clean.filter(n, n >= 0)" }
  both:
    each: kept
    steps:
      a: { ask: One., with: { n: item }, output: integer, worker: cheap }
      b: { ask: Two., with: { n: a }, output: integer, worker: cheap, vote: 2 }
    result: b
  last: { ask: Sum up., with: { n: size(both) }, output: integer, worker: cheap }`);
  const made = await (await engineWith({ cheap: doubler() })).forecast(plan, { sample: 10, truth: "item * 4" });
  expect(made).toMatchObject({
    calls: { estimate: 301 },
    loops: [{ step: "both", size: 100, wrong: { count: 0, of: 10 } }],
  });
  expect(made.steps.map(({ step, calls }) => `${step} ${calls}`)).toEqual(["both.a 10", "both.b 20", "last 1"]);
  expect(made.notes.join()).toContain("last will be given more");
});

test("refusals are counted by gate, with checks in the cost", async () => {
  const cheap = doubler((n, { step, attempt }) =>
    step.includes("crosscheck") ? undefined : attempt > 1 ? undefined : ["x", -1, 1][n],
  );
  const check = "{ ask: Again., with: { n: n }, output: integer, assert: answer == output, count: 1 }";
  const engine = await engineWith({ cheap });
  const made = await engine.forecast(doubling(10, `gates: [{ assert: output >= 0 }, { crosscheck: ${check} }]`));
  const once = { count: 1, of: 13 };
  expect(made.steps[0]).toMatchObject({
    refused: { shape: once, assert: once, crosscheck: once },
    disagreed: { count: 1, of: 10 },
  });
  expect([made.steps[0].calls, made.calls.estimate]).toEqual([cheap.requests.length, cheap.requests.length]);
});

test("a wrong favourite puts the target out of reach at any lead", async () => {
  const cheap = doubler((n) => (n % 10 === 0 ? -1 : undefined));
  const made = await (await engineWith({ cheap })).forecast(doubling(1000, "vote: 3"), { sample: 60, truth });
  expect(made.success.high).toBeLessThan(0.01);
  expect(made.recommendation).toMatchObject({ verdict: "out of reach", choice: null });
  expect(made.notes.join()).toContain("every sample was wrong");
});

test("a sample that is too small says how large it must be, and one of that size is enough", async () => {
  const engine = await engineWith({ cheap: doubler() });
  const plan = doubling(1000, "tolerate: 50");
  const { recommendation } = await engine.forecast(plan, { sample: 20 });
  expect(recommendation.verdict).toBe("sample too small");
  const sample = recommendation.neededSample as number;
  expect((await engine.forecast(plan, { sample })).recommendation.verdict).toBe("reached");
  expect((await engine.forecast(plan, { sample: sample - 1 })).recommendation.verdict).toBe("sample too small");
});

test("the smallest lead that is enough is recommended, but never without truth", async () => {
  const cheap = doubler((n, { attempt }) => (n % 3 === 0 && attempt === 1 ? -1 : undefined));
  const engine = await engineWith({ cheap });
  const plan = doubling(300, "vote: 4, tolerate: true");
  const made = await engine.forecast(plan, { sample: 60, truth, allowWrong: 30, id: "s" });
  expect(made.recommendation.choice).toMatchObject({ worker: "cheap", lead: 2 });
  expect((await engine.forecastFrom("s")).recommendation.choice?.lead).toBe(4);
  const real = await engine.forecast(doubling(300, "vote: 2, tolerate: true"), { sample: 60 });
  expect(made.recommendation.choice?.calls.estimate).toBe(real.calls.estimate);
});

test("a tried worker does the same items, and escalating to it is recommended where that is cheapest", async () => {
  const workers = { cheap: doubler((n) => (n % 4 === 0 ? "no idea" : undefined)), strong: doubler(undefined, 0.02) };
  const engine = await engineWith(workers);
  const made = await engine.forecast(doubling(300, "tolerate: 30"), { sample: 60, try: ["strong"], id: "s" });
  expect(new Set(asked(workers.strong))).toEqual(new Set(asked(workers.cheap)));
  expect(made.recommendation.choice).toMatchObject({ worker: "cheap", escalate: ["strong"] });
  const real = await engine.forecast(doubling(300, "tolerate: 30, escalate: strong"), { sample: 60 });
  expect(made.recommendation.choice?.usd?.estimate).toBeCloseTo(real.usd?.estimate as number);
  expect((await engine.forecastFrom(["s", "s-2"])).recommendation.choice?.escalate).toEqual(["strong"]);
});

test("an unknown price stays unknown", async () => {
  const made = await (await engineWith({ cheap: doubler(undefined, null) })).forecast(doubling(20), { sample: 5 });
  expect([made.usd, made.steps[0].usd, made.tokens.estimate]).toEqual([null, null, 220]);
});

test("a forecast from part of a finished run makes no call", async () => {
  const cheap = doubler((n) => (n % 5 === 0 ? -1 : undefined));
  const engine = await engineWith({ cheap });
  await engine.run(doubling(200), { id: "r" });
  const { loops, calls } = await engine.forecastFrom("r", {
    sample: 40,
    truth: ({ item, output }) => output === 2 * Number(item),
  });
  expect([loops[0].wrong?.of, calls.estimate, cheap.requests.length]).toEqual([40, 200, 200]);
  expect(loops[0].wrong?.low).toBeLessThan(0.2);
  expect(loops[0].wrong?.high).toBeGreaterThan(0.2);
});

test("a loop that the sample never reached rules out a recommendation", async () => {
  const plan = doubling(10);
  plan.steps.again = { ...plan.steps.twice, each: "twice" };
  const made = await (await engineWith({ cheap: doubler((n) => (n === 3 ? "x" : undefined)) })).forecast(plan);
  expect(made).toMatchObject({ success: { low: 0 }, recommendation: { verdict: "incomplete" } });
});

test("items with no name are known by their place in the whole list", async () => {
  const records = JSON.stringify(Array.from({ length: 100 }, (_, n) => ({ n })));
  const plan = yaml(
    `steps: { twice: { each: '${records}', ask: Go., with: { n: item.n }, output: integer, worker: cheap } }`,
  );
  const engine = await engineWith({ cheap: doubler() });
  const made = await engine.forecast(plan, {
    sample: 10,
    id: "s",
    truth: Array.from({ length: 100 }, (_, n) => 2 * n),
  });
  expect(made.loops[0].wrong).toMatchObject({ count: 0, of: 10 });
  const rows = await collect(engine.export("s", "twice"));
  expect(rows.map(({ source }) => 2 * Number(source))).toEqual(rows.map(({ output }) => output));
});

test("over settings with shared mistakes, the intervals hold what the whole run does", async () => {
  let covered = 0;
  for (let seed = 1; seed <= 10; seed++) {
    const isHard = (n: number) => (n * 37 + seed) % 100 < 2 * seed;
    const cheap = doubler((n, { attempt }) => (isHard(n) || (attempt === 1 && n % 7 === 0) ? -1 : undefined));
    const engine = await engineWith({ cheap });
    const { loops, calls } = await engine.forecast(doubling(100, "vote: 2"), { sample: 30, seed, truth });
    const { usage } = await engine.run(doubling(100, "vote: 2"));
    const holds = ({ low, high }, value: number) => low <= value && value <= high;
    if (holds(loops[0].wrong, seed / 50) && holds(calls, usage.calls)) covered++;
  }
  expect(covered).toBeGreaterThanOrEqual(9);
});

test("the calls of reviewers and judges are part of their step's cost", async () => {
  const plan = yaml(
    `steps: { lines: { each: "[1, 2, 3]", ask: "Write {{ item }}.", best_of: 2, gates: [{ review: It is fine. }] } }`,
  );
  const { runs, calls } = await (await engineWith({})).forecast(plan, { worker: "mock" });
  expect(runs[0].usage.calls).toBeGreaterThan(3 * 4);
  expect(calls.estimate).toBe(runs[0].usage.calls);
});
