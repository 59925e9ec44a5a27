// Times every command, MCP tool and library call on a small and a large project, with a scripted model.
// It fails if one is neither timed nor given to another benchmark. With --cpu it gives the processor's time where it can.
//   node bench/interfaces.mjs [--cpu] [--only small|large] [--keep FOLDER]
import { cpSync, mkdirSync } from "node:fs";
import { join } from "node:path";
import { parseArgs } from "node:util";
import { listCommands, timeCommands } from "./interfaces/commands.mjs";
import { listMethods, timeMethods } from "./interfaces/library.mjs";
import { makeProject, SIZES } from "./interfaces/project.mjs";
import { timeTools } from "./interfaces/tools.mjs";
import { inFreshFolder } from "./speed/processes.mjs";
import { figure, median, table } from "./speed/table.mjs";

const ELSEWHERE = [[/^(belay mission |tool mission_)/, "bench/missions.mjs"]];

const { values } = parseArgs({
  options: { cpu: { type: "boolean" }, only: { type: "string" }, keep: { type: "string" } },
});
const sizes = values.only ? [values.only] : Object.keys(SIZES);
const rows = new Map();
const [offered, timed] = [new Set(), new Set()];

for (const name of sizes) {
  await inFreshFolder(async (root) => {
    const [dir, home] = [join(root, "project"), join(root, "home")];
    mkdirSync(home);
    const env = { PATH: process.env.PATH, HOME: home };
    const noting =
      (kind) =>
      (call, { ms, cpuMs }, remark) => {
        const label = [`\`${kind}${call}\``, remark].filter(Boolean).join(" ");
        rows.set(label, { ...rows.get(label), [name]: Math.round((values.cpu && cpuMs) || ms) });
        timed.add(kind + call);
      };
    const place = { dir, env, size: SIZES[name] };
    const started = (took) => noting("belay ")("mcp", took);
    await makeProject(dir, env, SIZES[name]);
    try {
      await timeCommands({ ...place, note: noting("belay ") });
      for (const tool of await timeTools({ ...place, started, note: noting("tool ") })) offered.add(`tool ${tool}`);
      await timeMethods({ ...place, note: noting("engine.") });
    } finally {
      if (values.keep) cpSync(root, join(values.keep, name), { recursive: true });
    }
    if (name === sizes[0]) for (const command of await listCommands(dir)) offered.add(`belay ${command}`);
  });
}
for (const method of listMethods()) offered.add(`engine.${method}`);

const cells = [...rows].map(([label, took]) => [label, ...sizes.map((name) => figure(took[name]))]);
console.log(table(["Call", ...sizes.map((name) => `${name}, ms`)], cells));
const summary = Object.entries({ Commands: "`belay ", "MCP tools": "`tool ", Library: "`engine." }).map(
  ([title, kind]) => {
    const own = [...rows].filter(([label]) => label.startsWith(kind));
    const figures = sizes.flatMap((name) => {
      const [slowest, took] = own.reduce((a, b) => (b[1][name] > a[1][name] ? b : a));
      return [figure(Math.round(median(own.map(([, ms]) => ms[name])))), `${figure(took[name])}, ${slowest}`];
    });
    return [title, own.length, ...figures];
  },
);
console.log(
  `\n${table(["Interface", "Cases", ...sizes.flatMap((name) => [`Median, ${name}`, `Slowest, ${name}`])], summary)}`,
);
const untimed = [...offered].filter((call) => !timed.has(call));
for (const [calls, file] of ELSEWHERE)
  console.log(`\nIn ${file}: ${untimed.filter((call) => calls.test(call)).join(", ")}`);
const missing = untimed.filter((call) => !ELSEWHERE.some(([calls]) => calls.test(call)));
if (missing.length > 0) {
  console.log(`\nMISSING: ${missing.join(", ")}`);
  process.exitCode = 1;
}
