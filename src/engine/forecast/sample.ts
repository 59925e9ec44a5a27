/** Taking a forecast's samples: ordinary runs, of fewer items. */
import { isObject, type Json, type JsonObject } from "../../base/json.js";
import { openWorkersOf } from "../load/cast.js";
import { type Loaded, loadEdited } from "../load/plans.js";
import type { Site } from "../site.js";
import { checkOverrides } from "../steer/options.js";
import { type StartOptions, startRun } from "../steer/start.js";
import type { Run } from "../store/run.js";
import { DEFAULT_SEED, type ForecastOptions, forecastRuns, prepare } from "./forecast.js";
import { mentions, outermostLoops } from "./outline.js";
import type { Forecast } from "./report.js";

export interface SampleOptions extends ForecastOptions, Pick<StartOptions, "id" | "inputs" | "worker" | "budget"> {
  /** Further workers. Each does the same items alone, in a run and with a budget of its own. */
  try?: string[];
}

const DEFAULT_SAMPLE = 50;

/** `work` drives a run until it ends or pauses. */
export async function forecastPlan(
  site: Site,
  loaded: Loaded,
  options: SampleOptions,
  work: (run: Run) => Promise<unknown>,
): Promise<Forecast> {
  const { sample = DEFAULT_SAMPLE, seed = DEFAULT_SEED, id, inputs, worker, budget } = options;
  await prepare(site.dir, loaded.plan, options);
  const rivals: [string, Loaded][] = [];
  for (const rival of new Set(options.try)) {
    await checkOverrides(site, { worker: rival });
    const edited = await givenTo(site, loaded, rival);
    await openWorkersOf(site, edited.plan, rival);
    rivals.push([rival, edited]);
  }
  // An item that knows its place, to look into another list perhaps, must keep it.
  const placed = outermostLoops(loaded.plan).some(({ step }) => step.loop?.each && mentions(step, "index"));
  const start: StartOptions = { inputs, budget, limit: sample, sample: placed ? {} : { seed } };
  const first = await startRun(site, loaded, { ...start, id, worker });
  const runs = [first];
  await work(first);
  for (const [rival, edited] of rivals) {
    if (runs.some(({ state }) => state.status === "running" || state.status === "cancelled")) break;
    const run = await startRun(site, edited, { ...start, id: `${first.id}-${runs.length + 1}`, worker: rival });
    runs.push(run);
    await work(run);
  }
  const forecast = await forecastRuns(runs, { ...options, sample: undefined });
  for (const [rival] of rivals.slice(runs.length - 1))
    forecast.notes.push(`${rival} was not tried, since a sample before it did not end.`);
  return forecast;
}

/** The plan with every question in its loops put to one worker, and no escalation. */
function givenTo(site: Site, { source }: Loaded, worker: string): Promise<Loaded> {
  const edit = (step: Json, looped: boolean): Json => {
    if (!isObject(step)) return step;
    const inLoop = looped || "each" in step || "repeat" in step;
    if (isObject(step.steps))
      return {
        ...step,
        steps: Object.fromEntries(Object.entries(step.steps).map(([id, inner]) => [id, edit(inner, inLoop)])),
      };
    if (!inLoop || !("ask" in step)) return step;
    const { escalate: _, ...rest } = step;
    const { workers: __, ...vote } = isObject(step.vote) ? step.vote : ({} as JsonObject);
    return { ...rest, worker, ...(isObject(step.vote) && { vote }) };
  };
  return loadEdited(site, { ...source, plan: edit(source.plan, false) as JsonObject });
}
