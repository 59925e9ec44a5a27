/** How a program ended, and that in words. */

export type Ending = { kind: "exited"; code: number } | { kind: "killed"; signal: string } | { kind: "aborted" };

export type ProcessResult =
  | (Ending & { stdout: string; stderr: string })
  | { kind: "overflow"; reason: string }
  /** With `sandbox`, it was the sandbox that could not start, which says nothing of the program. */
  | { kind: "unstartable"; reason: string; sandbox?: true };

/** What a shell exits with when it cannot find or start the program. */
const UNSTARTABLE = [126, 127];

export function succeeded(result: ProcessResult): result is ProcessResult & { kind: "exited"; code: 0 } {
  return result.kind === "exited" && result.code === 0;
}

export function neverStarted(result: ProcessResult): boolean {
  return result.kind === "unstartable" || (result.kind === "exited" && UNSTARTABLE.includes(result.code));
}

export function printedBy(result: ProcessResult): string {
  return "reason" in result ? "" : [result.stdout.trim(), result.stderr.trim()].filter(Boolean).join("\n");
}

/** `shown` is as much of its output as is wanted. */
export function describeEnding(written: string, result: ProcessResult, shown = printedBy(result)): string {
  if ("reason" in result) return `\`${written}\`: ${result.reason}`;
  const how =
    result.kind === "exited"
      ? `exited with ${result.code}`
      : `was ended by ${result.kind === "killed" ? result.signal : "Belay"}`;
  return `\`${written}\` ${how}${shown && `: ${shown}`}`;
}
