/** Intervals from a sample of items. The item is the unit throughout: the samples of one item may share a mistake. */
import jStat from "jstat";
import type { Interval, Rate } from "./report.js";

const ALPHA = 0.05;

/** How many quantiles of a rate's posterior a chance is averaged over. */
const GRID = 200;

/** Clopper and Pearson's exact interval, which stays honest when nothing has been seen to go wrong. */
export function rateOf(count: number, of: number, alpha = ALPHA): Rate {
  return {
    count,
    of,
    estimate: of === 0 ? 0 : count / of,
    low: count === 0 ? 0 : jStat.beta.inv(alpha / 2, count, of - count + 1),
    high: count === of ? 1 : jStat.beta.inv(1 - alpha / 2, count + 1, of - count),
  };
}

/** Something that went wrong `count` times `of` so many, and may do so `allowed` times in `size`. */
export interface Risk {
  count: number;
  of: number;
  size: number;
  allowed: number;
}

function withinBounds({ size, allowed }: Risk, rate: number): number {
  if (rate <= 0 || allowed >= size) return 1;
  if (rate >= 1) return 0;
  return allowed === 0 ? Math.exp(size * Math.log1p(-rate)) : jStat.ibeta(1 - rate, size - allowed, allowed + 1);
}

/** The chance that every risk stays within bounds. The risks share the 5% that the interval may miss. */
export function boundsOf(risks: Risk[]): Omit<Interval, "estimate"> {
  const real = risks.filter(({ size, allowed }) => allowed < size);
  const bounds = { low: 1, high: 1 };
  for (const risk of real) {
    const { low, high } = rateOf(risk.count, risk.of, ALPHA / real.length);
    bounds.low *= withinBounds(risk, high);
    bounds.high *= withinBounds(risk, low);
  }
  return bounds;
}

/** The estimate averages over Jeffreys' posterior, since the observed rate would make a clean sample a certainty. */
export function chanceOf(risks: Risk[]): Interval {
  let estimate = 1;
  for (const risk of risks) {
    const rateAt = (at: number): number =>
      jStat.beta.inv((at + 0.5) / GRID, risk.count + 0.5, risk.of - risk.count + 0.5);
    estimate *= jStat.mean(Array.from({ length: GRID }, (_, at) => withinBounds(risk, rateAt(at))));
  }
  const { low, high } = boundsOf(risks);
  return { estimate: Math.min(high, Math.max(low, estimate)), low, high };
}

/**
 * A prediction interval for the sum of `size` items like `values`. A sample can miss the rare item that uses up all
 * its tries, so the upper end is reckoned as if one had been seen that cost `stretch` times the cheapest.
 */
export function totalOf(values: number[], size: number, stretch: number): Interval {
  const sorted = values.filter((value) => value > 0).sort((a, b) => a - b);
  const [least = 0] = sorted;
  if (least === 0) return { estimate: 0, low: 0, high: 0 };
  const end = (unseen: number, side: 1 | -1): number => {
    const all = [...values, unseen];
    const error = jStat.stdev(all, true) * Math.sqrt(1 / all.length + 1 / size);
    return size * (jStat.mean(all) + side * jStat.studentt.inv(1 - ALPHA / 2, values.length) * error);
  };
  const floor = sorted.length < values.length ? 0 : least;
  return {
    estimate: size * jStat.mean(values),
    low: Math.max(0, end(floor, -1)),
    high: end(Math.max(least * stretch, sorted.at(-1) as number), 1),
  };
}

/** MAKER's lead for `steps` steps. Null if the right answer is not the favourite. */
export function formulaLead(accuracy: number, steps: number, target: number): number | null {
  if (accuracy <= 0.5) return null;
  return Math.max(1, Math.ceil(Math.log(Math.expm1(-Math.log(target) / steps)) / Math.log((1 - accuracy) / accuracy)));
}
