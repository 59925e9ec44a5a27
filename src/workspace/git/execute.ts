import { spawn } from "node:child_process";
import { delimiter, isAbsolute } from "node:path";
import { LIMITS } from "../../base/limits.js";

export type Env = Record<string, string | undefined>;

export interface Exit {
  /** Null if it was killed, as it is when it prints more than an artifact may hold. */
  code: number | null;
  stdout: Buffer;
  stderr: string;
}

/** Runs one of the system's own tools, such as git or cp. Rejects only if it cannot be started. */
export function execute(
  [program = "", ...args]: string[],
  { cwd, env, input, timeout }: { cwd: string; env: Env; input?: string | Buffer; timeout?: number },
): Promise<Exit> {
  // A relative entry would find a program that a model left in the worktree.
  const PATH = env.PATH?.split(delimiter).filter(isAbsolute).join(delimiter) || "/usr/bin:/bin";
  return new Promise((resolve, reject) => {
    // In a group of its own, so that an interrupt meant for Belay does not stop git with a ref locked.
    const child = spawn(program, args, { cwd, env: { ...env, PATH, LC_ALL: "C" }, detached: true, timeout });
    const chunks: Buffer[] = [];
    let bytes = 0;
    let stderr = "";
    child.once("error", reject);
    child.stdout?.on("data", (chunk: Buffer) => {
      bytes += chunk.length;
      if (bytes <= LIMITS.artifactBytes) chunks.push(chunk);
      else child.kill("SIGKILL");
    });
    child.stderr?.setEncoding("utf8").on("data", (text: string) => {
      stderr = (stderr + text).slice(-LIMITS.reasonCharacters);
    });
    child.stdin?.on("error", () => {}).end(input);
    child.once("close", (code) => {
      if (bytes <= LIMITS.artifactBytes) resolve({ code, stdout: Buffer.concat(chunks), stderr: stderr.trim() });
      else resolve({ code: null, stdout: Buffer.of(), stderr: `it printed over ${LIMITS.artifactBytes / 2 ** 20} MB` });
    });
  });
}

/** The fields of output in which each ends with NUL. */
export function fieldsOf(output: Buffer, encoding: BufferEncoding = "utf8"): string[] {
  return output.toString(encoding).split("\0").slice(0, -1);
}
