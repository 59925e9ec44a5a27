/** Noting what the engine has done by itself, perhaps in another process: ended a lease, run a check, finished a review. */
import type { Artifact } from "../../core/records.js";
import { combine, type Opinion } from "../../formats/mission/blind.js";
import type { Note } from "../../formats/mission/notes.js";
import { CHECKER, type MissionTask } from "../../formats/mission/record.js";
import { stepOfTask } from "../../formats/mission/steps.js";
import type { Mission } from "./mission.js";

export function isBehindEngine(mission: Mission): boolean {
  const { watched, blindRequest } = mission.ledger;
  if (blindRequest && mission.run.state.root.slots.get(blindRequest.step)?.outcome) return true;
  return [...watched].some((task) => unnoted(mission, task).length > 0 || isRipe(mission, task));
}

export async function catchUpWithEngine(mission: Mission): Promise<void> {
  const { ledger, run } = mission;
  for (const note of [...ledger.watched].flatMap((task) => unnoted(mission, task))) await mission.note(note);
  for (const task of [...ledger.watched].filter((task) => isRipe(mission, task)))
    await (await import("./harvest.js")).harvest(mission, task);
  const request = ledger.blindRequest;
  const outcome = request && run.state.root.slots.get(request.step)?.outcome;
  if (!request || !outcome) return;
  if (outcome.status === "accepted") {
    const opinions = (await run.values.load(outcome.artifact as Artifact)) as unknown as Opinion[];
    await mission.note({ event: "blind-review", review: combine(request, opinions, run.now) });
  } else {
    await mission.note({ event: "blind-review-failed", reason: outcome.reason ?? "" });
  }
}

function isRipe({ run }: Mission, { id, unattended }: MissionTask): boolean {
  return unattended === true && run.state.root.slots.get(stepOfTask(id))?.outcome !== undefined;
}

function unnoted(mission: Mission, task: MissionTask): Note[] {
  const { id: taskId, status } = task;
  const slot = mission.run.state.root.slots.get(stepOfTask(taskId));
  // A mission that ends on a spent budget drops its unfinished steps.
  if (slot === undefined || task.unattended) return [];
  const [node, outcome] = [mission.nodeOf(task), slot.outcome];
  if (status === "active") {
    if (node?.lease) return [];
    const worker = task.claimedBy as string;
    const blocked: Note[] = outcome
      ? [{ event: "task-blocked", taskId, reason: `reclaimed_3_times_last_worker=${worker}` }]
      : [];
    return [{ event: "task-reclaimed", taskId, worker }, ...blocked];
  }
  if (outcome === undefined) return node?.errands?.size ? [{ event: "task-checked", taskId }] : [];
  const gap = outcome.reason ?? null;
  return [
    {
      event: "task-reviewed",
      taskId,
      reviewer: CHECKER,
      verdict: "reject",
      reportPath: null,
      gap,
      selfReported: false,
    },
  ];
}
