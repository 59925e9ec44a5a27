/** The tools that run in the sandbox. */
import { realpath, stat } from "node:fs/promises";
import { join, relative } from "node:path";
import { wellFormed } from "../../base/text.js";
import { count } from "../../base/words.js";
import type { Room } from "../../workspace/room.js";
import { withoutMiddle } from "./calls.js";
import { locate } from "./paths.js";
import { firstLines } from "./read.js";

export const USUAL_SECONDS = 120;
export const MOST_SECONDS = 600;

const LINE_CHARACTERS = 300;

/** Git is the one search that every workspace has, and it knows what to ignore. It is given no repository to find. */
const GREP = ["--git-dir=/dev/null", "--literal-pathspecs", "grep", "--no-index", "--exclude-standard", "-nIz"];

export async function search(
  room: Room,
  { pattern, path = "." }: { pattern: string; path?: string },
  signal: AbortSignal,
): Promise<string> {
  const place = await locate(room, path);
  await stat(place);
  const [root, dir] = [await realpath(room.root), await realpath(room.dir)];
  const grep = ["git", "-C", root, ...GREP, ...(/\p{Lu}/u.test(pattern) ? [] : ["-i"])];
  const look = (syntax: string, text: string): Promise<Ran> =>
    run(room, [...grep, syntax, "-e", text, "--", relative(root, place) || "."], USUAL_SECONDS, signal);
  let found = await look("-E", extended(pattern));
  // Weak models search for `total(` as it stands.
  if (found.code > 1) found = await look("-F", pattern);
  if (found.code > 1) throw new Error(found.stderr.trim());
  if (found.code === 1) return "No match.";

  const lines = [...found.stdout.matchAll(/([^\0]*)\0(\d+)\0([^\n]*)\n/g)].map(([, file = "", number, line = ""]) => {
    const text = line.length > LINE_CHARACTERS ? `${wellFormed(line.slice(0, LINE_CHARACTERS))} [cut]` : line;
    return `${relative(dir, join(root, file))}:${number}:${text.trimEnd()}`;
  });
  const shown = firstLines(lines);
  const left = lines.length - shown.length;
  const note = `[Cut here, before ${count(left, "more match", "more matches")}. Narrow the pattern or the path.]`;
  return [...shown, ...(left > 0 ? [note] : [])].join("\n");
}

/** Models write \d and (?:, which POSIX lacks, and expect $ to match before a CR. */
function extended(pattern: string): string {
  const forms: Record<string, string> = { "\\d": "[0-9]", "(?:": "(", $: "\r?$" };
  return pattern.replace(/\\.|\[\^?\]?[^\]]*\]|\(\?:|\$/g, (part) =>
    part.startsWith("[") ? part.replaceAll("\\d", "0-9") : (forms[part] ?? part),
  );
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
