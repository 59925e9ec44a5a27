/** What a forecast says. Every interval is at 95%. */
import type { RunStatus } from "../look/status.js";

export interface Interval {
  estimate: number;
  low: number;
  high: number;
}

/** `count` of `of`. With nothing observed, the estimate is 0 and the interval is all of 0 to 1. */
export interface Rate extends Interval {
  count: number;
  of: number;
}

export interface Cost {
  calls: number;
  tokens: number;
  /** Null if the price of any call is unknown. */
  usd: number | null;
}

/** A step that asks a model. Its cost includes its checks and its judge. */
export interface StepMeasure extends Cost {
  step: string;
  /** By gate, of all its tries. `attempt` stands for replies with no usable output. */
  refused: Record<string, Rate>;
  /** Executions in which samples differed or a check objected. Null if it has neither votes nor checks. */
  disagreed: Rate | null;
  escalated: Rate;
  failed: Rate;
  /** Its share, by calls, of the run's working time. */
  ms: number;
}

export interface TruthReport {
  /** A file can grade a chain only up to its first divergence; an expression or a function grades `each` step. */
  graded: "each" | "to the first divergence";
  /** The keys of rows that match no item of the sample. */
  unmatched: string[];
  /** Fields that no accepted output has, and so were not compared. */
  ignored: string[];
}

/** An outermost loop that asks a model. */
export interface LoopMeasure {
  step: string;
  /** How many items the whole run has. */
  size: number;
  /** How many of them may fail. */
  tolerate: number;
  failed: Rate;
  /** Of the accepted items that the truth covers. Null without truth. */
  wrong: Rate | null;
  /** The sources of the wrong items. */
  wrongItems: string[];
  truth: TruthReport | null;
  /** What MAKER's formula asks for, if every sample were right with the same chance. Null without truth. */
  formula: { accuracy: number; lead: number | null } | null;
}

export interface Prediction {
  /** That no loop has more failures than it tolerates or, with truth, more wrong answers than are allowed. */
  success: Interval;
  /** These are for a run that goes through all its items. */
  calls: Interval;
  tokens: Interval;
  usd: Interval | null;
  ms: Interval;
}

export interface Setup extends Prediction {
  worker: string;
  /** Null where no loop votes, or where loops differ and each keeps its own. */
  lead: number | null;
  escalate: string[];
}

export interface Recommendation {
  verdict: "reached" | "sample too small" | "out of reach" | "incomplete";
  reason: string;
  /** The cheapest setup whose interval lies at or above the target. */
  choice: Setup | null;
  /** With "sample too small": how many items would show it, if the rates stayed as they are. */
  neededSample: number | null;
  /** Everything that was weighed, the cheapest first. */
  setups: Setup[];
}

/** The prediction is for the plan as the first of `runs` ran it. */
export interface Forecast extends Prediction {
  runs: Pick<RunStatus, "run" | "status" | "reason" | "next" | "usage">[];
  /** A scripted worker took part, so this says nothing of any model. */
  scripted: boolean;
  target: number;
  /** Whether any answer was compared with the truth. If not, success means accepted, and not right. */
  graded: boolean;
  steps: StepMeasure[];
  loops: LoopMeasure[];
  recommendation: Recommendation;
  /** What the figures leave out or take for granted. */
  notes: string[];
}
