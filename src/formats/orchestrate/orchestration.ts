/** What a run of a pattern is made from. It is an input of the run's plan, so the journal has it. */
import { BUILT_IN } from "../../plan/library.js";
import type { PlanSource, StepSource } from "../../plan/source.js";
import { parseYaml } from "../../plan/yaml.js";
import type { Terms } from "../contract/harness.js";
import type { Contract, ContractLane, Task } from "../contract/schemas.js";
import type { Pattern } from "./patterns.js";

export interface Lane extends Pick<ContractLane, "title" | "role" | "toolPolicy"> {
  /** `agent-1` and so on. */
  id: string;
  laneId: string;
  /** The step of the plan that does it. */
  step: string;
  slice: string;
  /** What that step asks. */
  rules: string;
  required: boolean;
  requiredReviewer: string | null;
  requiresEvidence: boolean;
  outputPath: string | null;
}

/** What is absent is left to the engine and the worker. */
export interface Limits {
  maxConcurrency?: number;
  maxTurns?: number;
  timeoutMs?: number;
  retries?: number;
}

export interface Settings extends Limits {
  failFast: boolean;
  telemetry: boolean;
  /** From the project's folder, if it is inside. */
  outDir?: string;
  permissionMode?: string;
  sandbox?: string;
}

export interface Orchestration {
  pattern: Pattern;
  /** Why that pattern, unless it was named. */
  reason: string | null;
  contract: (Omit<Contract, "lanes"> & { path: string }) | null;
  taskContract: Task | null;
  lanes: Lane[];
  /** False where a model makes the slices. The lanes are then the pattern's own steps, in order. */
  unrolled: boolean;
  settings: Settings;
}

/** A pattern's plan in the library, and the steps that a contract's lanes begin from. */
export interface Blueprint {
  steps: Record<string, StepSource> & { lanes: StepSource };
  result: PlanSource["result"];
  /** Empty where a model makes them. */
  slices: string[];
  kinds: Record<Kind, StepSource>;
}

export type Kind = "reader" | "writer" | "reviewer";

export function blueprintOf(pattern: Pattern, read: (file: string) => string): Blueprint {
  const load = <T>(name: string): T => {
    const file = `${BUILT_IN}patterns/${name}`;
    return parseYaml(read(file), file);
  };
  const { steps, result, inputs } = load<
    Pick<Blueprint, "steps" | "result"> & { inputs: { lanes: { default: string[] } } }
  >(pattern);
  return { steps, result, slices: inputs.lanes.default, kinds: load("contract-lanes") };
}

export function kindOf(lane: Pick<ContractLane, "role" | "toolPolicy"> & { requiredReviewer?: string | null }): Kind {
  if (lane.toolPolicy === "mutating") return "writer";
  return lane.role === "review" || lane.requiredReviewer ? "reviewer" : "reader";
}

export function lanesOf({ steps, slices, kinds }: Blueprint, terms: Terms | undefined): Lane[] {
  const laneOf = (at: number, title: string, { ask = "" }: StepSource): Lane => ({
    id: `agent-${at + 1}`,
    laneId: `agent-${at + 1}`,
    step: `agent_${at + 1}`,
    title,
    slice: title,
    rules: ask.slice(ask.lastIndexOf("\n") + 1),
    role: "explore",
    toolPolicy: "read-only",
    required: true,
    requiredReviewer: null,
    requiresEvidence: false,
    outputPath: null,
  });
  if (terms) {
    return terms.contract.lanes.map((lane, at) => {
      const { id: laneId, prompt: slice, ...rest } = lane;
      return { ...laneOf(at, lane.title, kinds[kindOf(lane)]), ...rest, laneId, slice };
    });
  }
  if (slices.length > 0) return slices.map((title, at) => laneOf(at, title, steps.lanes));
  return Object.entries(steps)
    .filter(([, { description }]) => description)
    .map(([step, source], at) => ({ ...laneOf(at, source.description as string, source), step }));
}
