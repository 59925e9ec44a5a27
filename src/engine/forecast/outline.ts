/** The parts of a plan that a forecast measures: its outermost loops, and the steps that ask a model. */
import { isObject } from "../../base/json.js";
import { asksModel, checksOf, nestedPlan } from "../../core/graph.js";
import type { Plan, Step } from "../../plan/plan.js";

/** A step, and the name that its history is kept under. */
export interface Named {
  name: string;
  step: Step;
}

export function outermostLoops(plan: Plan | undefined, prefix = ""): Named[] {
  return (plan?.steps ?? []).flatMap((step) =>
    step.loop ? { name: prefix + step.id, step } : outermostLoops(nestedPlan(step), `${prefix}${step.id}.`),
  );
}

export function askingLoops(plan: Plan): Named[] {
  return outermostLoops(plan).filter(({ step }) => asksModel(step));
}

/** Steps that ask a model, or have one check them. */
export function askingSteps(plan: Plan | undefined, prefix = ""): Named[] {
  return (plan?.steps ?? []).flatMap((step) =>
    step.action.verb === "ask" || hasChecks(step)
      ? { name: prefix + step.id, step }
      : askingSteps(nestedPlan(step), `${prefix}${step.id}.`),
  );
}

export function hasChecks(step: Step): boolean {
  return checksOf(step).length > 0;
}

/** The names of the calls that a step's gates and judge make. */
export function errandNames({ name, step }: Named): string[] {
  const checks = step.gates.flatMap((gate) => ("checks" in gate ? `${name}.${gate.checks[0]?.step.id}` : []));
  const judge = step.bestOf?.judge;
  const judging = askingSteps(judge && nestedPlan(judge), `${name}.${judge?.id}.`);
  return [...checks, ...judging.map((inner) => inner.name)];
}

/** Whether any expression in a part of a plan has this free name. */
export function mentions(part: unknown, name: string): boolean {
  if (isObject(part) && Array.isArray(part.names) && "source" in part) return part.names.includes(name);
  return typeof part === "object" && part !== null && Object.values(part).some((inner) => mentions(inner, name));
}
