// The running total: each step adds or takes away a number from 1 to 99, and the total stays within 0 to 999.
import { randomFrom } from "./random.mjs";

/** Each case is `{ item: { total, sign, n }, truth }`, where `total` is the true total before the step. */
export function sums(seed, count) {
  const random = randomFrom(`sums ${seed}`);
  const cases = [];
  for (let total = random.between(100, 899); cases.length < count; ) {
    const n = random.between(1, 99);
    const sign = random.pick(["+", "-"]);
    const truth = sign === "+" ? total + n : total - n;
    if (truth < 0 || truth > 999) continue;
    cases.push({ item: { total, sign, n }, truth });
    total = truth;
  }
  return cases;
}
