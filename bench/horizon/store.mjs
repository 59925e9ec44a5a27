// Where results are kept: one file an arm, and the chart beside them.
import { existsSync, mkdirSync, readFileSync, writeFileSync } from "node:fs";
import { join, relative } from "node:path";
import { fileURLToPath } from "node:url";
import { ARMS } from "./arms.mjs";
import { chart } from "./chart.mjs";

/** Only the standard workers and seed write to results/, which is in git. */
export function folderFor(options, defaults) {
  const settings = Object.keys(defaults).map((key) => options[key]);
  const standard = !options.quick && Object.values(defaults).every((value, index) => value === settings[index]);
  const label = [...settings, ...(options.quick ? ["quick"] : [])].join("+").replace(/[^\w.+-]/g, "_");
  return fileURLToPath(new URL(standard ? "results" : `.data/${label}`, import.meta.url));
}

export function saveResult(folder, result) {
  mkdirSync(folder, { recursive: true });
  writeFileSync(join(folder, `${result.arm}.json`), `${JSON.stringify(result)}\n`);
}

/** By the arm's name. */
export function loadResults(folder) {
  const files = ARMS.map(({ name }) => [name, join(folder, `${name}.json`)]).filter(([, file]) => existsSync(file));
  return new Map(files.map(([name, file]) => [name, JSON.parse(readFileSync(file, "utf8"))]));
}

export function saveChart(folder, results) {
  const file = join(folder, "horizon.svg");
  writeFileSync(file, chart(results));
  return relative(process.cwd(), file);
}
