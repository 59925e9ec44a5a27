import fc from "fast-check";
import { expect, test } from "vitest";
import { BUILT_INS } from "../../src/plan/verifier/built-ins.js";
import { pairKey } from "../../src/plan/verifier/pairs.js";

const SEEDED = { seed: 1, numRuns: 300 };
const call = (name: string, input: object) => BUILT_INS[`belay.${name}`](input as never);
const distinct = fc.uniqueArray(fc.integer({ min: 0, max: 80 }), { minLength: 2, maxLength: 25 });

/** Each candidate is its own worth out of 100, which by default the judge sees truly. */
function play(worths: number[], { count = 2, repeats = 2, judge = (a, b) => ({ A: a / 100, B: b / 100 }) } = {}) {
  const effort = { criteria: ["c"], repeats };
  const round = ({ calls }) => ({ calls, scores: calls.map(({ a, b }) => judge(worths[a], worths[b])), failure: null });
  const draw = call("ring", { candidates: worths.map(String), ...effort });
  const seeding = call("pivots", { field: draw.field, ring: round(draw), count, ...effort });
  const result = call("standings", { field: draw.field, rounds: [draw, seeding].map(round), pivots: seeding.pivots });
  return { ...result, ring: draw.calls, calls: [...draw.calls, ...seeding.calls] };
}

test("the comparisons are the formula's, less those that the ring has made", () => {
  fc.assert(
    fc.property(distinct, fc.integer({ min: 1, max: 5 }), (worths, count) => {
      const { ring, calls, details } = play(worths, { count, repeats: 1 });
      const [n, k] = [worths.length, Math.min(count, worths.length)];
      const again = ring.filter(({ a, b }) => details.pivots.includes(a) || details.pivots.includes(b));
      expect(ring).toHaveLength(n === 2 ? 1 : n);
      expect(calls).toHaveLength(ring.length + k * (n - k) + (k * (k - 1)) / 2 - again.length);
      expect(new Set(calls.map(({ a, b }) => pairKey(a, b))).size).toBe(calls.length);
    }),
    SEEDED,
  );
});

test("a consistent judge finds the best, with the rewards of a full round robin", () => {
  fc.assert(
    fc.property(distinct, fc.integer({ min: 1, max: 3 }), (worths, count) => {
      const { best_index, rewards } = play(worths, { count });
      expect(worths[best_index]).toBe(Math.max(...worths));
      for (const [at, worth] of worths.entries()) {
        const wins = worths
          .filter((other) => other !== worth)
          .map((other) => 1 / (1 + Math.exp((other - worth) / 100)));
        expect(rewards[at]).toBeCloseTo(wins.reduce((a, b) => a + b) / wins.length, 6);
      }
    }),
    SEEDED,
  );
});

test("a liking for one slot cancels, also with an odd number of repeats", () => {
  fc.assert(
    fc.property(distinct, fc.integer({ min: 2, max: 5 }), (worths, repeats) => {
      const biased = play(worths, { repeats, judge: (a, b) => ({ A: a / 100 + 0.2, B: b / 100 }) });
      expect(biased.rewards).toEqual(play(worths).rewards);
    }),
    SEEDED,
  );
});

test("identical candidates are judged once and share a reward", () => {
  const { calls, best_index, rewards } = play([10, 70, 10, 70]);
  expect(calls).toHaveLength(2);
  expect(best_index).toBe(1);
  expect(rewards.slice(2)).toEqual(rewards.slice(0, 2));
});

test.each([
  [[70, 10, 10], 1, [0, 1, 1]],
  [[10], 0, [1]],
])("a majority of %j wins unjudged", (worths, best_index, rewards) => {
  expect(play(worths)).toMatchObject({ calls: [], best_index, best_reward: 1, rewards });
});

test("a true tie goes to the first", () => {
  expect(play([1, 2, 3, 4, 5], { judge: () => ({ A: 0.3, B: 0.1 }) })).toMatchObject({
    best_index: 0,
    best_reward: 0.5,
  });
});
