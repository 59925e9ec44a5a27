/** How many tests passed and failed, read from the summaries that well-known runners print. */

export interface Tally {
  passed: number;
  failed: number;
}

/** Lines that sum up a run, in which each number comes before its word. */
const SUMMARIES = [
  /^\s*Tests:? +\d+ (?:passed|failed|skipped|todo).*/gm, // Vitest, Jest
  /^ +\d+ (?:passing \(.*|failing)$/gm, // Mocha
  /^(?:=+ )?\d+ (?:passed|failed|skipped|xfailed|deselected)\b.* in [\d.]+ ?s.*/gm, // pytest
  /^test result: .*/gm, // Cargo
];

/** The sum of all the summaries in the output, if it has any. */
export function tallyOf(output: string): Tally | undefined {
  const summaries = SUMMARIES.flatMap((pattern) => output.match(pattern) ?? []).join("\n");
  const tally = {
    passed: sum(summaries, /(\d+) pass(?:ed|ing)/g),
    failed: sum(summaries, /(\d+) fail(?:ed|ing)/g),
  };

  // node --test, tape and tap
  tally.passed += sum(output, /^[#ℹ] pass +(\d+)$/gm);
  tally.failed += sum(output, /^[#ℹ] fail +(\d+)$/gm);

  // go test -v
  tally.passed += output.match(/^--- PASS: /gm)?.length ?? 0;

  // unittest counts each failed subtest, and a module that fails to load, so its failures are no number of tests.
  for (const [, ran, ending = ""] of output.matchAll(/^Ran (\d+) tests? in .*\n\n((?:OK|FAILED).*)/gm))
    tally.passed += Math.max(0, Number(ran) - sum(ending, /=(\d+)/g));

  return tally.passed + tally.failed > 0 || summaries ? tally : undefined;
}

function sum(text: string, pattern: RegExp): number {
  return [...text.matchAll(pattern)].reduce((total, [, number]) => total + Number(number), 0);
}
