// Measures how far a model gets with and without Belay's mechanisms. docs/horizon.md gives the method.
import { existsSync } from "node:fs";
import { availableParallelism, cpus } from "node:os";
import { parseArgs } from "node:util";
import { ARMS } from "./arms.mjs";
import { measure } from "./measure.mjs";
import { report } from "./report.mjs";
import { folderFor, loadResults, saveChart, saveResult } from "./store.mjs";

const USAGE = `Usage: npm run bench:horizon -- [--arm NAME[,NAME]] [--quick] [--size N] [--report]
         [--worker W] [--strong W] [--usd N] [--seed TEXT]
Arms: ${ARMS.map(({ name }) => name).join(", ")}`;
const DEFAULTS = { worker: "local/small", strong: "local/large", seed: "test" };
const LIBRARY = new URL("../../dist/index.js", import.meta.url);

const options = readArguments();
const folder = folderFor(options, DEFAULTS);
if (!options.report) await runArms().catch((error) => stop(error.message, 1));
const results = loadResults(folder);
console.log(report(results));
if (results.size > 0) console.error(`\nChart: ${saveChart(folder, results)}`);

async function runArms() {
  if (!existsSync(LIBRARY)) stop("Belay is not built. Run: npm run build");
  const engine = await (await import(LIBRARY)).openEngine({ durability: "process" });
  const interrupt = new AbortController();
  // Not `once`: the local runtime ends the process on a signal that it finds no other listener for.
  process.on("SIGINT", () => interrupt.abort());
  const machine = `${availableParallelism()} cores of ${cpus()[0]?.model}, Node ${process.versions.node}`;
  const onEvent = ({ type, message, reason, progress }) => {
    if (type !== "step" && !progress) console.error(message ?? reason);
  };
  try {
    for (const arm of options.arms) {
      const size = options.size ?? (options.quick ? (arm.quick ?? Math.ceil(arm.size / 20)) : arm.size);
      console.error(`${arm.name}: size ${size}`);
      const budget = { usd: options.usd, hours: 24 };
      for await (const result of measure(engine, arm, {
        ...options,
        size,
        budget,
        onEvent,
        signal: interrupt.signal,
      })) {
        saveResult(folder, { ...result, machine });
        const marks = result.marks.join("");
        const count = (mark) => marks.split(mark).length - 1;
        console.error(
          `  ${count(".")} right, ${count("x")} wrong, ${count("-")} refused, ${Math.round(result.ms / 1000)} s`,
        );
      }
    }
  } finally {
    await engine.close();
  }
}

function readArguments() {
  const text = { type: "string" };
  const flag = { type: "boolean" };
  try {
    const { values } = parseArgs({
      options: {
        arm: { ...text, multiple: true },
        size: text,
        usd: text,
        worker: text,
        strong: text,
        seed: text,
        quick: flag,
        report: flag,
      },
    });
    const arms = values.arm?.flatMap((list) => list.split(",")).map(armNamed);
    const [size, usd] = [values.size && Number(values.size), Number(values.usd ?? 5)];
    if (size !== undefined && !(Number.isInteger(size) && size > 0))
      throw new Error("--size takes a whole number, 1 or more.");
    if (!(usd >= 0)) throw new Error("--usd takes a number, 0 or more.");
    return { ...DEFAULTS, ...values, size, usd, arms: arms ?? ARMS.filter((arm) => !values.quick || arm.quick) };
  } catch (error) {
    return stop(`${error.message}\n${USAGE}`);
  }
}

function armNamed(name) {
  const arm = ARMS.find((one) => one.name === name);
  if (!arm) throw new Error(`There is no arm "${name}".`);
  return arm;
}

function stop(message, code = 2) {
  console.error(message);
  process.exit(code);
}
