const NOISE =
  /^\s*(at .*(node:|node_modules\/)|.*\(node:[\w/]+:\d+:\d+\)$|node:internal|duration_ms:|(✔|✓|ok \d+ |# Subtest:|--- PASS|=== RUN|PASS )|(---|\.\.\.)$)/;
const FAILURE =
  /^\s*(not ok|✖|✗|×|●|FAIL|--- FAIL|E {2,}|Traceback|panic|thread .* panicked|\d+\) )|^=+ (FAILURES|ERRORS)|\berror\b|\w+Error\b/;
const LINES_BEFORE = 4;
const LINE_CHARACTERS = 400;

/** What helps most of a long output: the first failure with what led up to it, and the summary at the end. */
export function excerpt(output: string, characters: number): string {
  if (output.length <= characters) return output;
  const lines = output
    .split("\n")
    .map((line) => (line.length > LINE_CHARACTERS ? `${line.slice(0, LINE_CHARACTERS)}…` : line))
    .filter((line) => line.trim() && !NOISE.test(line));
  const whole = lines.join("\n");
  if (whole.length <= characters) return whole;

  const first = lines.findIndex((line) => FAILURE.test(line));
  const rest = first < 0 ? "" : lines.slice(Math.max(0, first - LINES_BEFORE)).join("\n");
  if (rest.length <= characters) return `[…]\n${whole.slice(-characters)}`;
  const ending = Math.floor(characters / 4);
  return `[…]\n${rest.slice(0, characters - ending)}\n[…]\n${rest.slice(-ending)}`;
}
