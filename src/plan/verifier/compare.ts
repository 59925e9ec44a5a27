import type { PlanSource } from "../source.js";
import { effort, type JudgeOptions, judgeInputs, pairStep, roundOf } from "./judging.js";

/** Takes `task`, `candidate_a`, `candidate_b` and `tie_margin`, and gives a `Preference`. */
export function comparePlan(options: JudgeOptions = {}): PlanSource {
  return {
    name: "compare",
    inputs: {
      ...judgeInputs(options),
      candidate_a: "string",
      candidate_b: "string",
      tie_margin: { type: "number", default: 0 },
    },
    steps: {
      pair: { call: "belay.pair", with: effort(options) },
      scores: pairStep("pair", "[inputs.candidate_a, inputs.candidate_b]", options),
      preference: { call: "belay.preference", with: { round: roundOf("pair", "scores"), tie: "inputs.tie_margin" } },
    },
    result: "preference",
  };
}
