/** Ending a mission: the audit, the check and the completion. */
import { existsSync } from "node:fs";
import { dirname, resolve } from "node:path";
import { z } from "zod";
import { refusal } from "../../base/errors.js";
import { count, lines } from "../../base/words.js";
import { isRejection, sourceOfReview } from "../../formats/mission/blind.js";
import { Ledger } from "../../formats/mission/ledger.js";
import { type Audit, isUrl, type MissionTask } from "../../formats/mission/record.js";
import {
  changedChecks,
  inconsistencies,
  isOutOfBudget,
  unmappedCriteria,
  unsuccessful,
} from "../../formats/mission/rules.js";
import { stepOfTask } from "../../formats/mission/steps.js";
import { defineTool } from "../tool.js";
import { deskOf, withMission } from "./desk.js";
import { Evidence } from "./evidence.js";
import { readRecord } from "./import.js";
import type { Mission } from "./mission.js";
import { checksOf, dropRecheck, recheckGaps, requestRecheck } from "./recheck.js";
import { bounded, idsOf, name, ofMission, path } from "./words.js";

const mapping = z
  .array(
    z.strictObject({ criterionIndex: z.int().min(0).describe("From 0."), taskId: name, evidencePaths: z.array(path) }),
  )
  .min(1);

export const finalAudit = defineTool({
  name: "mission_final_audit",
  description:
    "Map every success criterion to an accepted task, and to files that it submitted. Their checks run again. Any later change undoes a pass.",
  input: z.strictObject({ mapping, ...ofMission }),
  isFailure: (reply) => reply.startsWith("Final audit: BLOCKED"),
  async run(context, { mapping, mission_id }) {
    const turn = (id: string | undefined) =>
      withMission(context, id, (mission) => mission.change(() => audit(mission, mapping)));
    const first = await turn(mission_id);
    if (typeof first === "string") return first;
    await deskOf(context.site).drive(first.id, first.step, context.patienceMs, true);
    const second = await turn(first.id);
    return typeof second === "string"
      ? second
      : "Final audit: under way. Its tasks' checks are running again. Call this again, with the same arguments, for the result.";
  },
});

/** Inside a transaction. Gives the verdict, or the step whose checks must run first. */
async function audit(mission: Mission, given: Audit["mapping"]): Promise<string | { id: string; step: string }> {
  const { ledger, files, run } = mission;
  const mapping = given.map((entry) => ({
    ...entry,
    evidencePaths: entry.evidencePaths.map((path) => asSubmitted(mission, entry.taskId, path)),
  }));
  const gaps = [...(await gapsIn(ledger, files, mapping)), ...unmappedCriteria(ledger, mapping)];
  const checks = gaps.length === 0 ? checksOf(mission, mapping) : [];
  if (checks.length > 0) {
    const step = await requestRecheck(mission, checks);
    const found = recheckGaps(mission, step);
    if (found === undefined) return { id: run.id, step };
    gaps.push(...found);
  }
  await dropRecheck(mission);
  await mission.note({ event: "final-audit", audit: { mapping, passed: gaps.length === 0, gaps, at: run.now } });
  if (gaps.length > 0) return lines("Final audit: BLOCKED", bounded(gaps), "Close these gaps, and audit again.");
  const left = await obstacles(mission);
  return lines(
    "Final audit: PASS",
    left.length === 0 ? "Next: mission_complete." : ["Before mission_complete:", ...bounded(left)],
  );
}

/** The path under which a task recorded this evidence, if it did. */
function asSubmitted({ ledger, files }: Mission, taskId: string, given: string): string {
  const evidence = ledger.task(taskId)?.attempts.at(-1)?.evidence ?? [];
  return files.readings(given).find((reading) => evidence.some(({ path }) => path === reading)) ?? given;
}

async function gapsIn(ledger: Ledger, files: Evidence, mapping: Audit["mapping"]): Promise<string[]> {
  const gaps: string[] = [];
  for (const { criterionIndex, taskId, evidencePaths } of mapping) {
    const found =
      criterionIndex < ledger.head.successCriteria.length
        ? await gapsOf(ledger, files, taskId, evidencePaths)
        : ["there is no such criterion"];
    gaps.push(...found.map((gap) => `success_criteria[${criterionIndex}]: ${gap}`));
  }
  return gaps;
}

async function gapsOf(ledger: Ledger, files: Evidence, taskId: string, paths: string[]): Promise<string[]> {
  const task = ledger.task(taskId);
  if (task?.status !== "accepted")
    return [task ? `${taskId} is ${task.status}, not accepted` : `unknown task ${taskId}`];
  const attempt = task.attempts.at(-1);
  const hashed = attempt?.receipt.evidenceHashes ?? [];
  const isSubmitted = (path: string): boolean =>
    (isUrl(path) ? (attempt?.evidence ?? []) : hashed).some((one) => one.path === path);
  const offered = `It submitted: ${idsOf(
    hashed.map(({ path }) => ({ id: files.shown(path) })),
    hashed.length,
  )}`;
  const changed = await files.problemsWith(
    hashed.filter(({ path }) => paths.includes(path)),
    ledger,
  );
  return [
    ...(paths.every(isUrl) ? [`no file is given as evidence from ${taskId}. ${offered}`] : []),
    ...paths.filter((path) => !isSubmitted(path)).map((path) => `${path} is not evidence of ${taskId}. ${offered}`),
    ...changed.map((problem) => `${problem}. Put it back, or have a new task submit it as it should be`),
  ];
}

/** What stands between a mission and its completion. */
async function obstacles({ ledger, files, run }: Mission): Promise<string[]> {
  const { finalAudit: audit } = ledger.head;
  const found = audit?.passed
    ? await gapsIn(ledger, files, audit.mapping)
    : [`the final audit has not passed${audit ? ` (${audit.gaps[0]})` : ""}: call mission_final_audit`];
  const outOfBudget = isOutOfBudget(ledger, run.now);
  found.push(...(await blindObstacles(ledger, files, outOfBudget)));
  if (outOfBudget) return found;
  const { unreplaced, byStatus } = ledger;
  if (unreplaced.size > 0)
    found.push(`rejected with no follow-up: ${idsOf(unreplaced, unreplaced.size)}. Add a task that replaces each`);
  for (const status of ["open", "active", "needs_review"] as const) {
    const tasks = byStatus[status];
    if (tasks.size > 0)
      found.push(`still ${status}: ${idsOf(tasks, tasks.size)}. Every task must be accepted or replaced`);
  }
  return [...found, ...unsuccessful(ledger).map((problem) => `${problem}. Add a task that succeeds, and audit that`)];
}

async function blindObstacles(
  { head, hasDeliverable, blindRequest, blindReviews, lastAccepted }: Ledger,
  files: Evidence,
  outOfBudget: boolean,
): Promise<string[]> {
  const review = head.blindReview;
  const again = "call mission_blind_review";
  if (blindRequest) return [`a blind review is under way: ${again} for its result`];
  if (review === null) return hasDeliverable ? [`the deliverable has had no blind review: ${again}`] : [];
  const { submissionPath: path, sha256, criteria, decision } = review;
  if (sha256 === null || criteria < head.successCriteria.length || (await files.problemWith({ path, sha256 })))
    return [`${files.shown(path)} or the criteria have changed since the blind review: ${again} again`];
  if (hasDeliverable && !lastAccepted.has(path) && ![...lastAccepted.keys()].some((one) => files.overlap(one, path)))
    return [`the blind review saw ${files.shown(path)}, which no accepted task submitted: ${again} on the deliverable`];
  if (outOfBudget) return [];
  if (decision === "reject") return [`the blind review rejected the deliverable: rework it, and ${again} again`];
  // Having something else reviewed does not answer a rejection.
  const audited = head.finalAudit?.mapping.flatMap(({ evidencePaths }) => evidencePaths) ?? [];
  for (const { submissionPath: other, sha256: rejected } of blindReviews.filter(isRejection)) {
    const counts = !files.isIn(other, path) && audited.some((one) => files.overlap(one, other));
    if (counts && (await files.hashOf(other)) === rejected)
      return [`a blind review rejected ${files.shown(other)}, which is as it was: rework it, and ${again} again`];
  }
  return [];
}

export const complete = defineTool({
  name: "mission_complete",
  description:
    "End the mission. It needs a passed audit, a blind review of any deliverable, and every task accepted or replaced.",
  input: z.strictObject({ report_path: path.optional(), ...ofMission }),
  run: (context, { report_path, mission_id }) =>
    withMission(context, mission_id, (mission) =>
      mission.change(async () => {
        const { ledger, files, run } = mission;
        const reportPath = report_path === undefined ? null : files.locate(report_path);
        const left = await obstacles(mission);
        if (left.length > 0) throw refusal(lines(`Mission ${run.id} cannot be completed yet:`, bounded(left)));
        const { open, active, needs_review } = ledger.byStatus;
        const unfinished = [...open, ...active, ...needs_review];
        await closePlan(mission, unfinished);
        await mission.note({ event: "completed", reportPath });
        const review = ledger.head.blindReview;
        const shortfalls = [
          ...unsuccessful(ledger),
          ...(unfinished.length > 0
            ? [`${count(unfinished.length, "task")} left unfinished: ${idsOf(unfinished, unfinished.length)}`]
            : []),
          ...(ledger.unreplaced.size > 0
            ? [`rejected with no follow-up: ${idsOf(ledger.unreplaced, ledger.unreplaced.size)}`]
            : []),
        ];
        const changed = changedChecks(ledger);
        return lines(
          `Mission completed: ${run.id}`,
          review && `Its blind review (${sourceOfReview(review)}) said ${review.decision}.`,
          changed.length > 0 && ["Tell the user that checks were changed:", ...bounded(changed)],
          shortfalls.length > 0 && [
            "It ended because its budget was spent. Tell the user that:",
            ...bounded(shortfalls),
          ],
        );
      }),
    ),
});

/** Inside a transaction. */
async function closePlan(mission: Mission, unfinished: MissionTask[]): Promise<void> {
  if (unfinished.length > 0) await mission.amend({ drop: unfinished.map(({ id }) => stepOfTask(id)) });
  mission.run.emit({ type: "closed" });
  await mission.evaluate();
}

export const check = defineTool({
  name: "mission_check",
  description:
    "Check that a mission's record is consistent, and that the evidence of every accepted task still has its hash.",
  input: z.strictObject({
    file: path.optional().describe("A mission.json to check as it is, without importing it."),
    final: z.boolean().default(false).describe("Also require a passed audit, and the report."),
    ...ofMission,
  }),
  isFailure: (reply) => reply.startsWith("mission_check: FAIL"),
  async run(context, { file, final, mission_id }) {
    const { dir } = context.site;
    if (file === undefined)
      return withMission(context, mission_id, ({ ledger, files }) => checked(ledger, files, final));
    return checked(new Ledger(readRecord(dir, file).record), new Evidence(dirname(resolve(dir, file)), dir), final);
  },
});

async function checked(ledger: Ledger, files: Evidence, final: boolean): Promise<string> {
  const problems = inconsistencies(ledger, final);
  for (const { id, attempts } of ledger.byStatus.accepted) {
    const found = await files.problemsWith(attempts.at(-1)?.receipt.evidenceHashes ?? [], ledger);
    problems.push(...found.map((problem) => `${id}: ${problem}`));
  }
  const { reportPath } = ledger.head;
  if (final && reportPath && !existsSync(files.absolute(reportPath)))
    problems.push(`the report ${files.shown(reportPath)} does not exist`);
  return problems.length === 0 ? "mission_check: PASS" : lines("mission_check: FAIL", bounded(problems));
}
