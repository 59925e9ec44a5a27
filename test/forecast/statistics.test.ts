import fc from "fast-check";
import { expect, test } from "vitest";
import { drawPlaces } from "../../src/engine/forecast/draw.js";
import { chanceOf, formulaLead, rateOf, totalOf } from "../../src/engine/forecast/statistics.js";

test("a clean sample is no certainty", () => {
  expect(rateOf(0, 100).high).toBeCloseTo(1 - 0.025 ** (1 / 100), 8);
  const { low, estimate, high } = chanceOf([{ count: 0, of: 100, size: 1000, allowed: 0 }]);
  expect(low).toBeLessThan(1e-10);
  expect(estimate).toBeCloseTo(Math.sqrt(100 / 1100), 2);
  expect(high).toBe(1);
});

test("whatever the true rate, its interval holds it at least 95% of the time", () => {
  fc.assert(
    fc.property(fc.integer({ min: 1, max: 80 }), fc.integer({ min: 1, max: 999 }), (size, perMille) => {
      const rate = perMille / 1000;
      let [chance, covered] = [(1 - rate) ** size, 0];
      for (let count = 0; count <= size; count++) {
        const { low, high } = rateOf(count, size);
        if (low <= rate && rate <= high) covered += chance;
        chance *= ((size - count) / (count + 1)) * (rate / (1 - rate));
      }
      expect(covered).toBeGreaterThanOrEqual(0.95);
    }),
    { seed: 1, numRuns: 100 },
  );
});

test("a total leaves room for the dear item that the sample missed", () => {
  const { low, estimate, high } = totalOf(Array(50).fill(2), 1000, 10);
  expect([low, estimate]).toEqual([2000, 2000]);
  expect(high).toBeGreaterThan(2000 + 0.05 * 1000 * 18);
});

test("the formula's lead is MAKER's", () => {
  expect(formulaLead(0.99, 1_048_575, 0.95)).toBe(4);
  expect(formulaLead(0.5, 10, 0.95)).toBeNull();
});

test("every place is as likely to be drawn as any other", () => {
  const times = Array(10).fill(0);
  for (let seed = 1; seed <= 2000; seed++) for (const place of drawPlaces(10, 3, seed)) times[place]++;
  expect(times.reduce((sum, n) => sum + n)).toBe(6000);
  expect(Math.max(...times.map((n) => Math.abs(n - 600)))).toBeLessThan(70);
});
