/** How many tests passed, failed and were skipped, read from the summaries that well-known runners print. */

export interface Tally {
  passed: number;
  failed: number;
  /** Failures that need not be tests: a hook, a subtest, a file that could not be loaded. */
  errors: number;
  skipped: number;
  /** Runs that were announced and have no summary. */
  unfinished: number;
}

/** Lines that sum up a run, in which each number comes before its word. */
const SUMMARIES = [
  /^ *Tests:? +\d+ (?:passed|failed|skipped|todo).*/gm, // Vitest, Jest
  /^ +\d+ (?:passing \(.*|failing|pending)$/gm, // Mocha
  /^(?:=+ )?\d+ (?:passed|failed|skipped|xfailed|deselected|errors?)\b.* in [\d.]+ ?s.*/gm, // pytest
  /^test result: .*/gm, // Cargo
];

/** The sum of all the summaries in the output. All is 0 if it has none. */
export function tallyOf(output: string): Tally {
  const summaries = SUMMARIES.flatMap((pattern) => output.match(pattern) ?? []).join("\n");
  const lines = (pattern: RegExp): number => output.match(pattern)?.length ?? 0;
  // `# pass 3` is from node --test, tape or tap, and `--- PASS` from go test -v.
  const tally = {
    passed: sum(summaries, /\b(\d+) pass(?:ed|ing)/g) + sum(output, /^[#ℹ] pass +(\d+)$/gm) + lines(/^--- PASS: /gm),
    failed: sum(summaries, /\b(\d+) failed/g) + lines(/^--- FAIL: /gm),
    errors: sum(summaries, /\b(\d+) (?:failing|error)/g) + sum(output, /^[#ℹ] fail +(\d+)$/gm),
    skipped:
      sum(summaries, /\b(\d+) (?:skipped|pending|ignored|xfailed)/g) + sum(output, /^[#ℹ] (?:skipped|todo) (\d+)$/gm),
    unfinished: Math.max(0, lines(/^running \d+ tests?$/gm) - lines(/^test result: /gm)),
  };

  // unittest
  for (const [, ran, ending = ""] of output.matchAll(/^Ran (\d+) tests? in .*\n\n((?:OK|FAILED).*)/gm)) {
    const [others, skipped] = [sum(ending, /=(\d+)/g), sum(ending, /(?:skipped|expected failures)=(\d+)/g)];
    tally.passed += Math.max(0, Number(ran) - others);
    tally.errors += others - skipped;
    tally.skipped += skipped;
  }
  return tally;
}

function sum(text: string, pattern: RegExp): number {
  return [...text.matchAll(pattern)].reduce((total, [, number]) => total + Number(number), 0);
}
