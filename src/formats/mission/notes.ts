/** What can happen to a mission. The journal stores these as JSON, so they may only gain optional things. */
import type {
  Attempt,
  Audit,
  BlindReview,
  MissionArtifact,
  MissionBudget,
  MissionRecord,
  Review,
  TaskSpec,
} from "./record.js";

/** A blind review that has been given to a step of the plan. */
export interface BlindRequest extends Pick<BlindReview, "submissionPath" | "sha256" | "criteria" | "selfRating"> {
  step: string;
  reviewer: string;
  /** If an agent's allowance pays: the most that it may cost, and what the mission had been charged until then. */
  grant?: { usd: number; before: { usd: number; unpricedTokens: number } };
}

export type TaskNote = { taskId: string } & (
  | { event: "task-updated"; changes: Partial<TaskSpec> }
  | { event: "task-claimed"; assignee: string; worker: string; expiresAt: number }
  | { event: "task-assigned"; worker: string; part: TaskSpec["part"] }
  | { event: "task-heartbeat"; worker: string; expiresAt: number }
  | { event: "task-released" | "task-reclaimed"; worker: string }
  | { event: "task-blocked"; reason: string }
  | { event: "task-submitted"; attempt: Attempt }
  | { event: "task-checked" }
  | ({ event: "task-reviewed" } & Omit<Review, "at">)
);

export type Note =
  | TaskNote
  | { event: "started" | "imported"; mission: MissionRecord }
  | { event: "goal-appended"; goal: string; criteria: string[] }
  | { event: "budget-extended"; budget: MissionBudget }
  | { event: "task-added"; taskId: string; spec: TaskSpec }
  | { event: "replan"; note: string | null }
  | { event: "artifact-published"; artifact: MissionArtifact }
  | ({ event: "blind-review-requested" } & BlindRequest)
  | { event: "blind-review-failed"; reason: string }
  | { event: "blind-review"; review: BlindReview }
  | { event: "audit-checks-requested"; step: string; commands: string[] }
  | { event: "final-audit"; audit: Audit }
  | { event: "completed"; reportPath: string | null };

export type Dated<T> = T & { at: number };
