/** Recording a task that the engine has taken through a model, its check and its review. */
import { join } from "node:path";
import { isObject, type Json } from "../../base/json.js";
import type { Artifact } from "../../core/records.js";
import { slotOf } from "../../core/scopes.js";
import type { Outcome } from "../../core/state.js";
import { entriesOf } from "../../engine/store/history.js";
import { type Attempt, type MissionTask, PROOF } from "../../formats/mission/record.js";
import { stepOfTask } from "../../formats/mission/steps.js";
import { type Made, WORK } from "../../formats/mission/unattended.js";
import { replace } from "./files.js";
import type { Mission } from "./mission.js";
import { newId } from "./words.js";

/** Inside a transaction. What the task made is copied to a file, which is its evidence. */
export async function harvest(mission: Mission, task: MissionTask): Promise<void> {
  const { run, files } = mission;
  const { id: taskId, assignee } = task;
  const { status, artifact, reason } = slotOf(run.state.root, stepOfTask(taskId)).outcome as Outcome;
  const review = { event: "task-reviewed", taskId, reviewer: "Belay", reportPath: null, selfReported: false } as const;
  if (status !== "accepted") return mission.note({ ...review, verdict: "reject", gap: reason ?? null });

  const output = await run.values.load(artifact as Artifact);
  const { changes, answers } =
    task.part === PROOF ? (output as unknown as Made) : { changes: await changesOf(mission, task), answers: [output] };
  const path = join("work", `${taskId}.txt`);
  await replace(
    files.absolute(path),
    `${[...(answers as Json[]).map(readable), changes].filter(Boolean).join("\n\n")}\n`,
  );
  const made = { attemptId: newId("a", run.now), at: run.now };
  const attempt: Attempt = {
    ...made,
    assignee,
    evidence: [{ path, kind: "file", description: "" }],
    result: null,
    outcome: "success",
    receipt: { ...made, evidenceHashes: [await files.hashed(path)] },
  };
  await mission.note({ event: "task-submitted", taskId, attempt });
  if (task.verificationPlan.checkCommand) await mission.note({ event: "task-checked", taskId });
  await mission.note({ ...review, verdict: "pass", gap: null });
}

async function changesOf({ run }: Mission, { id }: MissionTask): Promise<string> {
  let diff = "";
  for await (const entries of entriesOf(run, `${stepOfTask(id)}.${WORK}`)) {
    for (const { status, change } of entries)
      if (status === "accepted" && change) diff += await (await run.site.repository()).diff(change.base, change.commit);
  }
  return diff;
}

/** A module's answer is often one text under one key. */
function readable(answer: Json): string {
  const [only, ...others] = isObject(answer) ? Object.values(answer) : [answer];
  return typeof only === "string" && others.length === 0 ? only : JSON.stringify(answer, null, 2);
}
