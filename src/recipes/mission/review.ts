/** From a submission to a verdict: the task's check, which Belay runs, and then its review, which another actor leases. */
import { z } from "zod";
import { refusal } from "../../base/errors.js";
import { lines } from "../../base/words.js";
import { COMMAND_LANE, HOST_LANE } from "../../core/leases.js";
import type { Task } from "../../core/state.js";
import { report } from "../../engine/drive/reports.js";
import { lease } from "../../engine/steer/protocol.js";
import { type Attempt, type MissionTask, type Review, same } from "../../formats/mission/record.js";
import { missingEvidence } from "../../formats/mission/rules.js";
import { stepOfTask } from "../../formats/mission/steps.js";
import { defineTool, type ToolContext } from "../tool.js";
import { deskOf, withMission } from "./desk.js";
import type { Mission } from "./mission.js";
import { name, ofTask, path, remark } from "./words.js";

/** Runs a check that is owed: a new one, one whose process died, or one that could not run before. */
export async function runCheck(context: ToolContext, id: string, taskId: string): Promise<void> {
  const owed = await withMission(context, id, async (mission) => {
    const task = mission.task(taskId);
    if (mission.nodeOf(task)?.hold) {
      await mission.change(
        () => mission.nodeOf(task)?.hold && mission.run.emit({ type: "freed", path: stepOfTask(task.id) }),
      );
    }
    return task.status === "needs_review" && mission.ledger.watched.has(task);
  });
  if (owed) await deskOf(context.site).drive(id, stepOfTask(taskId), context.patienceMs, true);
}

/** What has become of a submitted task, and what is to be done about it. */
export function afterSubmission(mission: Mission, task: MissionTask): string {
  const { id, status, review, checkedAt } = task;
  if (status === "accepted") return "Next: mission_ready, or mission_status to see what is left.";
  if (status === "rejected")
    return lines(
      `Gap: ${review?.gap}`,
      `A follow-up is required: add a task with replaces "${id}", by mission_add_tasks.`,
    );
  if (mission.ledger.watched.has(task)) return whyUnchecked(mission, task);
  return `${checkedAt === null ? "" : "Its checkCommand passed. "}Next: someone who did not work on it calls mission_review.`;
}

function whyUnchecked(mission: Mission, task: MissionTask): string {
  const hold = mission.nodeOf(task)?.hold;
  const stall = mission.run.state.stalls[COMMAND_LANE];
  if (hold)
    return `Its checkCommand could not run: ${hold.reason}\nMend that and call mission_review, which tries it again; or reject the task.`;
  if (stall)
    return `Its checkCommand cannot start: ${stall.reason}. Ask the user to see \`belay status ${mission.run.id}\`.`;
  return "Its checkCommand is still running. Call mission_review in a while.";
}

/** Inside a transaction: takes the review's lease and answers it. */
export async function answerReview(
  mission: Mission,
  task: MissionTask,
  { reviewer, verdict, gap }: Pick<Review, "reviewer" | "verdict" | "gap">,
): Promise<void> {
  const { run } = mission;
  const [call] = mission.nodeOf(task)?.errands ?? [];
  if (call === undefined) {
    run.emit({
      type: "faulted",
      path: stepOfTask(task.id),
      reason: run.reason(`${reviewer} rejected it unchecked: ${gap}`),
    });
    return;
  }
  // A finding must quote the work, and a gap is about the attempt as a whole.
  const findings = [{ quote: task.attempts.at(-1)?.attemptId, problem: gap ?? "" }];
  const value = verdict === "pass" ? { findings: [], verdict } : { findings, verdict: "fail" };
  await report(run, lease(run, call as Task, HOST_LANE, reviewer), { kind: "output", value });
}

export const review = defineTool({
  name: "mission_review",
  description: "Pass or reject a submitted task, as someone who did not work on it. Both are final, and take a round.",
  input: z.strictObject({
    ...ofTask,
    verdict: z.enum(["pass", "reject"]),
    reviewer: name,
    report_path: path.optional(),
    gap: remark.describe("Required to reject: what is missing."),
  }),
  async run(context, { task_id, verdict, reviewer, report_path, gap, mission_id }) {
    const id = await withMission(context, mission_id, (mission) => {
      requireReviewable(mission.task(task_id), reviewer);
      return mission.run.id;
    });
    if (verdict === "reject" && !gap)
      throw refusal("A rejection needs a gap. Say what is missing, so that a follow-up can mend it.");
    if (verdict === "pass") await runCheck(context, id, task_id);
    return withMission(context, id, async (mission) => {
      const task = mission.task(task_id);
      const reportPath = report_path === undefined ? null : mission.files.locate(report_path);
      if (task.status === "rejected")
        throw refusal(
          lines(`${task.id} has just been rejected by ${task.review?.reviewer}.`, afterSubmission(mission, task)),
        );
      if (verdict === "pass") await requireEvidence(mission, task);
      return mission.change(async () => {
        requireReviewable(task, reviewer);
        if (mission.ledger.watched.has(task) && (verdict === "pass" || mission.nodeOf(task)?.lease))
          throw refusal(`${task.id} cannot be reviewed yet. ${whyUnchecked(mission, task)}`);
        const said = { reviewer, verdict, reportPath, gap: gap || null, selfReported: true };
        await answerReview(mission, task, said);
        await mission.note({ event: "task-reviewed", taskId: task.id, ...said });
        const headline = `${task.id} is ${task.status}, by a self-reported review from ${reviewer}. round=${mission.ledger.head.currentRound}`;
        return lines(headline, afterSubmission(mission, task));
      });
    });
  },
});

function requireReviewable({ id, status, holders }: MissionTask, reviewer: string): void {
  if (status !== "needs_review")
    throw refusal(`${id} is ${status}, not needs_review. See mission_status for the tasks that wait for a review.`);
  if (holders.some((holder) => same(holder, reviewer)))
    throw refusal(`${reviewer} has worked on ${id}, and may not review it. Have someone else do so.`);
}

async function requireEvidence({ files }: Mission, task: MissionTask): Promise<void> {
  const problems = [
    ...missingEvidence(task).map((name) => `the required evidence ${name} is missing`),
    ...(await files.problemsWith((task.attempts.at(-1) as Attempt).receipt.evidenceHashes)),
  ];
  if (problems.length > 0)
    throw refusal(
      `${task.id} cannot pass: ${problems.join("; ")}. Reject it, or put back the files as they were submitted.`,
    );
}
