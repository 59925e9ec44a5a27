import { expect, test } from "vitest";
import { loadSimulator } from "./bundle.mjs";
import { BUGS } from "./planted-bugs.js";

const MOST_SEEDS = 2_000;

test.each(BUGS)("the check $check catches it when $name", async (bug) => {
  const { simulate } = await loadSimulator(bug);
  const failed = new Set();
  for (let seed = 1; seed <= MOST_SEEDS && !failed.has(bug.check); seed++) {
    const { failure } = await simulate(seed);
    if (failure) failed.add(failure.check);
  }
  expect([...failed]).toContain(bug.check);
});

test("a bug cannot be planted in code that has gone", async () => {
  await expect(loadSimulator({ ...BUGS[0], sound: "no such code" })).rejects.toThrow("should hold this once");
});
