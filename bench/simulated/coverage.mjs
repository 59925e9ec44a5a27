// How often a forecast's intervals hold what a whole run then does. docs/forecast.md says what "covers" means.
import { parseArgs } from "node:util";
import { openEngine } from "../../dist/index.js";
import { isRight, planOf, settingOf, workersOf } from "./settings.mjs";
import { conclude, inScratchFolder } from "./simulation.mjs";

const { values } = parseArgs({ options: { quick: { type: "boolean" }, seed: { type: "string", default: "1000" } } });
const SETTINGS = values.quick ? 20 : 200;

async function withEngine(setting, luck, work) {
  return inScratchFolder(async (dir) => {
    const engine = await openEngine({ dir, durability: "process", workers: workersOf(setting, luck) });
    try {
      return await work(engine);
    } finally {
      await engine.close();
    }
  });
}

/** The chance of at most `allowed` events in `size`, at the rate of `seen` in `size`. */
function atMost(allowed, size, seen) {
  if (allowed >= size) return 1;
  if (seen === size) return 0;
  const rate = seen / size;
  let [logTerm, sum] = [size * Math.log1p(-rate), 0];
  for (let events = 0; events <= allowed; events++) {
    sum += Math.exp(logTerm);
    logTerm += Math.log(((size - events) / (events + 1)) * (rate / (1 - rate)));
  }
  return Math.min(1, sum);
}

/** Graded here, from the export, and not by the forecast's code. */
async function wholeRun(engine, setting) {
  const { size, tolerate, allowWrong } = setting;
  const { run, usage } = await engine.run(planOf(setting));
  let [accepted, wrong, previous] = [0, 0, 0];
  for await (const { source, status, output } of engine.export(run, "doubled")) {
    if (status !== "accepted") continue;
    accepted++;
    if (!isRight(setting, { item: Number(source), previous, output })) wrong++;
    previous = output;
  }
  const failed = size - accepted;
  return {
    wrong: wrong / accepted,
    failed: failed / size,
    success: atMost(tolerate, size, failed) * atMost(allowWrong, accepted, wrong),
    calls: usage.calls,
    usd: usage.usd,
    succeeded: failed <= tolerate && wrong <= allowWrong,
  };
}

const results = [];
for (let at = 0; at < SETTINGS; at++) {
  const setting = settingOf(Number(values.seed) + at);
  const { sample, seed, allowWrong } = setting;
  const truth = (answered) => isRight(setting, answered);
  const made = await withEngine(setting, "sample", (engine) =>
    engine.forecast(planOf(setting), { sample, seed, allowWrong, truth }),
  );
  const { success, calls, usd, loops, recommendation } = made;
  const forecast = { wrong: loops[0].wrong, failed: loops[0].failed, success, calls, usd };
  const observed = await withEngine(setting, "whole", (engine) => wholeRun(engine, setting));
  results.push({ setting, forecast, verdict: recommendation.verdict, observed });
}

/** The slack is for rounding, where an end is exactly 0 or 1 or the cost has no spread. */
const covers =
  (measure) =>
  ({ forecast, observed }) =>
    forecast[measure].low - 1e-9 <= observed[measure] && observed[measure] <= forecast[measure].high + 1e-9;
const outOf = (some, test) => `${some.filter(test).length} of ${some.length}`;
const median = (numbers) => numbers.toSorted((a, b) => a - b)[numbers.length >> 1];
const correlated = results.filter(
  ({ setting: { errors, errorRate } }) => errors === "favourite" || (errors === "uneven" && errorRate > 0),
);

const MEASURES = {
  wrong: "Error rate",
  failed: "Failure rate",
  success: "Chance of success",
  calls: "Calls",
  usd: "Cost",
};
const rows = Object.entries(MEASURES).map(([measure, name]) => {
  const relative = measure === "calls" || measure === "usd";
  const widths = results.map(
    ({
      forecast: {
        [measure]: { low, high, estimate },
      },
    }) => (high - low) / (relative ? estimate : 1),
  );
  const width = `${(100 * median(widths)).toFixed(0)}${relative ? "% of the estimate" : " points"}`;
  const figure = `${outOf(results, covers(measure))}; correlated ${outOf(correlated, covers(measure))}; median width ${width}`;
  return [`${name} covered`, figure, results.filter(covers(measure)).length >= 0.9 * SETTINGS];
});
rows.push([
  "All five at once",
  outOf(results, (result) => Object.keys(MEASURES).every((measure) => covers(measure)(result))),
]);
for (const [name, test] of [
  ["lower end at least 95%", ({ low }) => low >= 0.95],
  ["estimate at least 50%", ({ estimate }) => estimate >= 0.5],
  ["estimate under 50%", ({ estimate }) => estimate < 0.5],
  ["upper end at most 5%", ({ high }) => high <= 0.05],
]) {
  const some = results.filter(({ forecast }) => test(forecast.success));
  rows.push([`Runs that succeeded, ${name}`, outOf(some, ({ observed }) => observed.succeeded)]);
}
conclude("coverage", values.quick, rows, { results });
