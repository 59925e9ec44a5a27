/** What a caller may set when starting or resuming a run, and the checks on it. */
import { BelayError } from "../../base/errors.js";
import { suggest } from "../../base/words.js";
import type { Budget } from "../../plan/plan.js";
import type { Site } from "../site.js";

export interface Overrides {
  /** The worker of steps that name none. */
  worker?: string;
  /** Totals for the whole run. Each replaces the plan's. */
  budget?: Budget;
}

export const MEASURES = ["usd", "hours", "tokens", "calls"];

export async function checkOverrides(site: Site, { worker, budget = {} }: Overrides): Promise<void> {
  for (const [measure, amount] of Object.entries(budget)) {
    if (!MEASURES.includes(measure))
      throw new BelayError("BAD_INPUT", `A budget has no "${measure}". ${suggest(measure, MEASURES)}`);
    if (!Number.isFinite(amount) || amount < 0) {
      throw new BelayError("BAD_INPUT", `The budget's ${measure} must be a number, 0 or more, as in ${measure}=20.`);
    }
  }
  const problem = worker === undefined ? undefined : (await site.workers.checker())(worker);
  if (problem) throw new BelayError("BAD_INPUT", `${problem.message} ${problem.fix}`);
}

export function checkCount(name: string, value: number | undefined): void {
  if (value === undefined || (Number.isSafeInteger(value) && value > 0)) return;
  throw new BelayError("BAD_INPUT", `The ${name} must be a whole number, 1 or more.`);
}
