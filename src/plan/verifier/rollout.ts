import type { PlanSource } from "../source.js";
import { judgeInputs } from "./judging.js";
import { type SelectOptions, tournamentSteps } from "./select.js";

export interface RolloutOptions extends SelectOptions {
  /** How many attempts to make, from 2 to 8. */
  n?: number;
  /** The worker that makes them. Absent means the run's. */
  rollout_model?: string;
}

const ATTEMPTS = 3;

/** Takes `task`, and gives a `Rollout`. */
export function rolloutPlan(options: RolloutOptions = {}): PlanSource {
  const { n = ATTEMPTS, rollout_model: worker } = options;
  return {
    name: "rollout",
    inputs: judgeInputs(options),
    steps: {
      // No item changes the question, so the engine samples all attempts after the first.
      attempts: {
        each: `range(${n})`,
        ask: "{{ inputs.task }}",
        tolerate: true,
        ...(worker !== undefined && { worker }),
      },
      finished: { call: "belay.finished", with: { attempts: "attempts", failure: "outcome(attempts).reason" } },
      ...tournamentSteps("finished", options),
      winner: { call: "belay.winner", with: { attempts: "attempts", selection: "standings" } },
    },
    result: "winner",
  };
}
