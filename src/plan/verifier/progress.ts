/** From a trajectory's length to the judge's calls, and from its scores to the progress after each step. */
import { type Effort, mean, type Round, range, tidy, unscored } from "./pairs.js";

/** The judge is shown the trajectory up to and including `step`. */
export type PrefixCall = { key: string; step: number; criterion: number };

export type Progress = {
  progress: number[];
  /** The last less the first. */
  trend: number;
  /** The scores that each `progress` is the mean of. */
  details: { scores: number[][] };
};

export function prefixCalls(steps: number, { criteria, repeats }: Effort): PrefixCall[] {
  return range(steps).flatMap((step) =>
    range(repeats).flatMap((repeat) =>
      criteria.map((_, criterion) => ({ key: `${step}-${criterion}-${repeat}`, step, criterion })),
    ),
  );
}

export function progressOf({ calls, scores, failure }: Round<PrefixCall, number>): Progress {
  const byStep: number[][] = [];
  for (const [at, { step }] of calls.entries()) {
    const score = scores[at];
    byStep[step] ??= [];
    if (typeof score === "number") byStep[step].push(tidy(score));
  }
  const progress = byStep.map((read, step) => {
    if (read.length === 0) throw unscored(`step ${step}`, failure);
    return tidy(mean(read));
  });
  return { progress, trend: tidy((progress.at(-1) as number) - (progress[0] as number)), details: { scores: byStep } };
}
