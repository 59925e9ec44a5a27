import { own } from "../base/json.js";
import type { Budget } from "../plan/plan.js";
import type { Usage } from "./records.js";
import type { Account, Node, Spend, State } from "./state.js";
import { workedBy } from "./timers.js";

export const DEFAULT_BUDGET = { usd: 5, hours: 24 } as const;

/** What a run may use of models whose price is unknown, unless its budget names a number of tokens. */
export const UNPRICED_TOKENS = 5_000_000;

export function noSpend(): Spend {
  return { calls: 0, inputTokens: 0, outputTokens: 0, cachedTokens: 0, usd: 0, unpricedTokens: 0 };
}

export function openAccount(budget: Budget, sinceMs: number): Account {
  return { budget, spent: noSpend(), reserved: noSpend(), unconfirmed: noSpend(), sinceMs };
}

/** Adds one call to a total, or takes one away. */
export function book(spend: Spend, usage: Usage, sign: 1 | -1): void {
  spend.calls += sign;
  spend.inputTokens += sign * usage.inputTokens;
  spend.outputTokens += sign * usage.outputTokens;
  spend.cachedTokens += sign * usage.cachedTokens;
  if (usage.incomplete) spend.incomplete = true;
  if (usage.usd === null) spend.unpricedTokens += sign * (usage.inputTokens + usage.outputTokens);
  else spend.usd = spend.calls === 0 ? 0 : spend.usd + sign * usage.usd;
}

export type Charged = Pick<Spend, "usd" | "unpricedTokens">;

/** With the calls whose replies never came. */
export function chargedTo({ spent, unconfirmed }: Account): Charged {
  return { usd: spent.usd + unconfirmed.usd, unpricedTokens: spent.unpricedTokens + unconfirmed.unpricedTokens };
}

/** The accounts that pay for a node's calls, the run's last. */
export function accountsOf(state: State, node: Node): Account[] {
  const accounts: Account[] = [];
  for (let above = node.parent; above !== undefined; above = above.parent) {
    if (above.kind === "scope" && above.account) accounts.push(above.account);
  }
  accounts.push(state.account);
  return accounts;
}

/** A worker's own ceiling for a call, raised if the run has seen that worker cost more than it reckons. */
export function reservation(state: State, worker: string, ceiling: Usage): Usage {
  const usd = (own(state.overruns, worker) ?? 0) * (ceiling.inputTokens + ceiling.outputTokens);
  return ceiling.usd !== null && usd > ceiling.usd ? { ...ceiling, usd } : ceiling;
}

/** What a node may still spend once the calls in flight have cost nothing. */
export function usdLeft(state: State, node: Node): number {
  const left = ({ budget, spent, unconfirmed }: Account): number =>
    (budget.usd ?? Number.POSITIVE_INFINITY) - spent.usd - unconfirmed.usd;
  return Math.max(0, Math.min(...accountsOf(state, node).map(left)));
}

export interface Shortfall {
  /** It may fit once the calls in flight have reported what they really used. */
  temporary: boolean;
  /** The budget is that of a nested plan. */
  nested: boolean;
  measure: keyof Budget | "unpriced";
  limit: number;
  used: number;
  wanted: number;
}

/** Why a node may not start work that reserves `reserve`, if it may not. */
export function shortfall(state: State, node: Node, reserve: Usage | undefined, now: number): Shortfall | undefined {
  let temporary: Shortfall | undefined;
  for (const account of accountsOf(state, node)) {
    const nested = account !== state.account;
    const { hours } = account.budget;
    const worked = (workedBy(state, now) - account.sinceMs) / 3_600_000;
    if (hours !== undefined && worked >= hours) {
      return { temporary: false, nested, measure: "hours", limit: hours, used: worked, wanted: 0 };
    }
    if (reserve === undefined) continue;
    const call = noSpend();
    book(call, reserve, 1);
    for (const [measure, of] of MEASURES) {
      const limit = limitOf(account.budget, measure, nested);
      const wanted = of(call);
      if (limit === undefined || wanted === 0) continue;
      const used = of(account.spent) + of(account.unconfirmed);
      if (used + wanted > limit) return { temporary: false, nested, measure, limit, used, wanted };
      if (used + wanted + of(account.reserved) > limit)
        temporary = { temporary: true, nested, measure, limit, used, wanted };
    }
  }
  return temporary;
}

const MEASURES: [Shortfall["measure"], (spend: Spend) => number][] = [
  ["calls", (spend) => spend.calls],
  ["tokens", (spend) => spend.inputTokens + spend.outputTokens],
  ["usd", (spend) => spend.usd],
  ["unpriced", (spend) => spend.unpricedTokens],
];

function limitOf(budget: Budget, measure: Shortfall["measure"], nested: boolean): number | undefined {
  if (measure !== "unpriced") return budget[measure];
  return nested || budget.tokens !== undefined ? undefined : UNPRICED_TOKENS;
}
