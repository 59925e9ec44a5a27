import type { Step } from "./plan.js";

/** A step with the edges that point at it and away from it. */
export interface Vertex {
  step: Step;
  /** Its place among the plan's steps. Each list below, but the first, is in that order. */
  position: number;
  /** Every step that it waits for. */
  upstream: string[];
  downstream: string[];
  /** Steps with a forward route into it. */
  sources: string[];
  /** Steps with a backward route into it. */
  judges: string[];
}
