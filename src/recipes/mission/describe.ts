/** Tasks and missions in words. Every listing is bounded, and says what it leaves out. */
import { count, formatDuration, grouped, isoTime, lines } from "../../base/words.js";
import { sourceOfReview } from "../../formats/mission/blind.js";
import { type MissionTask, STATUSES, type Status } from "../../formats/mission/record.js";
import type { Mission } from "./mission.js";
import { bullets, clip, first, idsOf } from "./words.js";

export function waitsFor({ ledger }: Mission, { dependencies }: MissionTask): string {
  const unmet = dependencies.filter((id) => ledger.task(id)?.status !== "accepted").map((id) => ({ id }));
  return idsOf(unmet, unmet.length);
}

export function describeTask(mission: Mission, task: MissionTask): string {
  const { id, status, kind, title } = task;
  const details = [kind, ...detailsOf(mission, task)].filter(Boolean);
  return `${id} [${status}] ${clip(title, 120)} (${details.join("; ")})`;
}

function detailsOf(mission: Mission, task: MissionTask): (string | false | null)[] {
  const { review, claimedBy, capabilities, reservedFor, supersededBy } = task;
  const reviewed = review && `by ${review.reviewer}${review.selfReported ? ", self-reported" : ""}`;
  switch (task.status) {
    case "open": {
      const waiting = waitsFor(mission, task);
      return [
        task.leaseBlocked && `BLOCKED: ${task.blockedReason}`,
        waiting && `waits for ${waiting}`,
        reservedFor && `for ${reservedFor}`,
        capabilities.length > 0 && `needs ${capabilities.join(", ")}`,
      ];
    }
    case "active":
      return [
        task.unattended
          ? `Belay has given it to ${claimedBy}`
          : `held by ${claimedBy} until ${isoTime(task.leaseExpiresAt ?? 0)}`,
      ];
    case "needs_review":
      return [`from ${claimedBy}`, mission.ledger.watched.has(task) && "its check has yet to pass"];
    case "accepted":
      return [reviewed, `outcome ${task.outcome ?? "not given"}`];
    case "rejected":
      return [
        reviewed,
        supersededBy ? `replaced by ${supersededBy}` : "NEEDS A FOLLOW-UP",
        review?.gap ? clip(review.gap, 200) : null,
      ];
  }
}

/** All that a worker or a reviewer of the task is told. */
export function briefOf({ ledger, files }: Mission, task: MissionTask): string {
  const { id, title, acceptance, guidance, verificationPlan, replaces, attempts } = task;
  const gap = replaces && ledger.task(replaces)?.review?.gap;
  const evidence = attempts.at(-1)?.receipt.evidenceHashes.map(({ path }) => files.shown(path));
  return lines(
    `Task ${id}: ${title}`,
    "Acceptance:",
    acceptance.map((criterion) => `- ${criterion}`),
    guidance && `Guidance: ${guidance}`,
    Object.keys(verificationPlan).length > 0 && `Verification plan: ${JSON.stringify(verificationPlan)}`,
    gap && `It replaces ${replaces}, which was rejected: ${gap}`,
    evidence && `Evidence: ${evidence.join(", ")}`,
  );
}

export function describeCriteria({ ledger }: Mission): string[] {
  return ["Success criteria:", ...ledger.head.successCriteria.map((criterion, index) => `[${index}] ${criterion}`)];
}

/** Where they do not all fit, those that want attention come first. */
export function describeBoard(mission: Mission, most: number, only?: Status): string[] {
  const { tasks, byStatus, unreplaced } = mission.ledger;
  const { needs_review, active, open, accepted, rejected } = byStatus;
  const groups = only
    ? [byStatus[only]]
    : tasks.size <= most
      ? [tasks.values()]
      : [unreplaced, needs_review, active, open, accepted, rejected];
  const shown = first(new Set(groups.flatMap((group) => first(group, most))), most);
  return [
    `Tasks: ${STATUSES.map((status) => `${status}=${grouped(byStatus[status].size)}`).join(" ")}`,
    ...bullets(
      shown.map((task) => describeTask(mission, task)),
      only ? byStatus[only].size : tasks.size,
      "Give mission_status a status or a limit.",
    ),
  ];
}

export function describeBudget({ ledger, run }: Mission): string {
  const { budget, currentRound, createdAt, completedAt, terminationPolicy } = ledger.head;
  const now = completedAt ?? run.site.clock();
  const used = [
    budget.maxRounds && `${currentRound} of ${count(budget.maxRounds, "round")}`,
    budget.maxHours && `${formatDuration(now - createdAt)} of ${formatDuration(ledger.deadline - createdAt)}`,
  ].filter(Boolean);
  return `Policy: ${terminationPolicy}. Budget: ${used.join(", ") || "none"}${ledger.spent(now) ? " (SPENT)" : ""}.`;
}

export function describeBlindReview({ ledger, files }: Mission): string {
  const { blindRequest, blindFailure, head } = ledger;
  const review = head.blindReview;
  if (blindRequest) return `Blind review: under way on ${blindRequest.reviewer}`;
  if (review === null) return `Blind review: ${blindFailure === undefined ? "none yet" : `failed: ${blindFailure}`}`;
  const { decision, avgRating, calibrationGap, submissionPath } = review;
  const figures = `avg_rating=${avgRating} calibration_gap=${calibrationGap?.toFixed(1) ?? "none"}`;
  return `Blind review: ${decision} for ${files.shown(submissionPath)}, ${figures} (${sourceOfReview(review)})`;
}
