/** A mission as its notes add up, with the indexes that let a call cost the same however many tasks there are. */
import type { Json } from "../../base/json.js";
import { count, formatDuration } from "../../base/words.js";
import type { BlindRequest, Dated, Note, TaskNote } from "./notes.js";
import {
  type Attempt,
  type BlindReview,
  isDelegated,
  type MissionArtifact,
  type MissionHead,
  type MissionRecord,
  type MissionTask,
  newTask,
  type Review,
  STATUSES,
  type Status,
} from "./record.js";
import { stepOfTask } from "./steps.js";

const HOUR_MS = 3_600_000;
const NO_LEASE = { claimedBy: null, claimedAt: null, leaseExpiresAt: null };
/** After one of these, an audit no longer speaks for the mission. */
const OUTDATING: Note["event"][] = [
  "goal-appended",
  "task-added",
  "task-updated",
  "task-reviewed",
  "audit-checks-requested",
];

export class Ledger {
  readonly head: MissionHead;
  /** How many notes it has taken in. */
  notes = 1;
  /** By the name of its step, in the order added. */
  readonly tasks = new Map<string, MissionTask>();
  readonly byStatus = Object.fromEntries(STATUSES.map((status) => [status, new Set()])) as Record<
    Status,
    Set<MissionTask>
  >;
  /** Rejected, and with no follow-up. */
  readonly unreplaced = new Set<MissionTask>();
  /** Tasks that the engine may move on with no call to a mission's tool: leased, or waiting for their check. */
  readonly watched = new Set<MissionTask>();
  readonly artifactsByType = new Map<string, MissionArtifact[]>();
  readonly artifactsByTask = new Map<string, MissionArtifact[]>();
  /** By path: the hash with which it was last accepted as evidence. */
  readonly lastAccepted = new Map<string, string>();
  readonly blindReviews: BlindReview[] = [];
  blindRequest: BlindRequest | undefined;
  blindFailure: string | undefined;
  /** The step that runs the checks of an audit which has yet to be recorded. */
  recheck: { step: string; commands: string[]; outdated: boolean } | undefined;
  hasDeliverable = false;
  /** A replan that follows another, with no review between, has nothing new to go on and takes no round. */
  #replanned = false;

  constructor({ tasks, ...head }: MissionRecord) {
    this.head = head;
    for (const task of Object.values(tasks)) this.#add(task);
    for (const artifact of head.artifacts) this.#index(artifact);
    const accepted = [...this.byStatus.accepted].sort((a, b) => (a.review?.at ?? 0) - (b.review?.at ?? 0));
    for (const task of accepted) this.#vouch(task);
  }

  get record(): MissionRecord {
    const { id, title, status, ...rest } = this.head;
    return {
      id,
      title,
      status,
      tasks: Object.fromEntries([...this.tasks.values()].map((task) => [task.id, task])),
      ...rest,
    };
  }

  task(id: string): MissionTask | undefined {
    return id.includes("_") ? undefined : this.tasks.get(stepOfTask(id));
  }

  /** How the budget has been spent, if it has. */
  spent(now: number): string | undefined {
    const { currentRound, budget } = this.head;
    if (currentRound >= (budget.maxRounds ?? Number.POSITIVE_INFINITY))
      return `its budget of ${count(budget.maxRounds as number, "round")} is spent`;
    return now >= this.deadline
      ? `its budget of ${formatDuration(this.deadline - this.head.createdAt)} is spent`
      : undefined;
  }

  get deadline(): number {
    return this.head.createdAt + (this.head.budget.maxHours ?? Number.POSITIVE_INFINITY) * HOUR_MS;
  }

  apply(note: Dated<Note>): void {
    const { head } = this;
    const { at, event, ...rest } = note;
    const detail = Object.entries(rest).filter(([, value]) => typeof value !== "object");
    this.notes++;
    head.updatedAt = at;
    head.journal.push({ at, event, detail: Object.fromEntries(detail) as Json });
    if (head.finalAudit?.passed && OUTDATING.includes(event))
      head.finalAudit = { ...head.finalAudit, passed: false, gaps: [`the mission has changed since (${event})`] };
    if (this.recheck && OUTDATING.includes(event)) this.recheck.outdated = true;
    switch (note.event) {
      case "goal-appended":
        head.goals.push(note.goal);
        head.successCriteria.push(...note.criteria);
        break;
      case "budget-extended":
        head.budget = { ...head.budget, ...note.budget };
        break;
      case "task-added":
        this.#add(newTask(note.taskId, note.spec, at));
        if (note.spec.replaces) this.#supersede(this.task(note.spec.replaces) as MissionTask, note.taskId, at);
        break;
      case "replan":
        if (!this.#replanned) head.currentRound++;
        this.#replanned = true;
        break;
      case "artifact-published":
        head.artifacts.push(note.artifact);
        this.#index(note.artifact);
        break;
      case "blind-review-requested":
        this.blindRequest = note;
        break;
      case "blind-review-failed":
        [this.blindRequest, this.blindFailure] = [undefined, note.reason];
        break;
      case "blind-review":
        [this.blindRequest, this.blindFailure, head.blindReview] = [undefined, undefined, note.review];
        this.blindReviews.push(note.review);
        break;
      case "audit-checks-requested":
        this.recheck = { step: note.step, commands: note.commands, outdated: false };
        break;
      case "final-audit":
        [head.finalAudit, this.recheck] = [note.audit, undefined];
        break;
      case "completed":
        Object.assign(head, { status: "completed", completedAt: at, reportPath: note.reportPath });
        break;
      default:
        if ("taskId" in note) this.#applyTo(this.task(note.taskId) as MissionTask, note);
    }
  }

  #applyTo(task: MissionTask, note: Dated<TaskNote>): void {
    const { at } = note;
    switch (note.event) {
      case "task-updated":
        this.#change(task, at, { ...note.changes, leaseBlocked: false, blockedReason: null });
        break;
      case "task-claimed":
        this.#change(task, at, {
          status: "active",
          assignee: note.assignee,
          claimedBy: note.worker,
          claimedAt: at,
          leaseExpiresAt: note.expiresAt,
          claimAttempts: task.claimAttempts + 1,
          holders: [...new Set([...task.holders, note.assignee, note.worker])],
        });
        break;
      case "task-assigned": {
        const { worker, part } = note;
        this.#change(task, at, {
          status: "active",
          assignee: worker,
          claimedBy: worker,
          claimedAt: at,
          part,
          unattended: true,
        });
        break;
      }
      case "task-heartbeat":
        this.#change(task, at, { leaseExpiresAt: note.expiresAt });
        break;
      case "task-released":
      case "task-reclaimed":
        this.#change(task, at, { status: "open", ...NO_LEASE });
        break;
      case "task-blocked":
        this.#change(task, at, { leaseBlocked: true, blockedReason: note.reason });
        break;
      case "task-submitted":
        this.#change(task, at, {
          status: "needs_review",
          attempts: [...task.attempts, note.attempt],
          leaseExpiresAt: null,
        });
        break;
      case "task-checked":
        this.#change(task, at, { checkedAt: at });
        break;
      case "task-reviewed": {
        const { event: _, taskId: __, ...review } = note;
        this.#review(task, review);
      }
    }
  }

  #review(task: MissionTask, review: Review): void {
    const { reviewer, verdict, at } = review;
    this.head.currentRound++;
    this.#replanned = false;
    if (verdict === "reject") {
      this.#change(task, at, { status: "rejected", review });
      return;
    }
    const { outcome, receipt } = task.attempts.at(-1) as Attempt;
    this.#change(task, at, {
      status: "accepted",
      review,
      outcome,
      workReceipt: { taskId: task.id, ...receipt, reviewer, verdict, at },
    });
    this.#vouch(task);
  }

  /** A blocked task that is replaced has been given up, which is a rejection. */
  #supersede(task: MissionTask, by: string, at: number): void {
    this.#change(task, at, { status: "rejected", supersededBy: by });
  }

  #add(task: MissionTask): void {
    this.tasks.set(stepOfTask(task.id), task);
    this.#change(task, task.updatedAt, {});
  }

  #change(task: MissionTask, at: number, changes: Partial<MissionTask>): void {
    if (changes.status !== undefined && changes.status !== task.status) this.byStatus[task.status].delete(task);
    const { status, supersededBy, verificationPlan, checkedAt, kind } = Object.assign(task, changes, { updatedAt: at });
    const unchecked = status === "needs_review" && !!verificationPlan.checkCommand && checkedAt === null;
    this.byStatus[status].add(task);
    this.unreplaced[status === "rejected" && !supersededBy ? "add" : "delete"](task);
    this.watched[status === "active" || unchecked ? "add" : "delete"](task);
    this.hasDeliverable ||= isDelegated(kind);
  }

  #vouch({ attempts }: MissionTask): void {
    for (const { path, sha256 } of attempts.at(-1)?.receipt.evidenceHashes ?? []) this.lastAccepted.set(path, sha256);
  }

  #index(artifact: MissionArtifact): void {
    const lists = [
      [this.artifactsByType, artifact.type],
      [this.artifactsByTask, artifact.taskId],
    ] as const;
    for (const [index, key] of lists) {
      if (!index.has(key)) index.set(key, []);
      index.get(key)?.push(artifact);
    }
  }
}
