// Runs the built command in a folder of its own, under a cap on memory and time.
import { spawn } from "node:child_process";
import { once } from "node:events";
import { mkdirSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { CLI } from "../speed/processes.mjs";

export const CAP = { heapMb: 2048, seconds: 120 };

/** Text and bytes are written as they are, a function is given the path, and anything else becomes JSON. */
export function write(dir, files) {
  for (const [name, content] of Object.entries(files)) {
    const path = join(dir, name);
    mkdirSync(dirname(path), { recursive: true });
    if (typeof content === "function") content(path);
    else
      writeFileSync(path, typeof content === "string" || Buffer.isBuffer(content) ? content : JSON.stringify(content));
  }
}

/** `ms` is by the clock, `cpuMs` the processor's time and `mb` the peak of memory. A crash leaves out the last two. */
export async function belay(dir, args, env = {}) {
  const flags = [`--max-old-space-size=${CAP.heapMb}`, "--require", join(import.meta.dirname, "usage.cjs")];
  const began = performance.now();
  const child = spawn(process.execPath, [...flags, CLI, ...args], {
    cwd: dir,
    env: { PATH: process.env.PATH, HOME: dir, ...env },
    stdio: ["ignore", "pipe", "pipe", "pipe"],
    timeout: CAP.seconds * 1000,
    killSignal: "SIGKILL",
  });
  const chunks = child.stdio.map(() => []);
  for (const at of [1, 2, 3]) child.stdio[at].on("data", (chunk) => chunks[at].push(chunk));
  const [code, signal] = await once(child, "close");
  const ms = performance.now() - began;
  const [, stdout, stderr, usage] = chunks.map((parts) => Buffer.concat(parts).toString());
  const { userCPUTime, systemCPUTime, maxRSS } = JSON.parse(usage || "{}");
  return { code: code ?? signal, stdout, stderr, ms, cpuMs: (userCPUTime + systemCPUTime) / 1000, mb: maxRSS / 1024 };
}

export const times = (n, make) => Array.from({ length: n }, (_, i) => make(i));
