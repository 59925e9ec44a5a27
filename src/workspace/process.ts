import { type ChildProcess, type ChildProcessWithoutNullStreams, spawn } from "node:child_process";
import { once } from "node:events";
import { statSync } from "node:fs";
import type { Duplex, Readable, Writable } from "node:stream";
import { setImmediate as nextTurn } from "node:timers/promises";
import { messageOf, orUndefined } from "../base/errors.js";
import { LIMITS } from "../base/limits.js";
import type { Ending, ProcessResult } from "./ending.js";
import { endTree, startWatchdog } from "./tree.js";

export interface Pipes {
  stdin: Writable;
  stdout: Readable;
}

export interface ProcessRequest {
  argv: string[];
  env: NodeJS.ProcessEnv;
  cwd: string;
  stdin: string;
  /** Carries the deadline. */
  signal: AbortSignal;
  /** Holds a conversation with the program, in place of `stdin`. Its stdout is then not gathered. */
  converse?: (pipes: Pipes) => void;
  /** Text to be read from descriptor 3, where no list of processes shows it. */
  aside?: string;
  /** The program only holds others, which would die with it. So they are asked to stop, and it is not. */
  holder?: boolean;
}

/** How long the pipes may stay open once the tree has ended. Only a daemon that got away can still hold them. */
const DRAIN_MS = 250;
const VIA_STDIN = "Pass that value under `with`, which arrives as JSON on stdin.";

/** Never rejects, and resolves only once the program and all that it started have ended. */
export async function runProcess(request: ProcessRequest): Promise<ProcessResult> {
  const { argv, env, cwd, signal } = request;
  if (signal.aborted) return { kind: "aborted", stdout: "", stderr: "" };
  let watchdog: ChildProcess | undefined;
  try {
    watchdog = startWatchdog();
    await pidOf(watchdog);
    const stdio = Array<"pipe">(request.aside === undefined ? 3 : 4).fill("pipe");
    const child = spawn(argv[0] ?? "", argv.slice(1), { env, cwd, stdio, detached: true });
    const pid = await pidOf(child);
    watchdog.stdin?.on("error", ignore).write(`${pid}\n`);
    return await supervise(child, pid, request);
  } catch (error) {
    return { kind: "unstartable", reason: flawOf(request) ?? whyUnstartable(error, argv) };
  } finally {
    if (watchdog?.pid !== undefined) watchdog.kill("SIGKILL");
  }
}

async function pidOf(child: ChildProcess): Promise<number> {
  if (child.pid !== undefined) return child.pid;
  const [error] = await once(child, "error");
  throw error;
}

async function supervise(
  child: ChildProcessWithoutNullStreams,
  pid: number,
  { stdin, signal, converse, aside, holder }: ProcessRequest,
): Promise<ProcessResult> {
  const chunks = { stdout: [] as Buffer[], stderr: [] as Buffer[] };
  let overflowed: string | undefined;
  let abort = ignore;
  const closed = new Promise<void>((resolve) => child.once("close", () => resolve()));
  const ending = await new Promise<Ending>((resolve) => {
    abort = () => resolve({ kind: "aborted" });
    if (signal.aborted) abort();
    signal.addEventListener("abort", abort);
    child.once("exit", (code, by) =>
      resolve(code === null ? { kind: "killed", signal: String(by) } : { kind: "exited", code }),
    );
    // A program need not read its input.
    for (const stream of child.stdio) stream?.on("error", ignore);
    for (const name of converse ? (["stderr"] as const) : (["stdout", "stderr"] as const)) {
      let bytes = 0;
      child[name].on("data", (chunk: Buffer) => {
        bytes += chunk.length;
        if (bytes <= LIMITS.commandOutputBytes) chunks[name].push(chunk);
        else {
          overflowed ??= name;
          abort();
        }
      });
    }
    (child.stdio[3] as Duplex | undefined)?.resume().end(aside);
    if (converse) converse(child);
    else child.stdin.end(stdin);
  });
  signal.removeEventListener("abort", abort);

  await endTree(pid, holder);
  await drain(closed);
  for (const stream of child.stdio) stream?.destroy();

  if (overflowed) {
    const limit = `${LIMITS.commandOutputBytes / 2 ** 20} MB`;
    return {
      kind: "overflow",
      reason: `The command wrote more than ${limit} to ${overflowed}. Send it to a file, or print less.`,
    };
  }
  return {
    ...ending,
    stdout: Buffer.concat(chunks.stdout).toString(),
    stderr: Buffer.concat(chunks.stderr).toString(),
  };
}

async function drain(closed: Promise<void>): Promise<void> {
  let timer: NodeJS.Timeout | undefined;
  // In a busy process the timer can be due before the pipes were read; one more turn of the loop reads them.
  const late = new Promise((resolve) => {
    timer = setTimeout(resolve, DRAIN_MS);
  }).then(() => nextTurn());
  await Promise.race([closed, late]);
  clearTimeout(timer);
}

/** Why no system could start this, if that is plain beforehand. */
export function flawOf({ argv, env, cwd }: Pick<ProcessRequest, "argv" | "env" | "cwd">): string | undefined {
  if (!argv[0]) return "The command names no program.";
  if ([...argv, ...Object.values(env)].some((text) => text?.includes("\0"))) {
    return `An argument or a variable holds a NUL character, which no program can receive. ${VIA_STDIN}`;
  }
  if (!orUndefined(() => statSync(cwd).isDirectory())) return `The working folder ${cwd} does not exist. Restore it.`;
  return undefined;
}

function whyUnstartable(error: unknown, [program]: string[]): string {
  switch ((error as NodeJS.ErrnoException).code) {
    case "ENOENT":
      return `The program "${program}" was not found. Install it or give its path; if it is a script, check its #! line.`;
    case "EACCES":
      return `"${program}" is not executable. Run chmod +x on it, or name its interpreter first.`;
    case "E2BIG":
      return `The arguments and variables are too large for the system. ${VIA_STDIN}`;
    case "EMFILE":
    case "EAGAIN":
      return `The system has no room for another process (${messageOf(error)}). Lower the step's concurrency.`;
    default:
      return `"${program}" could not be started: ${messageOf(error)}.`;
  }
}

function ignore(): void {}
