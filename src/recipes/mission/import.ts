/** Taking in a mission.json: its record is kept, and each task's step is brought to where the file says it is. */
import { existsSync, readFileSync } from "node:fs";
import { dirname, join, relative, resolve } from "node:path";
import { z } from "zod";
import { BelayError, messageOf, refusal } from "../../base/errors.js";
import { requireText } from "../../base/text.js";
import { count, lines } from "../../base/words.js";
import { HOST_LANE } from "../../core/leases.js";
import type { Task } from "../../core/state.js";
import { report } from "../../engine/drive/reports.js";
import { lease } from "../../engine/steer/protocol.js";
import { Ledger } from "../../formats/mission/ledger.js";
import { idSchema, readMission } from "../../formats/mission/read.js";
import { CAPTAIN, isUrl, type MissionRecord, type MissionTask } from "../../formats/mission/record.js";
import { inconsistencies, inconsistenciesOf } from "../../formats/mission/rules.js";
import { stepOfTask, taskStep } from "../../formats/mission/steps.js";
import { defineTool } from "../tool.js";
import { Evidence, missionFolder } from "./evidence.js";
import { recordFile, replace } from "./files.js";
import type { Mission } from "./mission.js";
import { answerReview } from "./review.js";
import { beginMission } from "./start.js";
import { bounded, newId, path } from "./words.js";

export function readRecord(dir: string, file: string): { record: MissionRecord; text: string } {
  let bytes: Buffer;
  try {
    bytes = readFileSync(resolve(dir, file));
  } catch (cause) {
    throw new BelayError("BAD_INPUT", `Cannot read ${file}: ${messageOf(cause)}. Name a mission.json.`, { cause });
  }
  return { record: readMission(requireText(bytes, file), file), text: bytes.toString() };
}

export const importMission = defineTool({
  name: "mission_import",
  description: "Take in an existing mission.json, and make it the latest mission.",
  input: z.strictObject({ path, mission_id: idSchema.optional().describe("The default is the id in the file.") }),
  async run(context, { path, mission_id }) {
    const { dir, journal } = context.site;
    const { record, text } = readRecord(dir, path);
    const id = mission_id ?? record.id;
    const [source, target] = [resolve(dir, path), recordFile(dir, id)];
    const inPlace = source === target;
    if ((await journal.find(id)) || (!inPlace && existsSync(target)))
      throw refusal(`The id ${id} is taken. Give another mission_id.`);
    record.id = id;
    await rebase(record, new Evidence(dirname(source), dir), missionFolder(dir, id));
    mend(record, path, context.site.clock());
    const copy = join(missionFolder(dir, id), "mission.imported.json");
    await beginMission(context, record, async (mission) => {
      await restore(mission);
      if (inPlace) await replace(copy, text);
    });
    return lines(
      `Mission imported: ${id}, with ${count(Object.keys(record.tasks).length, "task")}. Its reviews count as self-reported.`,
      inPlace && `Belay now writes that file. The original is kept as ${relative(dir, copy)}.`,
      "Next: mission_status.",
    );
  },
});

/** Makes its paths lead from the mission's new folder, and hashes the files that it only named. */
async function rebase(record: MissionRecord, from: Evidence, folder: string): Promise<void> {
  const moved = (path: string): string => (isUrl(path) ? path : relative(folder, from.absolute(path)));
  const hashOf = async (path: string): Promise<string | null> => (!isUrl(path) && (await from.hashOf(path))) || null;
  for (const { attempts, workReceipt, review } of Object.values(record.tasks)) {
    for (const { evidence, receipt } of attempts) {
      const recorded = new Map(receipt.evidenceHashes.map(({ path, sha256 }) => [moved(path), sha256]));
      for (const item of evidence) {
        const sha256 = recorded.get(moved(item.path)) ?? (await hashOf(item.path));
        item.path = moved(item.path);
        if (sha256) recorded.set(item.path, sha256);
      }
      receipt.evidenceHashes = [...recorded].map(([path, sha256]) => ({ path, sha256 }));
    }
    for (const file of workReceipt?.evidenceHashes ?? []) file.path = moved(file.path);
    if (review)
      Object.assign(review, { selfReported: true, reportPath: review.reportPath && moved(review.reportPath) });
  }
  for (const artifact of record.artifacts)
    Object.assign(artifact, { sha256: artifact.sha256 ?? (await hashOf(artifact.path)), path: moved(artifact.path) });
  for (const entry of record.finalAudit?.mapping ?? []) entry.evidencePaths = entry.evidencePaths.map(moved);
  record.reportPath &&= moved(record.reportPath);
  const review = record.blindReview;
  if (review)
    Object.assign(review, { submissionPath: moved(review.submissionPath), selfReported: true, reviewer: null });
}

/** Puts right what the engine has no state for, and refuses what cannot be put right. */
function mend(record: MissionRecord, file: string, now: number): void {
  const ledger = new Ledger(record);
  const bad = (id: string, why: string): BelayError =>
    new BelayError("BAD_INPUT", `${file}: tasks.${id}: ${why} Correct the file, and import it again.`);
  // What is taken in as accepted or completed is never looked at again.
  const unearned =
    record.status === "completed"
      ? inconsistencies(ledger, true)
      : [...ledger.byStatus.accepted].flatMap(inconsistenciesOf);
  if (unearned.length > 0)
    throw new BelayError(
      "BAD_INPUT",
      lines(
        `${file} claims more than it shows, so nothing was saved:`,
        bounded(unearned),
        "Set what is unfinished back to active or open in the file, and import it again.",
      ),
    );
  const latest = (id: string, from: string, seen = new Set<string>()): string => {
    const task = ledger.task(id);
    if (!task || seen.has(task.id))
      throw bad(from, task ? "Its follow-ups replace each other." : `It names ${id}, and there is no such task.`);
    return task.supersededBy ? latest(task.supersededBy, from, seen.add(task.id)) : task.id;
  };
  for (const task of ledger.tasks.values()) {
    const { id, status, attempts } = task;
    latest(id, id);
    Object.assign(task, { part: undefined, unattended: undefined });
    if (status === "needs_review" && attempts.length === 0) throw bad(id, "It waits for a review, and has no attempt.");
    if (status === "open" || status === "active")
      task.dependencies = [...new Set(task.dependencies.map((other) => latest(other, id)))].filter(
        (other) => other !== id,
      );
    if (status === "open") Object.assign(task, { leaseBlocked: false, blockedReason: null });
    if (status === "active")
      Object.assign(task, {
        claimedBy: task.claimedBy ?? task.assignee ?? CAPTAIN,
        leaseExpiresAt: task.leaseExpiresAt ?? now,
      });
    if (status === "needs_review") task.checkedAt = null;
    for (const attempt of attempts) attempt.attemptId ||= newId("a", now);
  }
  if (record.status === "active" && record.finalAudit?.passed)
    record.finalAudit = { ...record.finalAudit, passed: false, gaps: ["it was made before the import"] };
}

async function restore(mission: Mission): Promise<void> {
  const { ledger, run } = mission;
  const completed = ledger.head.status === "completed";
  const isSettled = ({ status }: MissionTask): boolean => status === "accepted" || status === "rejected";
  const tasks = [...ledger.tasks.values()].filter((task) => !completed || isSettled(task));
  // Work that has begun waits for nothing, and what has been decided is not checked again.
  const stepOf = (task: MissionTask) =>
    taskStep({
      ...task,
      ...(task.status !== "open" && { dependencies: [] }),
      ...(isSettled(task) && { verificationPlan: {} }),
    });
  if (tasks.length > 0)
    await mission.amend({ add: Object.fromEntries(tasks.map((task) => [stepOfTask(task.id), stepOf(task)])) });
  for (const task of tasks.filter(({ status }) => status !== "open")) {
    const { status, claimedBy, assignee, leaseExpiresAt, attempts, review } = task;
    const held = lease(
      run,
      mission.nodeOf(task) as Task,
      HOST_LANE,
      claimedBy ?? assignee ?? CAPTAIN,
      leaseExpiresAt ?? undefined,
    );
    if (status === "rejected") await report(run, held, { kind: "failed", reason: review?.gap ?? "it was rejected" });
    else if (status !== "active") await report(run, held, { kind: "output", value: attempts.at(-1) ?? null });
    if (status !== "accepted") continue;
    await mission.evaluate();
    await answerReview(mission, task, { reviewer: review?.reviewer ?? "", verdict: "pass", gap: null });
  }
  if (completed) run.emit({ type: "closed" });
  await mission.evaluate();
}
