/** The tools that run in the sandbox. */
import { realpath, stat } from "node:fs/promises";
import { relative } from "node:path";
import { count } from "../../base/words.js";
import type { Room } from "../../workspace/room.js";
import { withoutMiddle } from "./calls.js";
import { locate } from "./paths.js";
import { firstLines } from "./read.js";

export const USUAL_SECONDS = 120;
export const MOST_SECONDS = 600;

const RIPGREP = [
  ...["rg", "--no-config", "--line-number", "--with-filename", "--sort=path", "--smart-case", "--crlf"],
  ...["--hidden", "--glob=!.git", "--no-require-git", "--max-columns=300", "--max-columns-preview"],
];

export async function search(
  room: Room,
  input: { pattern: string; path?: string },
  signal: AbortSignal,
): Promise<string> {
  const place = await locate(room, input.path ?? ".");
  await stat(place);
  const target = relative(await realpath(room.dir), place) || ".";
  const look = (...flags: string[]): Promise<Ran> =>
    run(room, [...RIPGREP, ...flags, `--regexp=${input.pattern}`, "--", target], USUAL_SECONDS, signal);
  let { code, stdout, stderr } = await look();
  // Weak models search for `total(` as it stands.
  if (stderr.includes("regex parse error")) ({ code, stdout, stderr } = await look("--fixed-strings"));
  if (stdout === "" && code === 1) return "No match.";
  if (stdout === "") throw new Error(stderr.trim());

  const lines = stdout.trimEnd().replace(/^\.\//gm, "").split(/\r?\n/);
  const shown = firstLines(lines);
  const left = lines.length - shown.length;
  const note = `[Cut here, before ${count(left, "more match", "more matches")}. Narrow the pattern or the path.]`;
  return [...shown, ...(left > 0 ? [note] : [])].join("\n");
}

export async function shell(
  room: Room,
  input: { command: string; seconds?: number },
  signal: AbortSignal,
): Promise<string> {
  const seconds = Math.min(input.seconds ?? USUAL_SECONDS, MOST_SECONDS);
  const { code, stdout, stderr } = await run(room, ["bash", "-c", `exec 2>&1; ${input.command}`], seconds, signal);
  const output = bounded(stdout + stderr);
  if (code !== 0) throw new Error(`${output}\n[Exit code ${code}.]`.trimStart());
  return output || "[Done, with no output.]";
}

interface Ran {
  code: number;
  stdout: string;
  stderr: string;
}

/** Throws unless the program came to its own end. */
async function run(room: Room, argv: string[], seconds: number, signal: AbortSignal): Promise<Ran> {
  const deadline = AbortSignal.timeout(Math.ceil(seconds * 1000));
  const result = await room.run({ argv, signal: AbortSignal.any([signal, deadline]) });
  if (result.kind === "exited") return result;
  if ("reason" in result) throw new Error(result.reason);
  const ending = deadline.aborted
    ? `Stopped after ${count(seconds, "second")}. Do less in one call, and start nothing that waits.`
    : `Stopped by ${result.kind === "killed" ? result.signal : "Belay"}.`;
  throw new Error(`${bounded(result.stdout + result.stderr)}\n[${ending}]`.trimStart());
}

function bounded(output: string): string {
  if (output.includes("\0")) return "[The output is binary. Pipe it through od -c or strings.]";
  return withoutMiddle(output.trimEnd(), "To see them, pipe the command through grep, head or tail.");
}
