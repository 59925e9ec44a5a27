import type { Fault } from "../../base/errors.js";
import { graphOf, nestedPlan, stepsIn } from "../../core/graph.js";
import type { Plan } from "../../plan/plan.js";
import { needsBranch } from "./branch.js";

/**
 * Commands that come after a writer and have no access. They are right for pushing a branch, and wrong for testing one.
 * One that names `branch` is taken to know that.
 */
export function* commandsOffBranch(plan: Plan, at = "steps", earlier?: string): Generator<Fault> {
  if (!earlier && !needsBranch(plan)) return;
  const graph = graphOf(plan);
  const writerBefore = new Map<string, string>();
  for (const step of plan.steps) {
    if (![...stepsIn(step)].some(({ access }) => access === "write")) continue;
    for (const id of graph.get(step.id)?.downstream ?? []) writerBefore.set(id, step.id);
  }
  for (const [id, writer] of writerBefore)
    for (const next of graph.get(id)?.downstream ?? []) if (!writerBefore.has(next)) writerBefore.set(next, writer);
  for (const step of plan.steps) {
    const writer = writerBefore.get(step.id) ?? earlier;
    const inner = nestedPlan(step);
    if (inner) yield* commandsOffBranch(inner, `${at}.${step.id}.steps`, writer);
    const runs = step.action.verb === "run" || step.gates.some(({ kind }) => kind === "command");
    if (!writer || !runs || step.access || JSON.stringify(step).includes('"branch"')) continue;
    yield {
      at: `${at}.${step.id}`,
      message: `Its command runs on your checkout, which will not have the change of ${writer}.`,
      fix: "To run it on the run's branch, add access: read, or access: write if it changes files.",
    };
  }
}
