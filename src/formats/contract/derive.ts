/** The orchestration contract that a task calls for. */
import type { Pattern } from "../orchestrate/patterns.js";
import { RUNS } from "./harness.js";
import { allowsChange } from "./permissions.js";
import type { Bounds, Contract, ContractLane, Task } from "./schemas.js";

export interface Wishes {
  id?: string;
  pattern?: Pattern;
  reviewers: string[];
}

export function deriveContract(task: Task, bounds: Bounds, wishes: Wishes): Contract {
  const reviewers = [...task.requiredReviewers, ...wishes.reviewers];
  const [reviewed, changed] = [reviewers.length > 0, allowsChange(task)];
  const pattern = wishes.pattern ?? (reviewed || task.riskTier === "high-risk" ? "expert-pool" : "pipeline");
  const lanes: ContractLane[] = [];
  for (const reviewer of reviewers) lanes.push(reviewLane(task, reviewer, lanes));
  if (changed) lanes.push(implementationLane(task));
  if (lanes.length === 0) lanes.push(synthesisLane(task));
  return {
    schemaVersion: 1,
    id: wishes.id ?? `${task.id}-${reviewed ? "review" : "workflow"}`,
    taskId: task.id,
    featureId: task.id,
    pattern,
    maxConcurrency: pattern === "pipeline" ? 1 : Math.min(lanes.length, bounds.maxConcurrency),
    permissionProfile: changed ? (reviewed ? "mixed" : "mutation") : reviewed ? "review-only" : "read-only",
    requiredReviewers: reviewers,
    requiredArtifacts: [
      "manifest",
      "summary",
      "transcripts",
      ...(reviewed ? ["review-decisions" as const] : []),
      ...(changed ? ["evidence" as const] : []),
      ...(reviewed || changed ? [] : ["synthesis" as const]),
    ],
    lanes,
  };
}

function reviewLane(task: Task, reviewer: string, earlier: ContractLane[]): ContractLane {
  const stem = `${reviewer.replace(/-reviewer$/, "")}-review`;
  let id = stem;
  for (let n = 2; earlier.some((lane) => lane.id === id); n++) id = `${stem}-${n}`;
  return {
    id,
    title: `${reviewer} lane`,
    role: "review",
    toolPolicy: "review-only",
    requiredReviewer: reviewer,
    prompt: `You sign as ${reviewer}. Judge what falls to that role.`,
    outputPath: `.harness/reviews/${task.id}/${reviewer}.json`,
  };
}

function implementationLane({ scope, evidencePath }: Task): ContractLane {
  return {
    id: "implementation",
    title: "Implementation lane",
    role: "implementation",
    toolPolicy: "mutating",
    requiresEvidence: true,
    prompt: `${scope.summary} Every acceptance criterion must hold. The evidence goes to ${evidencePath}, which a run writes by itself.`,
    outputPath: `${RUNS}/<run-id>/lanes/implementation.json`,
  };
}

function synthesisLane({ scope }: Task): ContractLane {
  return {
    id: "synthesis",
    title: "Synthesis lane",
    role: "synthesis",
    toolPolicy: "read-only",
    prompt: `Do this by reading alone, and give the whole result: ${scope.summary}`,
    outputPath: `${RUNS}/<run-id>/lanes/synthesis.json`,
  };
}
