import type { PlanSource, StepSource } from "../source.js";
import { effort, type JudgeOptions, judgeInputs, pairStep, roundOf, texts } from "./judging.js";

export interface SelectOptions extends JudgeOptions {
  /** How many of the ring's best every other candidate meets. */
  pivots?: number;
}

const PIVOTS = 2;

/** Takes `task` and `candidates`, and gives a `Selection`. */
export function selectPlan(options: SelectOptions = {}): PlanSource {
  return {
    name: "select",
    inputs: { ...judgeInputs(options), candidates: texts(1) },
    steps: tournamentSteps("inputs.candidates", options),
    result: "standings",
  };
}

/** They end with `standings`. `candidates` is an expression for the list of texts. */
export function tournamentSteps(candidates: string, options: SelectOptions): Record<string, StepSource> {
  const [ring, final] = [roundOf("draw", "ring"), roundOf("seeding", "final")];
  return {
    draw: { call: "belay.ring", with: { candidates, ...effort(options) } },
    ring: pairStep("draw", candidates, options),
    seeding: {
      call: "belay.pivots",
      with: { field: "draw.field", ring, count: options.pivots ?? PIVOTS, ...effort(options) },
    },
    final: pairStep("seeding", candidates, options),
    standings: {
      call: "belay.standings",
      with: { field: "draw.field", rounds: [ring, final], pivots: "seeding.pivots" },
    },
  };
}
