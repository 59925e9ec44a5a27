/** Turns a question for the verifier into a plan, and the options to start it with. */
import { BelayError } from "../../base/errors.js";
import type { PlanSource } from "../../plan/source.js";
import type { Rollout } from "../../plan/verifier/attempts.js";
import { comparePlan } from "../../plan/verifier/compare.js";
import type { JudgeOptions } from "../../plan/verifier/judging.js";
import type { Preference } from "../../plan/verifier/pairs.js";
import type { Progress } from "../../plan/verifier/progress.js";
import { type RolloutOptions, rolloutPlan } from "../../plan/verifier/rollout.js";
import { type SelectOptions, selectPlan } from "../../plan/verifier/select.js";
import type { Selection } from "../../plan/verifier/tournament.js";
import { trackPlan } from "../../plan/verifier/track.js";
import type { Watch } from "../engine.js";
import type { RunStatus } from "../look/status.js";
import { checkCount } from "../steer/options.js";
import type { StartOptions } from "../steer/start.js";

interface Question extends JudgeOptions, Pick<StartOptions, "id" | "budget">, Watch {
  task: string;
}

export interface Questions {
  compare: Question & { candidate_a: string; candidate_b: string; tie_margin?: number };
  select: Question & SelectOptions & { candidates: readonly string[] };
  track: Question & { trajectory: readonly string[] };
  rollout: Question & RolloutOptions;
}

export interface Judgements {
  compare: Preference;
  select: Selection;
  track: Progress;
  rollout: Rollout;
}

export type Judging = keyof Questions;

/** A run's status, which has its result only once it is done. */
export type Judged<K extends Judging> = Omit<RunStatus, "status" | "result"> &
  ({ status: "done"; result: Judgements[K] } | { status: Exclude<RunStatus["status"], "done">; result: null });

/** All that a plan does not take as an option becomes its inputs, which refuse an unknown name or a wrong type. */
type Planner<K extends Judging> = (
  asked: Partial<Questions[K]>,
  options: JudgeOptions,
) => { plan: PlanSource; inputs: Record<string, unknown> };

const PLANNERS: { [K in Judging]: Planner<K> } = {
  compare: (inputs, options) => {
    const { tie_margin: tie = 0 } = inputs;
    if (!(tie >= 0 && tie <= 1)) refuse("The tie margin must be a number from 0 to 1.");
    return { plan: comparePlan(options), inputs };
  },
  select: ({ pivots, ...inputs }, options) => {
    checkCount("number of pivots", pivots);
    if (Array.isArray(inputs.candidates) && inputs.candidates.length < 2) refuse("Give at least 2 candidates.");
    return { plan: selectPlan({ ...options, pivots }), inputs };
  },
  track: (inputs, options) => {
    if (inputs.trajectory?.length === 0) refuse("The trajectory is empty. Give at least one step.");
    return { plan: trackPlan(options), inputs };
  },
  rollout: ({ pivots, n, rollout_model, ...inputs }, options) => {
    checkCount("number of pivots", pivots);
    if (n !== undefined && !(Number.isInteger(n) && n >= 2 && n <= 8)) refuse("n must be a whole number from 2 to 8.");
    return { plan: rolloutPlan({ ...options, pivots, n, rollout_model }), inputs };
  },
};

/** The schedule of calls is made before the budget can stop any. */
const MOST_REPEATS = 100;

export function planJudging<K extends Judging>(
  kind: K,
  question: Questions[K],
): { plan: PlanSource; options: StartOptions & Watch } {
  const { id, budget, worker, onEvent, signal, criteria, repeats, ...asked } = question;
  const isText = (value: unknown): boolean => typeof value === "string" && value.trim() !== "";
  if (!isText(question.task)) refuse("The task is missing or blank. Say what was to be done.");
  const given = [criteria].flat();
  if (criteria !== undefined && !(given.length > 0 && given.every(isText)))
    refuse("The criteria must be one or more texts, none of them blank.");
  checkCount("number of repeats", repeats);
  if (repeats !== undefined && repeats > MOST_REPEATS) refuse(`The number of repeats can be ${MOST_REPEATS} at most.`);
  // The judge is the run's worker and no step's own, so that resuming with another worker replaces it.
  const { plan, inputs } = PLANNERS[kind](asked as Partial<Questions[K]>, { criteria, repeats });
  return { plan, options: { id, budget, worker, onEvent, signal, inputs } };
}

function refuse(message: string): never {
  throw new BelayError("BAD_INPUT", message);
}
