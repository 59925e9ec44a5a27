// Measures a fleet against its targets, and prints Markdown tables. bench/README.md gives the method.
import { availableParallelism, cpus, loadavg } from "node:os";
import { parseArgs } from "node:util";
import { installPeers } from "../speed/install.mjs";
import { faster, figure, median, render, table } from "../speed/table.mjs";
import { HAS_TEMPORAL, withContenders } from "./contenders.mjs";

const CASES = { chain, fanout, scaling, sizing };
const { values } = parseArgs({
  options: { only: { type: "string" }, rounds: { type: "string", default: "3" }, quick: { type: "boolean" } },
});
const names = values.only?.split(",") ?? Object.keys(CASES);
const [n, rounds] = values.quick ? [100, 1] : [1000, Number(values.rounds)];
if (!names.every((name) => Object.hasOwn(CASES, name)) || !(rounds >= 1)) {
  console.error(`Usage: npm run bench:fleet -- [--quick] [--rounds N] [--only ${Object.keys(CASES)}]`);
  process.exit(2);
}
installPeers({ sqlite: false });

const load = loadavg()[0].toFixed(1);
const [rows, tables] = [[], []];
await withContenders(async (contenders) => {
  for (const name of names) await CASES[name](contenders);
});
console.log(`${[...(rows.length > 0 ? [render(rows)] : []), ...tables].join("\n\n")}\n`);
console.log(`${availableParallelism()} cores of ${cpus()[0]?.model}; load ${load} at the start.`);
if (!HAS_TEMPORAL) console.log("Temporal was left out: its `temporal` command is not on the PATH.");
if (values.quick) console.log("A quick run shows that the benchmark works. It is too small to judge the targets by.");

/** Each entrant's medians. Every other round goes backwards. */
async function race(entrants) {
  const field = Object.entries(entrants).map(([name, run]) => ({ name, run, results: [] }));
  for (let round = 1; round <= rounds; round++) {
    for (const { name, run, results } of round % 2 ? field : field.toReversed()) {
      results.push(await run());
      console.error(`round ${round}: ${name} ${results.at(-1).ms.toFixed(0)} ms`);
    }
  }
  const medians = (results) => Object.keys(results[0]).map((key) => [key, median(results.map((one) => one[key]))]);
  return Object.fromEntries(field.map(({ name, results }) => [name, Object.fromEntries(medians(results))]));
}

async function beside({ dbos, temporal }, mode, ours, say) {
  const peers = { DBOS: () => dbos({ mode, n }), ...(HAS_TEMPORAL && { Temporal: () => temporal({ mode, n }) }) };
  const found = await race({ ...ours, ...peers });
  for (const work of Object.keys(ours)) {
    const { ms, jobs } = found[work];
    for (const peer of Object.keys(peers)) {
      const [belay, against] = [`${say(ms)}, ${figure(jobs)} jobs`, `${peer}: ${say(found[peer].ms)}`];
      rows.push({ work, belay, against, ...faster(found[peer].ms / ms, 2) });
    }
  }
}

function chain(contenders) {
  const { belay } = contenders;
  const ours = {
    "Chain, each step to another worker": () => belay({ mode: "relay", n, workers: 2 }),
    "Chain, one worker": () => belay({ mode: "chain", n }),
  };
  return beside(contenders, "chain", ours, (ms) => `${figure(ms / n)} ms a step`);
}

function fanout(contenders) {
  const ours = { [`Fan-out of ${figure(n)}`]: () => contenders.belay({ mode: "fanout", n, concurrency: 256 }) };
  return beside(contenders, "fanout", ours, (ms) => `${figure(ms / 1000)} s`);
}

async function scaling({ belay }) {
  const job = { mode: "fanout", n: n * 0.96, concurrency: 8, stepMs: 100 };
  const { one, four } = await race({ one: () => belay(job), four: () => belay({ ...job, workers: 4 }) });
  const rate = ({ ms }) => `${figure((job.n / ms) * 1000)} steps a second`;
  const work = "Steps of 100 ms, four workers";
  rows.push({ work, belay: rate(four), against: `One: ${rate(one)}`, ...faster(one.ms / four.ms, 3.5) });
}

/** Workers that hold one instant step each, so that every step is a commit and they all want the run's lock. */
async function sizing({ belay }) {
  const sizes = [1, 4, 16];
  const job = { mode: "fanout", n: 2 * n, concurrency: 1 };
  const found = await race(Object.fromEntries(sizes.map((workers) => [workers, () => belay({ ...job, workers })])));
  const columns = {
    "Commits a second": ({ commits, ms }) => Math.round((commits / ms) * 1000),
    "Workers' CPU, ms a commit": ({ cpuMs, commits }) => cpuMs / commits,
    "CPU to replay a commit, ms": ({ replayMs, commits }) => replayMs / commits,
    "Bytes a commit, less its values": ({ commitBytes, commits }) => Math.round(commitBytes / commits),
    "Bytes on disk a step": ({ bytes }) => Math.round(bytes / job.n),
    Connections: ({ connections }) => connections,
    "MB a worker": ({ rssMb }) => Math.round(rssMb),
  };
  const rowOf = (workers) => [workers, ...Object.values(columns).map((column) => figure(column(found[workers])))];
  tables.push(table(["Workers on one run", ...Object.keys(columns)], sizes.map(rowOf)));
}
