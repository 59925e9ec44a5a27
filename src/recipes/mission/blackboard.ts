/** The blackboard: pointers to files, each with a type, a hash and the task that made it. */
import { z } from "zod";
import { BelayError, messageOf, refusal } from "../../base/errors.js";
import { type Json, own } from "../../base/json.js";
import { LIMITS } from "../../base/limits.js";
import { count, lines } from "../../base/words.js";
import type { MissionArtifact, MissionTask } from "../../formats/mission/record.js";
import { checkShape } from "../../gates/shape.js";
import { readTextFile } from "../../workspace/text-file.js";
import { defineTool } from "../tool.js";
import { withMission } from "./desk.js";
import type { Mission } from "./mission.js";
import { bullets, clip, LISTED, limit, name, newId, ofMission, ofTask, path, remark } from "./words.js";

/** Why an artifact is not to be built on, if it is not. */
async function flawOf(
  { ledger, files }: Mission,
  { taskId, path, sha256 }: MissionArtifact,
): Promise<string | undefined> {
  if (ledger.task(taskId)?.status === "rejected") return `${taskId} was rejected`;
  return sha256 === null ? "it has no hash" : files.problemWith({ path, sha256 });
}

/** The types that a task requires, and of which no sound artifact is published. */
export async function lackingArtifacts(mission: Mission, { requiredArtifacts }: MissionTask): Promise<string[]> {
  const isThere = async (type: string): Promise<boolean> => {
    const all = mission.ledger.artifactsByType.get(type) ?? [];
    for (let at = all.length - 1; at >= 0; at--) if (!(await flawOf(mission, all[at] as MissionArtifact))) return true;
    return false;
  };
  const lacking: string[] = [];
  for (const type of requiredArtifacts) if (!(await isThere(type))) lacking.push(type);
  return lacking;
}

export async function describeArtifacts(mission: Mission, artifacts: MissionArtifact[]): Promise<string[]> {
  const described: string[] = [];
  for (const artifact of artifacts) {
    const { id, type, path, taskId, sha256, summary } = artifact;
    const flaw = await flawOf(mission, artifact);
    const standing = flaw ? `DO NOT USE: ${flaw}` : `sha256 ${sha256?.slice(0, 12)}`;
    described.push(
      `${id} [${type}] ${mission.files.shown(path)} from ${taskId} (${standing})${summary && `: ${clip(summary, 300)}`}`,
    );
  }
  return described;
}

export const publish = defineTool({
  name: "mission_publish_artifact",
  description:
    "Put a file that a claimed task made on the blackboard, for other tasks. It counts until it changes or the task is rejected.",
  input: z.strictObject({
    ...ofTask,
    artifact_type: name.describe("Such as research-brief, design or dataset."),
    path,
    summary: remark,
  }),
  run: (context, { task_id, artifact_type: type, path, summary = "", mission_id }) =>
    withMission(context, mission_id, async (mission) => {
      const task = mission.task(task_id);
      const file = await mission.files.hashed(path);
      requireShape(mission, type, file.path);
      return mission.change(async () => {
        if (task.status === "open" || task.status === "rejected")
          throw refusal(
            `${task.id} is ${task.status}, so it has no work to publish. Publish from a task that you have claimed.`,
          );
        const { now } = mission.run;
        const artifact = { id: newId("art", now), taskId: task.id, type, ...file, summary, at: now };
        await mission.note({ event: "artifact-published", artifact });
        return `Published ${artifact.id} [${type}] ${mission.files.shown(file.path)} (sha256 ${file.sha256.slice(0, 12)}).`;
      });
    }),
});

function requireShape({ ledger, files }: Mission, type: string, path: string): void {
  const schema = own(ledger.head.artifactSchemas, type);
  if (schema === undefined) return;
  const unfit = (why: string): BelayError =>
    new BelayError("BAD_INPUT", `${files.shown(path)} is no ${type}: ${why}\nMend it, and publish it again.`);
  let value: Json;
  try {
    value = JSON.parse(readTextFile(files.absolute(path), { name: path, mostBytes: LIMITS.artifactBytes }));
  } catch (error) {
    throw unfit(`it must be JSON (${messageOf(error)}).`);
  }
  const verdict = checkShape(schema, value);
  if (verdict.result !== "pass") throw unfit(verdict.reason);
}

export const consume = defineTool({
  name: "mission_consume_artifacts",
  description: "List artifacts on the blackboard, oldest first. Nothing is removed.",
  input: z.strictObject({
    artifact_type: name.optional(),
    producer_task_id: name.optional(),
    limit,
    offset: z.int().min(0).default(0),
    ...ofMission,
  }),
  run: (context, { artifact_type: type, producer_task_id: producer, limit = LISTED, offset, mission_id }) =>
    withMission(context, mission_id, async (mission) => {
      const { artifactsByTask, artifactsByType, head } = mission.ledger;
      const ofProducer =
        producer && (artifactsByTask.get(mission.task(producer).id) ?? []).filter((one) => !type || one.type === type);
      const matching = ofProducer || (type ? (artifactsByType.get(type) ?? []) : head.artifacts);
      if (matching.length === 0) return "No matching artifacts.";
      const described = await describeArtifacts(mission, matching.slice(offset, offset + limit));
      return lines(
        `${count(matching.length, "artifact")}:`,
        bullets(described, matching.length - offset, `Go on with offset ${offset + limit}.`),
      );
    }),
});
