/** A mission's tasks as steps of its plan. */
import type { StepSource } from "../../plan/source.js";
import { escapeHoles } from "../../plan/template.js";
import { commandGate } from "../goal/assemble.js";
import type { TaskSpec } from "./record.js";

export function stepOfTask(id: string): string {
  return `task_${id.toLowerCase().replaceAll("-", "_")}`;
}

/** Puts the ids of tasks in place of their steps' names. */
export function inTaskWords(text: string): string {
  return text.replace(/\btask_(\w+)/g, (_, id: string) => id.replaceAll("_", "-"));
}

/**
 * One try by a host, then the check, then a review by another. A rejection is tolerated, since it is the captain's to
 * mend, and the steps that use this one are skipped until then.
 */
export function taskStep(task: TaskSpec): StepSource {
  return {
    ask: escapeHoles(task.title),
    worker: "host",
    ...(task.dependencies.length > 0 && { with: { earlier_work: task.dependencies.map(stepOfTask) } }),
    // Steps queue by what they ask for, so whole queues can be told to be ready or not.
    capabilities: [...task.capabilities, ...task.requiredArtifacts.map((type) => `artifact ${type}`)],
    attempts: 1,
    tolerate: true,
    gates: gatesOf(task, "host"),
  };
}

export function gatesOf(
  { acceptance, verificationPlan: { checkCommand } }: TaskSpec,
  reviewer: string | undefined,
): StepSource["gates"] {
  const review = { criteria: acceptance.map(escapeHoles), worker: reviewer };
  return checkCommand ? [commandGate(checkCommand), { review }] : [{ review }];
}
