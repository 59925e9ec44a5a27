/** `belay forecast`, and a forecast in words. */
import { BelayError } from "../base/errors.js";
import { count, formatDuration, formatUsd, grouped, shellWord, someOf } from "../base/words.js";
import { type ForecastOptions, forecastRuns } from "../engine/forecast/forecast.js";
import { describeSetup } from "../engine/forecast/recommend.js";
import type { Forecast, Interval, LoopMeasure, Rate, StepMeasure } from "../engine/forecast/report.js";
import { forecastPlan } from "../engine/forecast/sample.js";
import { loadPlan } from "../engine/load/plans.js";
import { statusOf } from "../engine/look/status.js";
import type { Site } from "../engine/site.js";
import { openRun, type Run } from "../engine/store/run.js";
import { EXIT, indent, print, printJson, say, table } from "./output.js";
import { type DriveFlags, overridesOf, parseInputs, watch } from "./running.js";
import { describeCost } from "./summary.js";

interface ForecastFlags extends DriveFlags, Omit<ForecastOptions, "truth"> {
  truth?: string[];
  from?: string[];
  try?: string[];
  input?: string[];
  id?: string;
}

export async function forecast(site: Site, flags: ForecastFlags, file?: string): Promise<number> {
  if ((file === undefined) === (flags.from === undefined))
    throw new BelayError("BAD_INPUT", "Name either a plan's file to sample, or a run with --from.");
  const runs: Run[] = [];
  const isPaused = (): boolean => runs.some(({ state }) => state.status === "running");
  try {
    const made = await (file === undefined ? fromRuns(site, flags, runs) : fromPlan(site, flags, file, runs));
    if (flags.json) printJson(made);
    else print(describe(made, flags, file));
    return isPaused() ? EXIT.paused : made.recommendation.choice ? EXIT.done : EXIT.failed;
  } catch (error) {
    // A sample that paused before its first item gives no forecast, and is still only paused.
    if (!(error instanceof BelayError && error.code === "REFUSED" && isPaused())) throw error;
    if (flags.json) printJson(await statusOf(runs[0] as Run, false));
    say(error.message);
    return EXIT.paused;
  }
}

async function fromPlan(site: Site, flags: ForecastFlags, file: string, runs: Run[]): Promise<Forecast> {
  const loaded = await loadPlan(site, file);
  const { budget } = overridesOf(flags);
  const options = { ...flags, budget, truth: truthOf(flags.truth), inputs: parseInputs(loaded.plan, flags.input) };
  return forecastPlan(site, loaded, options, (run) => {
    runs.push(run);
    say(`Sample run ${run.id} has started.`);
    return watch(run, {});
  });
}

async function fromRuns(site: Site, flags: ForecastFlags, runs: Run[]): Promise<Forecast> {
  const idle = (["worker", "budget", "try", "input", "id"] as const).find((flag) => flags[flag] !== undefined);
  if (idle) throw new BelayError("BAD_INPUT", `--from starts no run, so --${idle} would do nothing. Leave it out.`);
  for (const id of flags.from ?? []) runs.push(await openRun(site, id));
  return forecastRuns(runs, { ...flags, truth: truthOf(flags.truth) });
}

function truthOf(given: string[] = []): ForecastOptions["truth"] {
  const named = given.map((text) => /^([\w.]+)=(?!=)(.*)$/s.exec(text)?.slice(1));
  if (given.length <= 1 && named[0] === undefined) return given[0];
  if (named.includes(undefined) || new Set(named.map((pair) => pair?.[0])).size < named.length)
    throw new BelayError("BAD_INPUT", "Give each --truth a loop of its own, as in --truth facts=facts.csv.");
  return Object.fromEntries(named as string[][]);
}

function describe(made: Forecast, flags: ForecastFlags, file: string | undefined): string {
  const { runs, scripted, target, graded, loops, steps, recommendation, notes, success, calls, tokens, usd, ms } = made;
  const whole = (value: number): string => grouped(Math.round(value));
  const prediction = [
    [graded ? "success" : "accepted", span(success, percent)],
    ["calls", span(calls, whole)],
    ["tokens", span(tokens, whole)],
    ["cost", usd ? span(usd, formatUsd) : "price unknown"],
    ["time", span(ms, formatDuration)],
  ];
  const setups = recommendation.setups.map((setup) => [
    describeSetup(setup),
    span(setup.success, percent),
    count(Math.round(setup.calls.estimate), "call"),
    setup.usd ? formatUsd(setup.usd.estimate) : "price unknown",
  ]);
  const sections = [
    `Forecast from ${runs.map(({ run }) => run).join(", ")}${scripted ? " (scripted answers, not a model's)" : ""}. Brackets hold 95% intervals.`,
    ...loops.map(describeLoop),
    ...steps.map(describeStep),
    `The whole run\n${indent(table(prediction))}`,
    setups.length > 1 && `Setups, the cheapest first\n${indent(table(setups))}`,
    `Target ${percent(target)}: ${recommendation.reason}`,
    notes.map((note) => `- ${note}`).join("\n"),
    nextSteps(made, flags, file).join("\n"),
  ];
  return sections.filter(Boolean).join("\n\n");
}

function describeLoop({ step, size, tolerate, failed, wrong, wrongItems, formula }: LoopMeasure): string {
  const rows = [["failed", share(failed)]];
  if (wrong?.of) rows.push(["wrong", share(wrong)]);
  if (wrongItems.length > 0) rows.push(["", someOf(wrongItems)]);
  if (formula) {
    const lead =
      formula.lead === null
        ? "too few to be sure that a vote helps"
        : `lead ${formula.lead} would do only if mistakes were independent`;
    rows.push(["first answers", `${percent(formula.accuracy)} right; ${lead}`]);
  }
  const tolerated = tolerate === 0 ? "none" : tolerate === size ? "all" : grouped(tolerate);
  return `Loop ${step}: ${grouped(failed.of)} of ${count(size, "item")} seen; ${tolerated} may fail\n${indent(table(rows))}`;
}

function describeStep({ step, refused, disagreed, escalated, failed, calls, tokens, usd, ms }: StepMeasure): string {
  const rows = Object.entries(refused).map(([gate, rate]) => [
    gate === "attempt" ? "no usable output" : `refused by ${gate}`,
    share(rate),
  ]);
  if (disagreed) rows.push(["disagreed", share(disagreed)]);
  if (escalated.count > 0) rows.push(["escalated", share(escalated)]);
  rows.push(["failed", share(failed)]);
  const cost = describeCost({ usd });
  return `Step ${step}: ${count(calls, "call")}, ${count(tokens, "token")}, ${cost}, ${formatDuration(ms)}\n${indent(table(rows))}`;
}

function nextSteps(
  { runs, loops }: Forecast,
  { input = [], worker }: ForecastFlags,
  file: string | undefined,
): string[] {
  const again = `belay forecast ${runs.map(({ run }) => `--from ${run}`).join(" ")}`;
  const paused = runs.find(({ status }) => status === "paused");
  if (paused)
    return [
      `Run ${paused.run} is paused: ${paused.reason}`,
      `Next: ${paused.next ?? `belay resume ${paused.run}`}`,
      `Then: ${again}`,
    ];
  const lines: string[] = [];
  const id = runs[0]?.run;
  const step = loops.find(({ wrong }) => !wrong?.of)?.step;
  if (step) {
    const truth = loops.length > 1 ? `${step}=truth.csv` : "truth.csv";
    lines.push(
      `To measure errors: belay export ${id} ${step} --out truth.csv`,
      `  correct that file, then: ${again} --truth ${truth}`,
    );
  }
  if (file !== undefined) {
    const same = [file, ...input.flatMap((pair) => ["--input", pair]), ...(worker ? ["--worker", worker] : [])];
    lines.push(`To run it all and keep these answers: belay run ${same.map(shellWord).join(" ")} --reuse ${id}`);
  }
  return lines;
}

function share(rate: Rate): string {
  return `${grouped(rate.count)} of ${grouped(rate.of)}, ${span(rate, percent)}`;
}

function span({ estimate, low, high }: Interval, format: (value: number) => string): string {
  return `${format(estimate)} (${format(low)} to ${format(high)})`;
}

/** Rounding must not make a chance look like a certainty. */
function percent(chance: number): string {
  if (chance > 0 && chance < 0.0001) return "<0.01%";
  if (chance < 1 && chance > 0.999) return ">99.9%";
  return `${Number((100 * chance).toFixed(chance < 0.01 ? 2 : 1))}%`;
}
