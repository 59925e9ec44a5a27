/** Comparing the tests that ran at the base with those that ran on a candidate. */
import { count } from "../../base/words.js";
import type { Outcome, Outcomes } from "./junit.js";
import type { Tally } from "./tally.js";

export function lostByName(before: Outcomes, after: Outcomes): string[] {
  return [...before].flatMap(([name, was]) => {
    const now = after.get(name) ?? [];
    const rise = (outcome: Outcome): number =>
      now.filter((one) => one === outcome).length - was.filter((one) => one === outcome).length;
    // A test that failed may vanish, since a file that cannot be loaded is reported as one.
    if (rise("skipped") > 0 && (rise("passed") < 0 || rise("failed") < 0)) return [`"${name}" is now skipped`];
    if (rise("passed") >= 0) return [];
    return [`"${name}" passed before the change, and ${rise("failed") > 0 ? "now fails" : "no longer runs"}`];
  });
}

/** Where the command did not succeed at the base, the tests that failed there have to pass too. */
export function lostByCount(before: Tally, succeeded: boolean, after: Tally): string[] {
  const due = before.passed + (succeeded ? 0 : before.failed);
  if (after.passed < due) return [`${count(due, "test")} ran before the change, and now ${after.passed} passed`];
  if (after.unfinished > before.unfinished) return ["it exits before the tests end"];
  const skipped = after.skipped - before.skipped;
  // A file that can be loaded at last may bring skipped tests to light, but then it brings others that pass.
  const broughtToLight = after.passed > before.passed && after.passed + skipped > due + before.errors;
  const hidesErrors = !succeeded && before.errors > 0 && skipped > 0 && !broughtToLight;
  return hidesErrors ? [`it now skips ${count(skipped, "more test")}`] : [];
}
