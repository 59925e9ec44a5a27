/** A forecast from runs that exist. It reads the journal, and calls no worker. */
import { BelayError } from "../../base/errors.js";
import { count, formatUsd, someOf } from "../../base/words.js";
import { DEFAULT_BUDGET } from "../../core/budget.js";
import type { Plan } from "../../plan/plan.js";
import { checkCount } from "../steer/options.js";
import type { Run } from "../store/run.js";
import { type LoopSample, type Observed, observe } from "./observe.js";
import { askingLoops } from "./outline.js";
import { countsOf, predict } from "./predict.js";
import { recommend } from "./recommend.js";
import { firstTries } from "./replay.js";
import type { Forecast, LoopMeasure, Prediction } from "./report.js";
import { formulaLead, rateOf } from "./statistics.js";
import { type LoadedTruth, loadTruths, type Truth } from "./truth.js";

export interface ForecastOptions {
  /** How many items of each outermost loop to go by. */
  sample?: number;
  /** Decides which items those are. */
  seed?: number;
  /** The chance of success to reach; by default 0.95. */
  target?: number;
  /** For the only loop that asks a model, or by loop. */
  truth?: Truth | Record<string, Truth>;
  /** How many wrong answers of a loop a successful run may have; by default none. */
  allowWrong?: number;
}

export const DEFAULT_SEED = 1;

/** Finds what is wrong with a request before anything is spent on it. */
export function prepare(dir: string, plan: Plan, options: ForecastOptions): Promise<Map<string, LoadedTruth>> {
  const { sample, seed = DEFAULT_SEED, target, truth, allowWrong = 0 } = options;
  checkCount("sample", sample);
  checkCount("seed", seed);
  if (target !== undefined && !(target > 0 && target < 1))
    throw new BelayError("BAD_INPUT", "The target is a chance between 0 and 1, such as 0.95.");
  if (!Number.isSafeInteger(allowWrong) || allowWrong < 0)
    throw new BelayError("BAD_INPUT", "The number of wrong answers to allow must be a whole number, 0 or more.");
  if (askingLoops(plan).length === 0)
    throw new BelayError(
      "BAD_INPUT",
      "There is nothing to sample: no `each` or `repeat` of this plan asks a model. `belay run --dry-run` lists its calls.",
    );
  return loadTruths(dir, plan, truth);
}

/** The first run is the one to predict from. The others offer further workers to choose among. */
export async function forecastRuns(runs: Run[], options: ForecastOptions): Promise<Forecast> {
  const { sample, seed = DEFAULT_SEED, target = 0.95, allowWrong = 0 } = options;
  const [run] = runs;
  if (run === undefined) throw new BelayError("BAD_INPUT", "Name a run to forecast from.");
  const { plan } = run.state.root;
  const truths = await prepare(run.site.dir, plan, options);
  const loopsOf = (other: Run): string =>
    askingLoops(other.state.root.plan)
      .map(({ name }) => name)
      .join(", ");
  const samples: Observed[] = [];
  for (const other of runs) {
    if (loopsOf(other) !== loopsOf(run))
      throw new BelayError("BAD_INPUT", `Runs ${run.id} and ${other.id} have different loops. Name runs of one plan.`);
    samples.push(await observe(other, truths, sample === undefined ? undefined : { size: sample, seed }));
  }
  const [seen] = samples as [Observed];
  if (seen.loops.length === 0) {
    const { reason, next } = seen.status;
    const advice = next ? ` Go on with \`${next}\`, then \`belay forecast --from ${run.id}\`.` : "";
    throw new BelayError(
      "REFUSED",
      `Run ${run.id} has finished no item to forecast from${reason ? ` (${reason})` : ""}.${advice}`,
    );
  }
  const prediction = predict(seen, allowWrong);
  if (seen.gap) prediction.success.low = 0;
  const loops = seen.loops.map((loop) => measureLoop(loop, target));
  return {
    runs: samples.map(({ status: { run, status, reason, next, usage } }) => ({ run, status, reason, next, usage })),
    scripted: samples.some(({ status }) => status.scripted),
    target,
    graded: loops.some(({ wrong }) => wrong?.of),
    ...prediction,
    steps: seen.steps,
    loops,
    recommendation: recommend(samples, target, allowWrong),
    notes: [
      ...samples.flatMap(({ gap, status }) => (gap ? `Run ${status.run} covers only part of the plan: ${gap}.` : [])),
      ...seen.loops.flatMap(truthNotes),
      ...seen.notes,
      ...budgetNotes(plan, prediction),
    ],
  };
}

function measureLoop(loop: LoopSample, target: number): LoopMeasure {
  const { name, size, tolerate, items, truth } = loop;
  const { failed, graded, wrong } = countsOf(items);
  // Only each item's first answer counts, since hard items draw more samples than easy ones.
  const firsts = countsOf(
    items.flatMap((item) => firstTries(loop, item).find(({ status }) => status === "accepted") ?? []),
  );
  const accuracy = 1 - firsts.wrong / firsts.graded;
  const cautious = 1 - rateOf(firsts.wrong, firsts.graded).high;
  return {
    step: name,
    size,
    tolerate,
    failed: rateOf(failed, items.length),
    wrong: truth && rateOf(wrong, graded),
    wrongItems: items.filter(({ right }) => right === false).map(({ source }) => source),
    truth,
    formula: firsts.graded > 0 ? { accuracy, lead: formulaLead(cautious, size, target) } : null,
  };
}

function truthNotes(loop: LoopSample): string[] {
  const { name, step, size, items, truth } = loop;
  if (truth === null)
    return [
      `No truth was given for ${name}. Agreement is not correctness: a model can repeat a mistake, and pass its own checks. Here success means only that its items are accepted.`,
    ];
  const { accepted, graded } = countsOf(items);
  const { unmatched, ignored } = truth;
  const outside = size > items.length ? ` They may be for the ${count(size - items.length, "item")} outside it.` : "";
  const unanimous = items.filter(
    (item) => item.right === false && item.tries.length > 1 && item.tries.every(({ right }) => right === false),
  );
  return [
    graded < accepted &&
      `The truth grades ${graded} of the ${count(accepted, "accepted item")} of ${name}, whose sources look like ${someOf(items.slice(0, 2).map(({ source }) => source))}.`,
    graded === 0 &&
      `No item of ${name} was graded, so success means only that they are accepted. Agreement is not correctness.`,
    truth.graded !== "each" &&
      `${name} is a chain, so its rows count only up to the first wrong or failed step. An expression as the truth grades every step.`,
    unmatched.length > 0 &&
      `${count(unmatched.length, "row")} of the truth matched no item of the sample (${someOf(unmatched)}).${outside}`,
    ignored.length > 0 && `No output of ${name} has the truth's ${someOf(ignored)}, which was not compared.`,
    step.vote &&
      unanimous.length > 0 &&
      `On ${count(unanimous.length, "item")} of ${name} every sample was wrong. If that answer is the model's favourite, no lead will mend it.`,
  ].filter((note) => typeof note === "string");
}

function budgetNotes({ budget }: Plan, { calls, tokens, usd, ms }: Prediction): string[] {
  const limits = { ...DEFAULT_BUDGET, ...budget };
  const needs = { usd: usd?.high ?? 0, hours: ms.high / 3_600_000, calls: calls.high, tokens: tokens.high };
  return (["usd", "hours", "calls", "tokens"] as const).flatMap((measure) => {
    const limit = limits[measure] ?? Number.POSITIVE_INFINITY;
    if (needs[measure] <= limit) return [];
    const amount = measure === "usd" ? formatUsd(limit) : count(limit, measure.slice(0, -1));
    return `The whole run may pause at its budget of ${amount}. Give it --budget ${measure}=${Math.ceil(needs[measure])}.`;
  });
}
