/**
 * llama.cpp's threads wait for each other hundreds of times a token. One thread more than there are free cores makes
 * each of those waits last a time slice, so on a busy machine fewer threads are much faster.
 */
import { readFileSync } from "node:fs";
import { availableParallelism, cpus } from "node:os";

const WINDOW_MS = 500;

export interface Reading {
  atMs: number;
  /** Time that the machine's cores spent idle or on this process, which is the time that was ours to use. */
  oursMs: number;
}

export function coreGauge(physical: number, read: () => Reading = readClocks): { most: number; free(): number } {
  const most = Math.max(1, Math.min(physical, availableParallelism(), containerCores()));
  let last = read();
  let free = most;
  return {
    most,
    free() {
      const now = read();
      // Some sandboxes list no cores at all, and then nothing can be learnt.
      if (now.atMs - last.atMs < WINDOW_MS || Number.isNaN(now.oursMs)) return free;
      const cores = (now.oursMs - last.oursMs) / (now.atMs - last.atMs);
      last = now;
      // A core counts as free if other programs used less than a quarter of it.
      free = Math.max(1, Math.min(most, Math.floor(cores + 0.25)));
      return free;
    },
  };
}

let latest: Reading | undefined;

function readClocks(): Reading {
  const atMs = performance.now();
  // Listing the cores takes milliseconds on a large machine, which is too long to spend on every token.
  if (latest && atMs - latest.atMs < WINDOW_MS) return latest;
  const { user, system } = process.cpuUsage();
  const idleMs = cpus().reduce((sum, cpu) => sum + cpu.times.idle, 0) || Number.NaN;
  latest = { atMs, oursMs: idleMs + (user + system) / 1000 };
  return latest;
}

/** Node 20 reports the host's cores inside a container that has a quota. */
function containerCores(): number {
  try {
    const [quota, period] = readFileSync("/sys/fs/cgroup/cpu.max", "utf8").split(" ");
    return Math.ceil(Number(quota) / Number(period)) || Number.POSITIVE_INFINITY;
  } catch {
    return Number.POSITIVE_INFINITY;
  }
}
