/** Everything that a forecast takes from one run. */
import { count } from "../../base/words.js";
import { allSteps, stepsIn } from "../../core/graph.js";
import { isSequential } from "../../core/loops.js";
import { nameOf } from "../../core/paths.js";
import { SAMPLES_PER_LEAD } from "../../core/polls.js";
import type { Step } from "../../plan/plan.js";
import { type RunStatus, statusOf } from "../look/status.js";
import type { Run } from "../store/run.js";
import { FREE, plus } from "./cost.js";
import { type Item, itemId, readItems } from "./items.js";
import { askingLoops, askingSteps, type Named } from "./outline.js";
import type { Cost, StepMeasure, TruthReport } from "./report.js";
import { type Sizes, sizesOf } from "./sizes.js";
import { measureStep, msPerCall } from "./steps.js";
import type { LoadedTruth } from "./truth.js";

export interface LoopSample extends Named {
  /** In the whole run. */
  size: number;
  tolerate: number;
  /** How many times its cheapest item one can cost that uses all its tries. */
  stretch: number;
  items: Item[];
  truth: TruthReport | null;
}

export interface Observed {
  status: RunStatus;
  /** The worker of steps that name none. */
  worker: string;
  loops: LoopSample[];
  steps: StepMeasure[];
  /** Of the steps outside the loops. */
  fixed: Cost;
  msPerCall: number;
  /** Why the run does not speak for the whole plan, if it does not. */
  gap: string | undefined;
  notes: string[];
}

export async function observe(
  run: Run,
  truths: Map<string, LoadedTruth>,
  part?: { size: number; seed: number },
): Promise<Observed> {
  const { plan, failure } = run.state.root;
  const status = await statusOf(run, false);
  const sizes = await sizesOf(run);
  const worker = run.state.settings.worker;
  const seen: Observed = {
    status,
    worker,
    loops: [],
    steps: [],
    fixed: FREE,
    msPerCall: msPerCall(run),
    gap: undefined,
    notes: [],
  };
  const asking = askingSteps(plan);
  const loops = askingLoops(plan);
  const isIn = (loop: Named, name: string): boolean => `${name}.`.startsWith(`${loop.name}.`);
  for (const loop of loops) {
    const { name, step } = loop;
    const list = sizes.lists.get(name);
    const read = list && (await readItems(run, step, list, truths.get(name), part));
    if (!list || !read?.items.size) {
      if (status.status === "done") seen.notes.push(`${name} did no items in the sample, so it is left out.`);
      else seen.gap ??= `the sample did not get as far as ${name}`;
      continue;
    }
    for (const inner of asking.filter((other) => isIn(loop, other.name)))
      seen.steps.push(await measureStep(run, inner, read.items));
    const items = [...read.items.values()];
    const growth = sizes.growth.get(name) ?? 1;
    const endedEarly = step.loop?.until && status.status === "done" && !part && items.length < list.count;
    const size = endedEarly ? items.length : Math.round((list.total ?? list.count) * growth);
    seen.loops.push({
      name,
      step,
      size,
      tolerate: Math.min(size, step.loop?.tolerate ?? 0),
      stretch: stretchOf(step),
      items,
      truth: read.truth,
    });
    if (growth > 1)
      seen.notes.push(
        `The list of ${name} comes from a loop that was cut, so its size is scaled up from the sample's.`,
      );
    if (step.loop?.until)
      seen.notes.push(`${name} is taken to need ${count(size, "round")}, and its \`until\` to come true.`);
    if (size > items.length && (isSequential(step) || (list.total && run.state.settings.sample?.seed === undefined)))
      seen.notes.push(`The sample is the start of ${name}, not a random draw. Later items may be harder.`);
    if (items.some(({ cost }) => cost === undefined))
      seen.notes.push(`Answers of ${name} that were kept from another run say nothing of its cost.`);
  }
  await addSingles(
    run,
    seen,
    sizes,
    asking.filter((step) => !loops.some((loop) => isIn(loop, step.name))),
  );
  const root = failure?.root ?? "";
  const atAnItem = itemId(root) !== "" && loops.some((loop) => isIn(loop, nameOf(root)));
  if (status.status === "failed" && !atAnItem) seen.gap = `the sample failed at ${root}: ${failure?.reason}`;
  if (status.status !== "done" && status.status !== "failed")
    seen.notes.push(
      `Run ${run.id} is ${status.status}. Items that need many tries finish last, so these figures flatter it.`,
    );
  if (allSteps(plan).some(({ action }) => "computed" in action))
    seen.notes.push("The calls of plans that are computed in the run are not counted.");
  return seen;
}

async function addSingles(run: Run, seen: Observed, { growth }: Sizes, singles: Named[]): Promise<void> {
  for (const single of singles) {
    const measure = await measureStep(run, single, undefined);
    seen.steps.push(measure);
    seen.fixed = plus(seen.fixed, measure);
    if (measure.failed.of === 0) seen.notes.push(`${single.name} did not run in the sample, so its cost is left out.`);
    else if ((growth.get(single.name) ?? 1) > 1)
      seen.notes.push(`${single.name} will be given more than in the sample, and cost more.`);
  }
  if (singles.length > 0)
    seen.notes.push(
      `One execution gives no rate, so the chance of success leaves out ${singles.map(({ name }) => name).join(", ")}.`,
    );
}

function stretchOf(loop: Step): number {
  const asks = [...stepsIn(loop)].filter(({ action }) => action.verb === "ask");
  return Math.max(
    ...asks.map(({ vote, attempts, escalate }) => (vote ? SAMPLES_PER_LEAD : attempts) * (1 + escalate.length)),
  );
}
