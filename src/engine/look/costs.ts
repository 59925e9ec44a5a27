/** What the runs of a folder have spent. */
import { noSpend } from "../../core/budget.js";
import type { Spend } from "../../core/state.js";
import type { Site } from "../site.js";
import { openRun, recentRuns } from "../store/run.js";
import { type RunUsage, usageOf } from "./status.js";

/** `usd` is null if any price is unknown, and `pricedUsd` is then the least that it cost. */
export type Cost = RunUsage & { name: string; pricedUsd: number };

/** Each list has the dearest first. A step is named as `PLAN: STEP`, so that the runs of one plan add up. */
export interface Costs {
  total: Cost;
  /** The most that calls which never reported back can have cost. It is in no other figure. */
  unconfirmed: Cost;
  runs: (Cost & { scripted: boolean })[];
  steps: Cost[];
  workers: Cost[];
}

/** Of the latest `limit` runs. */
export async function costsOf(site: Site, limit = Number.MAX_SAFE_INTEGER - 1): Promise<Costs> {
  const [total, unconfirmed] = [noSpend(), noSpend()];
  const [steps, workers] = [new Map<string, Spend>(), new Map<string, Spend>()];
  const runs: Costs["runs"] = [];
  for (const id of await recentRuns(site, limit)) {
    const { state } = await openRun(site, id);
    add(total, state.account.spent);
    add(unconfirmed, state.account.unconfirmed);
    runs.push({ ...costOf([id, state.account.spent]), scripted: state.scripted ?? false });
    for (const [name, spend] of Object.entries(state.steps)) addTo(steps, `${state.root.plan.name}: ${name}`, spend);
    for (const [name, spend] of Object.entries(state.workers)) addTo(workers, name, spend);
  }
  return {
    total: costOf(["total", total]),
    unconfirmed: costOf(["unconfirmed", unconfirmed]),
    runs: runs.sort(dearestFirst),
    steps: [...steps].map(costOf).sort(dearestFirst),
    workers: [...workers].map(costOf).sort(dearestFirst),
  };
}

function addTo(totals: Map<string, Spend>, name: string, spend: Spend): void {
  totals.set(name, add(totals.get(name) ?? noSpend(), spend));
}

function add(total: Spend, { incomplete, ...counts }: Spend): Spend {
  for (const key of Object.keys(counts) as (keyof typeof counts)[]) total[key] += counts[key];
  if (incomplete) total.incomplete = true;
  return total;
}

export function costOf([name, spend]: [string, Spend]): Cost {
  return { name, ...usageOf(spend), pricedUsd: Number(spend.usd.toFixed(10)) };
}

export function dearestFirst(a: Cost, b: Cost): number {
  return b.pricedUsd - a.pricedUsd || b.inputTokens + b.outputTokens - (a.inputTokens + a.outputTokens);
}
