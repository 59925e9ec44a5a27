import { expect, test } from "vitest";
import { lostByCount } from "../../../src/gates/code/losses.js";
import { tallyOf } from "../../../src/gates/code/tally.js";

const NONE = { passed: 0, failed: 0, errors: 0, skipped: 0, unfinished: 0 };

test.each([
  ["node --test", "# tests 6\n# suites 0\n# pass 3\n# fail 1\n# cancelled 0\n# skipped 1\n# todo 1", "errors"],
  ["node --test, as a spec", "ℹ tests 6\nℹ pass 3\nℹ fail 1\nℹ skipped 2", "errors"],
  ["Vitest", " Test Files  1 failed | 1 passed (2)\n      Tests  1 failed | 3 passed | 2 skipped (6)", "failed"],
  ["Jest", "Test Suites: 1 failed, 1 total\nTests:       1 failed, 2 skipped, 3 passed, 6 total", "failed"],
  ["Mocha", "  3 passing (4ms)\n  2 pending\n  1 failing\n", "errors"],
  ["pytest", "===== 1 failed, 3 passed, 2 xfailed, 1 warning in 0.12s =====", "failed"],
  ["unittest", "Ran 6 tests in 0.001s\n\nFAILED (failures=1, skipped=2)", "errors"],
  ["Cargo", "test result: ok. 2 passed; 0 failed; 2 ignored\ntest result: FAILED. 1 passed; 1 failed", "failed"],
])("the summary of %s", (_, output, failure) => {
  expect(tallyOf(output)).toEqual({ ...NONE, passed: 3, skipped: 2, [failure]: 1 });
});

test("Go's tests are counted without their subtests", () => {
  expect(tallyOf("--- PASS: TestA (0.00s)\n    --- PASS: TestA/b (0.00s)\nPASS")).toEqual({ ...NONE, passed: 1 });
});

test("words about passing are no summary", () => {
  expect(tallyOf("3 passed the gate\nok 1 - says 2 failed")).toEqual(NONE);
});

const lost = (before: object, after: object) => lostByCount({ ...NONE, ...before }, false, { ...NONE, ...after });

test("a failing test may not vanish or be skipped", () => {
  expect(lost({ passed: 2, failed: 1 }, { passed: 2 })).toEqual(["3 tests ran before the change, and now 2 passed"]);
  expect(lost({ passed: 2, errors: 2 }, { passed: 3, skipped: 1 })).toEqual(["it now skips 1 more test"]);
  expect(lost({ errors: 1 }, { skipped: 5 })).toEqual(["it now skips 5 more tests"]);
  expect(lost({}, tallyOf("running 2 tests\n"))).toEqual(["it exits before the tests end"]);
});

test("a mended hook adds no test, and a mended file may hold skipped ones", () => {
  expect(lost({ passed: 2, errors: 1 }, { passed: 2 })).toEqual([]);
  expect(lost({ errors: 1 }, { passed: 4, skipped: 1 })).toEqual([]);
});
