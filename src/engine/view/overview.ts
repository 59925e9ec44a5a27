/** Runs at a glance. Nothing here reads a step's history, so a long run opens as fast as a short one. */
import { BelayError } from "../../base/errors.js";
import { asText, type JsonObject } from "../../base/json.js";
import { type Reading, readingOf } from "../../core/course.js";
import type { Spend, State } from "../../core/state.js";
import type { Budget } from "../../plan/plan.js";
import { type Cost, costOf, dearestFirst } from "../look/costs.js";
import { type RunStatus, statusOf } from "../look/status.js";
import type { Site } from "../site.js";
import { openRun, type Run, recentRuns } from "../store/run.js";
import { countsOf, drawGraph, type Graph, trailOf } from "./graph.js";
import { clip } from "./text.js";

const LISTED_COSTS = 100;
const INPUT_CHARACTERS = 2_000;

export interface RunSummary extends Omit<RunStatus, "result" | "steps" | "workers"> {
  spent: Cost;
  /** Of the top level. */
  steps: { settled: number; total: number };
  /** The items of its top-level loops that have begun. One with `until` does not know how many it will have. */
  items: { settled: number; failed: number; total: number };
  /** When anything last happened. */
  lastAt: number;
  /** The recipe that keeps it, as the command that shows how to go on. */
  keeper: string | null;
  owner: string;
}

export interface Overview extends RunSummary {
  graph: Graph;
  readings: Reading[];
  /** The dearest first. */
  costs: Record<"steps" | "workers", { rows: Cost[]; omitted: number }>;
  /** A budget under which it could go on, if it has run out. */
  suggested: Budget;
  hasResult: boolean;
  /** The path of the step where its failure began. */
  failedAt?: string;
}

export interface RunList {
  runs: RunSummary[];
  /** Runs that the journal cannot give. They must not hide the rest. */
  unreadable: { run: string; reason: string }[];
  more: boolean;
}

export async function viewRuns(site: Site, limit: number): Promise<RunList> {
  const ids = await recentRuns(site, limit + 1);
  const list: RunList = { runs: [], unreadable: [], more: ids.length > limit };
  for (const id of ids.slice(0, limit)) {
    try {
      list.runs.push(await summarise(await openRun(site, id)));
    } catch (error) {
      if (!(error instanceof BelayError)) throw error;
      list.unreadable.push({ run: id, reason: error.message });
    }
  }
  return list;
}

export async function viewOverview(run: Run): Promise<Overview> {
  const { state } = run;
  return {
    ...(await summarise(run)),
    graph: drawGraph(state),
    readings: [...state.course.readings, readingOf(state)],
    costs: { steps: dearest(state.steps), workers: dearest(state.workers) },
    suggested: Object.assign({}, ...Object.values(state.stalls).map(({ more }) => more)),
    failedAt: state.root.failure?.root,
    hasResult: state.result !== undefined && state.root.plan.result !== undefined,
  };
}

export async function viewInputs({ state, values }: Run): Promise<{ name: string; text: string }[]> {
  const inputs = state.root.inputs ? await values.load(state.root.inputs) : {};
  return Object.entries(inputs as JsonObject)
    .map(([name, value]) => ({ name, text: clip(asText(value), INPUT_CHARACTERS) }))
    .filter(({ text }) => text !== "" && text !== "[]");
}

async function summarise(run: Run): Promise<RunSummary> {
  const { state } = run;
  const { result, workers, steps, ...status } = await statusOf(run, false);
  return {
    ...status,
    spent: costOf([run.id, state.account.spent]),
    steps: { settled: steps.length - state.root.unsettled, total: steps.length },
    items: itemsOf(state),
    lastAt: state.now,
    keeper: state.settings.keeper ?? null,
    owner: state.settings.owner,
  };
}

function itemsOf(state: State): RunSummary["items"] {
  const sum = { settled: 0, failed: 0, total: 0 };
  for (const { id, loop } of state.root.plan.steps) {
    if (!loop || loop.until) continue;
    const node = state.root.slots.get(id)?.node;
    const trail = trailOf(state, id);
    const total = node ? (node.kind === "loop" ? node.count : 0) : (trail.items?.count ?? 0);
    if (total === 0) continue;
    const { settled, failed } = countsOf(trail);
    sum.settled += settled;
    sum.failed += failed;
    sum.total += total;
  }
  return sum;
}

function dearest(totals: Record<string, Spend>): Overview["costs"]["steps"] {
  const all = Object.entries(totals).map(costOf).sort(dearestFirst);
  return { rows: all.slice(0, LISTED_COSTS), omitted: Math.max(0, all.length - LISTED_COSTS) };
}
