// Runs the seeded simulator.
//   node bench/simulate.mjs [--seeds 100000] [--from 1]   many seeds, and what they reached
//   node bench/simulate.mjs --seed 17                     one seed, with its plan and its events
import { parseArgs } from "node:util";
import { stringify } from "yaml";
import { loadSimulator } from "../test/simulator/bundle.mjs";

const { values } = parseArgs({
  options: {
    seed: { type: "string" },
    seeds: { type: "string", default: "100000" },
    from: { type: "string", default: "1" },
  },
});
const { simulate, describeFailure, Coverage } = await loadSimulator();
const passed = await (values.seed === undefined ? survey(whole("from"), whole("seeds")) : replay(whole("seed")));
process.exitCode = passed ? 0 : 1;

function whole(option) {
  if (/^\d+$/.test(values[option])) return Number(values[option]);
  console.error(`--${option} takes a whole number.`);
  process.exit(2);
}

async function replay(seed) {
  const { failure, source, audit } = await simulate(seed);
  console.log(stringify(source.plan, { aliasDuplicateObjects: false }));
  for (const [file, text] of Object.entries(source.files)) console.log(`${file}: ${text}\n`);
  console.log(audit.trace().join("\n"));
  console.log(`\n${failure ? describeFailure(failure) : `Seed ${seed} passes, and the run is ${audit.state.status}.`}`);
  return !failure;
}

async function survey(from, seeds) {
  const coverage = new Coverage();
  const failures = [];
  const startedAt = performance.now();
  let events = 0;
  for (let done = 1; done <= seeds; done++) {
    const { failure, audit } = await simulate(from + done - 1, coverage);
    events += audit.events.length;
    if (failure) failures.push({ ...failure, events: audit.events.length });
    if (done % 10_000 === 0) console.error(`${done} seeds, ${failures.length} failed`);
  }
  const seconds = ((performance.now() - startedAt) / 1000).toFixed(1);
  for (const [name, count] of Object.entries(coverage.counts)) console.log(`${String(count).padStart(10)}  ${name}`);
  console.log(`\n${seeds} seeds from ${from}, ${events} events, ${failures.length} failed, ${seconds} s`);
  // The shortest failure of each kind is the easiest to read.
  failures.sort((a, b) => a.events - b.events);
  const kindOf = ({ check, message }) => check + message.split("\n")[0].replace(/\S*\d\S*/g, "");
  for (const kind of new Set(failures.map(kindOf))) {
    const alike = failures.filter((failure) => kindOf(failure) === kind);
    console.log(
      `\n${describeFailure(alike[0])}\nIt takes ${alike[0].events} events; ${alike.length} seeds fail alike.`,
    );
  }
  return failures.length === 0;
}
