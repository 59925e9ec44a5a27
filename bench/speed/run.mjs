// Measures Belay against its speed targets, and prints a Markdown table. bench/README.md gives the method.
import { existsSync } from "node:fs";
import { availableParallelism, cpus, loadavg, type } from "node:os";
import { parseArgs } from "node:util";
import { check, commands, fairness } from "./command-cases.mjs";
import { installPeers } from "./install.mjs";
import { chain, fanout, restart, scale, synced } from "./library-cases.mjs";
import { CLI, runNode } from "./processes.mjs";
import { render } from "./table.mjs";

const CASES = { chain, fanout, synced, scale, restart, commands, fairness, check };
const FULL = { steps: 10_000, huge: 1_000_000, shared: 8000, rounds: 5, samples: 31 };
const QUICK = { steps: 1000, huge: 20_000, shared: 800, rounds: 1, samples: 5 };

const { names, quick } = readArguments();
if (!existsSync(CLI)) stop("Belay is not built. Run: npm run build");
installPeers();

const load = loadavg()[0].toFixed(1);
const rows = [];
for (const name of names) {
  console.error(name);
  try {
    rows.push(...(await CASES[name](quick ? QUICK : FULL)));
  } catch (error) {
    console.error(error);
    rows.push({ work: name, belay: "could not be measured", met: false });
    process.exitCode = 1;
  }
}

const node = runNode(["--version"]).stdout.trim();
console.log(`${render(rows)}\n`);
console.log(
  `Node ${node}, ${type()}, ${availableParallelism()} cores of ${cpus()[0]?.model}; load ${load} at the start.`,
);
if (quick) console.log("A quick run shows that the benchmark works. Its sizes are too small to judge the targets by.");

function readArguments() {
  const usage = `Usage: npm run bench -- [--quick] [--only CASE[,CASE]]\nCases: ${Object.keys(CASES).join(", ")}`;
  try {
    const { values } = parseArgs({ options: { only: { type: "string", multiple: true }, quick: { type: "boolean" } } });
    const chosen = values.only?.flatMap((list) => list.split(",")) ?? Object.keys(CASES);
    const unknown = chosen.find((name) => !Object.hasOwn(CASES, name));
    if (unknown !== undefined) throw new Error(`There is no case "${unknown}".`);
    return { names: chosen, quick: values.quick };
  } catch (error) {
    return stop(`${error.message}\n${usage}`);
  }
}

function stop(message) {
  console.error(message);
  process.exit(2);
}
