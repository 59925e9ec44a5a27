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

/** Where the command failed at the base, the tests that failed there have to pass too. */
export function lostByCount(before: Tally, succeeded: boolean, after: Tally | undefined): string[] {
  const due = before.passed + (succeeded ? 0 : before.failed);
  if (due <= (after?.passed ?? 0)) return [];
  const now = after ? `${after.passed} passed` : "no result was printed";
  return [`${count(due, "test")} ran before the change, and now ${now}`];
}
