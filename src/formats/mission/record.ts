/** The contents of `.mission/<id>/mission.json`. Times are epoch milliseconds, and paths lead from the file's folder. */
import type { Json, JsonObject, JsonSchema } from "../../base/json.js";
import type { Part } from "../goal/parts.js";

export const STATUSES = ["open", "active", "needs_review", "accepted", "rejected"] as const;
export const POLICIES = ["success", "budget-or-success"] as const;
export const DECISIONS = ["reject", "borderline", "accept"] as const;
/** Work that the captain must hand to someone else. A mission with any of it has a deliverable to review. */
const DELEGATED_KINDS = ["research", "engineering", "review", "deliverable-style"] as const;
export const KINDS = [...DELEGATED_KINDS, "synthesis", "bookkeeping", "coordination"] as const;
export const CAPTAIN = "captain";
/** The reviewer of a task that its own check has rejected. */
export const CHECKER = "checkCommand";
export const PROOF = "proof";
export const ID = /^[a-zA-Z0-9][a-zA-Z0-9-]{0,79}$/;

export type Status = (typeof STATUSES)[number];
export type Decision = (typeof DECISIONS)[number];

export interface MissionRecord extends MissionHead {
  tasks: Record<string, MissionTask>;
}

export interface MissionHead {
  id: string;
  title: string;
  createdAt: number;
  updatedAt: number;
  status: "active" | "completed";
  goals: string[];
  successCriteria: string[];
  terminationPolicy: (typeof POLICIES)[number];
  budget: MissionBudget;
  currentRound: number;
  registry: JsonObject;
  journal: { at: number; event: string; detail: Json }[];
  artifacts: MissionArtifact[];
  /** By type: what the JSON of such an artifact must fit. */
  artifactSchemas: Record<string, JsonSchema>;
  blindReview: BlindReview | null;
  finalAudit: Audit | null;
  completedAt: number | null;
  reportPath: string | null;
  scope: "workspace" | "session";
  sessionId: string | null;
}

export interface MissionBudget {
  maxRounds?: number | null;
  maxHours?: number | null;
}

/** What a captain says of a task. */
export interface TaskSpec {
  title: string;
  kind: string;
  acceptance: string[];
  dependencies: string[];
  capabilities: string[];
  requiredArtifacts: string[];
  verificationPlan: VerificationPlan;
  guidance: string | null;
  scrutinyLevel: string;
  replaces: string | null;
  /** The assignee that the captain named. A claim sets `assignee` too, which binds no later claim. */
  reservedFor: string | null;
  /** If Belay planned it: what its planner chose, or that it only holds the work so far to its acceptance. */
  part?: Part | typeof PROOF;
}

export interface VerificationPlan {
  requiredEvidence?: string[];
  checkCommand?: string;
  [key: string]: unknown;
}

export interface MissionTask extends TaskSpec {
  id: string;
  status: Status;
  assignee: string | null;
  attempts: Attempt[];
  review: Review | null;
  supersededBy: string | null;
  claimedBy: string | null;
  claimedAt: number | null;
  leaseExpiresAt: number | null;
  claimAttempts: number;
  /** Everyone who has held it, none of whom may review it. */
  holders: string[];
  /** Belay as captain has given it to a model, so no host holds it. */
  unattended?: true;
  leaseBlocked: boolean;
  blockedReason: string | null;
  /** When its `checkCommand` passed. */
  checkedAt: number | null;
  outcome: string | null;
  workReceipt: (Receipt & { taskId: string; reviewer: string; verdict: "pass" }) | null;
  createdAt: number;
  updatedAt: number;
}

export interface Attempt {
  attemptId: string;
  at: number;
  assignee: string | null;
  evidence: { path: string; kind: string; description: string }[];
  result: string | null;
  outcome: string | null;
  receipt: Receipt;
}

export interface Receipt {
  attemptId: string;
  at: number;
  evidenceHashes: Hashed[];
}

export interface Hashed {
  path: string;
  sha256: string;
}

export interface Review {
  reviewer: string;
  verdict: "pass" | "reject";
  reportPath: string | null;
  gap: string | null;
  /** The caller typed it in, and Belay has only its word for who gave it. */
  selfReported: boolean;
  at: number;
}

export interface MissionArtifact {
  id: string;
  taskId: string;
  type: string;
  path: string;
  sha256: string | null;
  summary: string;
  at: number;
}

export interface BlindReview {
  submissionPath: string;
  sha256: string | null;
  /** How many success criteria there were. */
  criteria: number;
  avgRating: number;
  nReviews: number;
  decision: Decision;
  selfRating: number | null;
  calibrationGap: number | null;
  topWeaknesses: string[];
  /** The worker that Belay asked. With none, the review is self-reported. */
  reviewer: string | null;
  selfReported: boolean;
  at: number;
}

export interface Audit {
  mapping: { criterionIndex: number; taskId: string; evidencePaths: string[] }[];
  passed: boolean;
  gaps: string[];
  at: number;
}

export function isDelegated(kind: string): boolean {
  return (DELEGATED_KINDS as readonly string[]).includes(kind);
}

export function isUrl(path: string): boolean {
  return /^[a-z][a-z0-9+.-]*:\/\//i.test(path);
}

/** Names and ids that differ only in case are the same. */
export function same(a: string | null, b: string | null): boolean {
  return a !== null && a.toLowerCase() === b?.toLowerCase();
}

export function newTask(id: string, spec: TaskSpec, at: number): MissionTask {
  return {
    id,
    status: "open",
    ...spec,
    assignee: spec.reservedFor,
    attempts: [],
    review: null,
    supersededBy: null,
    claimedBy: null,
    claimedAt: null,
    leaseExpiresAt: null,
    claimAttempts: 0,
    holders: [],
    leaseBlocked: false,
    blockedReason: null,
    checkedAt: null,
    outcome: null,
    workReceipt: null,
    createdAt: at,
    updatedAt: at,
  };
}
