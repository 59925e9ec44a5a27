/** A mission for other parts of Belay: the viewer, reminders and stop hooks. */
import { BelayError } from "../../base/errors.js";
import { type RunUsage, usageOf } from "../../engine/look/status.js";
import type { Site } from "../../engine/site.js";
import type { BlindReview, MissionRecord, MissionTask, Review } from "../../formats/mission/record.js";
import { stepOfTask } from "../../formats/mission/steps.js";
import { withMission } from "./desk.js";
import type { Mission } from "./mission.js";

/** Its record, in which `artifacts` is the blackboard, with the tasks as a list. Paths lead from `.mission/<id>/`. */
export interface MissionView extends Omit<MissionRecord, "tasks"> {
  /** `ready`: it is open, and waits for no other task. */
  tasks: (MissionTask & { step: string; ready: boolean })[];
  leases: { taskId: string; worker: string; expiresAt: number | null }[];
  reviews: (Review & { taskId: string })[];
  blindReviews: BlindReview[];
  cancelled: boolean;
  /** How its budget has been spent, if it has. */
  spent: string | null;
  usage: RunUsage;
}

/** The whole of a mission, or of the latest one, as JSON that is the caller's to keep. */
export function viewMission(site: Site, id?: string): Promise<MissionView> {
  return withMission({ site }, id, (mission) => {
    const { ledger, run } = mission;
    const tasks = [...ledger.tasks.values()];
    return structuredClone({
      ...ledger.head,
      tasks: tasks.map((task) => ({
        ...task,
        step: stepOfTask(task.id),
        ready: task.status === "open" && !!mission.nodeOf(task),
      })),
      leases: [...ledger.byStatus.active].map((task) => ({
        taskId: task.id,
        worker: task.claimedBy as string,
        expiresAt: task.leaseExpiresAt,
      })),
      reviews: tasks.flatMap(({ id, review }) => (review ? { taskId: id, ...review } : [])).sort((a, b) => a.at - b.at),
      blindReviews: ledger.blindReviews,
      cancelled: run.state.status === "cancelled",
      spent: ledger.spent(ledger.head.completedAt ?? site.clock()) ?? null,
      usage: usageOf(run.state.account.spent),
    });
  });
}

/** The task that a subject names, as `MISSION/TASK` or as `TASK` of the session's latest mission, if there is one. */
export function findTask(
  site: Site,
  subject: string,
  session?: string,
): Promise<{ name: string; settled: boolean } | undefined> {
  const [, id, taskId = subject] = /^([^/:]+)[/:](.+)$/.exec(subject) ?? [];
  return withMission({ site, session }, id, (mission) => {
    const task = mission.ledger.task(taskId);
    const settled = task?.status === "accepted" || task?.status === "rejected" || hasEnded(mission);
    return task && { name: `${mission.run.id}/${task.id}`, settled };
  }).catch((error) => {
    if (error instanceof BelayError && error.code === "UNKNOWN_RUN") return undefined;
    throw error;
  });
}

/** Whether a captain who wants to stop has anything left to do: not if the mission has ended, or only its user can help. */
export function canGoOn(site: Site, id: string): Promise<boolean> {
  return withMission({ site }, id, (mission) => {
    const { ledger } = mission;
    const { active, needs_review } = ledger.byStatus;
    return !hasEnded(mission) && (ledger.spent(site.clock()) === undefined || active.size + needs_review.size > 0);
  });
}

function hasEnded({ run, ledger }: Mission): boolean {
  return ledger.head.status === "completed" || run.state.status !== "running";
}
