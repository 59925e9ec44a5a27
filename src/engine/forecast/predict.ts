/** From the results of a sample's items to the whole run. */
import type { ItemResult } from "./items.js";
import type { LoopSample } from "./observe.js";
import type { Cost, Interval, Prediction } from "./report.js";
import { chanceOf, type Risk, totalOf } from "./statistics.js";

/** How a sample went, or would have gone under other settings. */
export interface Trial {
  loops: (Pick<LoopSample, "size" | "tolerate" | "stretch"> & { items: ItemResult[] })[];
  fixed: Cost;
  msPerCall: number;
}

export function countsOf(items: ItemResult[]): Record<"failed" | "accepted" | "graded" | "wrong", number> {
  const having = (test: (item: ItemResult) => boolean): number => items.filter(test).length;
  return {
    failed: having(({ status }) => status === "failed"),
    accepted: having(({ status }) => status === "accepted"),
    graded: having(({ right }) => right !== undefined),
    wrong: having(({ right }) => right === false),
  };
}

export function risksOf({ loops }: Trial, allowWrong: number): Risk[] {
  return loops.flatMap(({ items, size, tolerate }): Risk[] => {
    const { failed, accepted, graded, wrong } = countsOf(items);
    const failing: Risk = { count: failed, of: items.length, size, allowed: tolerate };
    if (graded === 0) return [failing];
    // Where either spoils the run they are one risk, whose interval is narrower than those of two.
    if (tolerate === 0 && allowWrong === 0 && graded === accepted) return [{ ...failing, count: failed + wrong }];
    return [
      failing,
      { count: wrong, of: graded, size: Math.ceil((size * accepted) / items.length), allowed: allowWrong },
    ];
  });
}

export function predict(trial: Trial, allowWrong: number): Prediction {
  const { loops, fixed, msPerCall } = trial;
  const total = (measure: keyof Cost): Interval => {
    const once = fixed[measure] ?? 0;
    const sum = { estimate: once, low: once, high: once };
    for (const { items, size, stretch } of loops) {
      const part = totalOf(
        items.flatMap(({ cost }) => cost?.[measure] ?? []),
        size,
        stretch,
      );
      for (const end of ["estimate", "low", "high"] as const) sum[end] += part[end];
    }
    return sum;
  };
  const priced = ({ items }: Trial["loops"][number]): boolean =>
    items.some(({ cost }) => cost) && items.every(({ cost }) => cost?.usd !== null);
  const calls = total("calls");
  return {
    success: chanceOf(risksOf(trial, allowWrong)),
    calls,
    tokens: total("tokens"),
    usd: fixed.usd !== null && loops.every(priced) ? total("usd") : null,
    ms: { estimate: calls.estimate * msPerCall, low: calls.low * msPerCall, high: calls.high * msPerCall },
  };
}
