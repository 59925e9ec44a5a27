// What every contender shares: its arguments, the step that it runs, and how it reports.
// Each is started as: node FILE <chain|fanout|crash|resume> <steps> <folder> <NORMAL|FULL> [variant]
import { writeSync } from "node:fs";

export const [mode, , dir, sync, variant] = process.argv.slice(2);
export const n = Number(process.argv[3]);
export const IN_FLIGHT = 256;

// Fixed pseudo-random text: artifacts of 500 bytes that differ, compress poorly and cost nearly nothing to make.
let seed = 1;
const bytes = Uint8Array.from({ length: 49_152 }, () => {
  seed = (seed * 48_271) % 2_147_483_647;
  return seed & 255;
});
const pool = Buffer.from(bytes).toString("base64");

const tenth = Math.ceil(n / 10);
const tenthsMs = [];
let executed = 0;
let began = 0;

/** The step. A `crash` run dies halfway, and a `resume` run reports on reaching the step at which that one died. */
export async function work(i) {
  if (mode === "resume" && i >= n / 2) report({ ms: performance.now(), repeated: executed });
  if ((mode === "crash" || mode === "resume") && i >= n / 2) process.kill(process.pid, "SIGKILL");
  if (++executed % tenth === 0) tenthsMs.push(performance.now() - began);
  const at = (i * 467) % 65_003;
  return { i, kind: "note", text: pool.slice(at, at + 466) };
}

/** Times `run`, which resolves to the number of steps that the engine says were done. Imports and set-up are over. */
export async function measure(run) {
  began = performance.now();
  const done = await run();
  const ms = performance.now() - began;
  if (done !== n || executed !== n) throw new Error(`Of ${n} steps, ${executed} ran and ${done} were reported.`);
  report({ ms, tenthsMs, rssMb: process.resourceUsage().maxRSS / 1024 });
  process.exit(0);
}

export function indices(length = n) {
  return Array.from({ length }, (_, i) => i);
}

/** For engines with no limit of their own on the work in flight. */
export async function fanOut(length, step) {
  const results = [];
  let next = 0;
  const lane = async () => {
    for (let i = next++; i < length; i = next++) results[i] = await step(i);
  };
  await Promise.all(indices(IN_FLIGHT).map(lane));
  return results;
}

function report(result) {
  writeSync(1, `RESULT ${JSON.stringify(result)}\n`);
}
