import { spawn } from "node:child_process";
import { mkdirSync, mkdtempSync, realpathSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { dirname, join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { fileURLToPath } from "node:url";
import { onTestFinished } from "vitest";

export const ROOT = fileURLToPath(new URL("../..", import.meta.url));
export const CLI = join(ROOT, "dist/cli.cjs");

/** A folder that lasts as long as the test. An object is written as JSON, which is also YAML. */
export function folder(files: Record<string, string | object> = {}) {
  const dir = realpathSync(mkdtempSync(join(tmpdir(), "belay-")));
  onTestFinished(() => rmSync(dir, { recursive: true, force: true, maxRetries: 3 }));
  write(dir, files);
  return dir;
}

export function write(dir: string, files: Record<string, string | object>) {
  for (const [name, content] of Object.entries(files)) {
    mkdirSync(dirname(join(dir, name)), { recursive: true });
    writeFileSync(join(dir, name), typeof content === "string" ? content : JSON.stringify(content));
  }
}

/** Starts the built command with none of this computer's keys or settings. */
export function start(dir: string, args: string[], env: Record<string, string | undefined> = {}) {
  const child = spawn(process.execPath, [CLI, ...args], {
    cwd: dir,
    env: { PATH: process.env.PATH, HOME: dir, ...env },
    stdio: ["ignore", "pipe", "pipe"],
  });
  onTestFinished(() => void child.kill("SIGKILL"));
  const seen = { stdout: "", stderr: "" };
  for (const stream of ["stdout", "stderr"] as const) {
    child[stream].setEncoding("utf8").on("data", (text) => {
      seen[stream] += text;
    });
  }
  const done = new Promise<number | null>((resolve) => child.on("close", resolve)).then((code) => ({
    code,
    ...seen,
    json: () => JSON.parse(seen.stdout),
  }));
  return { child, seen, done };
}

export function belay(dir: string, args: string[], env?: Record<string, string | undefined>) {
  return start(dir, args, env).done;
}

export async function until(condition: () => unknown, what = String(condition)) {
  for (const began = Date.now(); !(await condition()); await sleep(20)) {
    if (Date.now() - began > 60_000) throw new Error(`Gave up waiting for ${what}`);
  }
}
