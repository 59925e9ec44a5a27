import { expect, test } from "vitest";
import { tallyOf } from "../../../src/gates/code/tally.js";

test.each([
  ["node --test", "# tests 4\n# suites 0\n# pass 3\n# fail 1\n# cancelled 0", 3, 1],
  ["node --test, as a spec", "ℹ tests 4\nℹ pass 3\nℹ fail 1", 3, 1],
  ["Vitest", " Test Files  1 failed | 1 passed (2)\n      Tests  1 failed | 3 passed | 2 skipped (6)", 3, 1],
  ["Jest", "Test Suites: 1 failed, 1 total\nTests:       1 failed, 2 skipped, 3 passed, 6 total", 3, 1],
  ["Mocha", "  3 passing (4ms)\n  2 pending\n  1 failing\n", 3, 1],
  ["pytest", "===== 1 failed, 3 passed, 2 xfailed, 1 warning in 0.12s =====", 3, 1],
  ["unittest", "Ran 6 tests in 0.001s\n\nFAILED (failures=1, skipped=2)", 3, 0],
  ["Cargo", "test result: ok. 2 passed; 0 failed; 0 ignored\ntest result: FAILED. 1 passed; 1 failed; 0 ignored", 3, 1],
  ["go test -v", "--- PASS: TestA (0.00s)\n    --- PASS: TestA/b (0.00s)\nPASS", 1, 0],
])("the summary of %s", (_, output, passed, failed) => {
  expect(tallyOf(output)).toEqual({ passed, failed });
});

test("words about passing are no summary", () => {
  expect(tallyOf("3 passed the gate\nok 1 - says 2 failed")).toBeUndefined();
});
