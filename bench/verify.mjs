// Times `belay verify` on chains of two sizes, each in a process of its own. docs/receipts.md has the figures.
import { execFileSync } from "node:child_process";
import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import { openEngine } from "../dist/index.js";

const [mode, place] = process.argv.slice(2);
if (mode === "--in") {
  const engine = await openEngine({ dir: place });
  const { valid } = await engine.verify("chain");
  const { userCPUTime, systemCPUTime, maxRSS } = process.resourceUsage();
  console.log(JSON.stringify({ valid, seconds: (userCPUTime + systemCPUTime) / 1e6, megabytes: maxRSS / 1024 }));
} else {
  console.log("| Steps | CPU time | For each step | Peak memory |\n| --- | --- | --- | --- |");
  for (const steps of [100_000, 1_000_000]) {
    const dir = mkdtempSync(join(tmpdir(), "belay-verify-"));
    const functions = { next: ({ n }) => String(n).padEnd(500, ".") };
    const engine = await openEngine({ dir, durability: "process", functions });
    await engine.run(
      { steps: { link: { repeat: steps, carry: 0, call: "next", with: { n: "index" } } } },
      { id: "chain" },
    );
    await engine.close();
    const { valid, seconds, megabytes } = JSON.parse(
      execFileSync(process.execPath, [fileURLToPath(import.meta.url), "--in", dir]),
    );
    rmSync(dir, { recursive: true });
    if (!valid) throw new Error("The receipt is not valid.");
    const cells = [
      steps.toLocaleString("en"),
      `${seconds.toFixed(1)} s`,
      `${((seconds * 1000) / steps).toFixed(3)} ms`,
      `${Math.round(megabytes)} MB`,
    ];
    console.log(`| ${cells.join(" | ")} |`);
  }
}
