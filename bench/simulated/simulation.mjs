// What both simulations share. No model takes part in either.
import { createHash } from "node:crypto";
import { mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { cpus, tmpdir } from "node:os";
import { join } from "node:path";

/** A number from 0 to 1 that depends only on `parts`, so that neither order of calls nor a kill changes an answer. */
export function chance(...parts) {
  return createHash("md5").update(parts.join(" ")).digest().readUIntBE(0, 6) / 2 ** 48;
}

/** `answer` gives `{ output }`, and may add `usage`. */
export function simulatedWorker(answer) {
  const usage = { inputTokens: 1, outputTokens: 1, cachedTokens: 0, usd: 0 };
  return {
    concurrency: 32,
    scripted: true,
    patienceMs: 60_000,
    timeoutMs: 600_000,
    ceiling: () => usage,
    ask: async (request) => ({ kind: "answer", usage, ...answer(request) }),
  };
}

export async function inScratchFolder(work) {
  const dir = mkdtempSync(join(tmpdir(), "belay-simulated-"));
  try {
    return await work(dir);
  } finally {
    rmSync(dir, { recursive: true, force: true });
  }
}

/** Prints each `[measure, figure, met]`, saves the raw results beside the script, and fails the process on a miss. */
export function conclude(name, quick, rows, results) {
  console.log("| Simulated | Result | Target |\n|---|---|---|");
  for (const [measure, figure, met] of rows)
    console.log(`| ${measure} | ${figure} | ${met === undefined ? "" : met ? "met" : "MISSED"} |`);
  const machine = { node: process.version, cores: cpus().length, cpu: cpus()[0]?.model };
  const file = new URL(`${name}${quick ? ".quick" : ""}.json`, import.meta.url);
  writeFileSync(file, `${JSON.stringify({ simulated: true, machine, ...results })}\n`);
  if (rows.some(([, , met]) => met === false)) process.exitCode = 1;
}
