/** Reading a mission.json, whether Belay wrote it or the DSH long-run suite did. */
import { z } from "zod";
import { BelayError, messageOf } from "../../base/errors.js";
import { Report } from "../../plan/faults.js";
import { validate } from "../../plan/validate.js";
import { DECISIONS, ID, type MissionRecord, POLICIES, STATUSES } from "./record.js";

/** Older files leave out what newer ones give as null. */
const or = <T>(schema: z.ZodType<T>, absent: () => T): z.ZodType<T> =>
  schema.nullish().transform((value) => value ?? absent());
const maybe = <T>(schema: z.ZodType<T>): z.ZodType<T | null> => or<T | null>(schema, () => null);
const listOf = <T>(schema: z.ZodType<T>): z.ZodType<T[]> => or(z.array(schema), () => []);
const text = or(z.string(), () => "");
const number = or(z.number(), () => 0);
const [someText, someNumber, texts] = [maybe(z.string()), maybe(z.number()), listOf(z.string())];
const [no, yes] = [or(z.boolean(), () => false), or(z.boolean(), () => true)];
const map = or(z.record(z.string(), z.unknown()), () => ({}));

export const idSchema = z.string().regex(ID, "An id is up to 80 letters, digits and dashes, and starts with no dash.");

export const verificationPlanSchema = z.looseObject({
  requiredEvidence: z.array(z.string().min(1)).optional().describe("Names of files that the evidence must include."),
  checkCommand: z
    .string()
    .optional()
    .describe("A shell line that must exit 0. Belay runs it on submit, sandboxed and offline."),
});

const hashes = listOf(z.object({ path: z.string(), sha256: someText })).transform((all) =>
  all.filter(({ sha256 }) => sha256),
);
const receipt = z.looseObject({ attemptId: text, at: number, evidenceHashes: hashes });

const attempt = z.looseObject({
  attemptId: text,
  at: number,
  assignee: someText,
  evidence: listOf(z.looseObject({ path: z.string(), kind: text, description: text })),
  result: someText,
  outcome: someText,
  receipt: or(receipt, () => ({ attemptId: "", at: 0, evidenceHashes: [] })),
});

const task = z.looseObject({
  id: idSchema,
  title: z.string().min(1),
  status: z.enum(STATUSES),
  kind: text,
  acceptance: z.array(z.string().min(1)).min(1),
  dependencies: texts,
  capabilities: texts,
  requiredArtifacts: texts,
  verificationPlan: or(verificationPlanSchema, () => ({})),
  guidance: someText,
  scrutinyLevel: or(z.string(), () => "standard"),
  replaces: someText,
  assignee: someText,
  reservedFor: z.string().nullish(),
  attempts: listOf(attempt),
  review: maybe(
    z.looseObject({
      reviewer: text,
      verdict: z.enum(["pass", "reject"]),
      reportPath: someText,
      gap: someText,
      selfReported: yes,
      at: number,
    }),
  ),
  supersededBy: someText,
  claimedBy: someText,
  claimedAt: someNumber,
  leaseExpiresAt: someNumber,
  claimAttempts: number,
  holders: texts,
  leaseBlocked: no,
  blockedReason: someText,
  checkedAt: someNumber,
  outcome: someText,
  workReceipt: maybe(receipt),
  createdAt: number,
  updatedAt: number,
});

const mission = z.looseObject({
  id: idSchema,
  title: text,
  createdAt: z.number(),
  updatedAt: number,
  status: z.enum(["active", "completed"]),
  goals: texts,
  successCriteria: texts,
  terminationPolicy: or(z.enum(POLICIES), () => "success" as const),
  budget: or(z.looseObject({ maxRounds: z.number().nullish(), maxHours: z.number().nullish() }), () => ({})),
  currentRound: number,
  tasks: z.record(z.string(), task),
  registry: map,
  journal: listOf(z.looseObject({ at: number, event: z.string() })),
  artifacts: listOf(
    z.looseObject({
      id: text,
      taskId: text,
      type: z.string(),
      path: z.string(),
      sha256: someText,
      summary: text,
      at: number,
    }),
  ),
  artifactSchemas: map,
  blindReview: maybe(
    z.looseObject({
      submissionPath: z.string(),
      sha256: someText,
      criteria: number,
      avgRating: z.number(),
      nReviews: number,
      decision: z.enum(DECISIONS),
      selfRating: someNumber,
      calibrationGap: someNumber,
      topWeaknesses: texts,
      reviewer: someText,
      selfReported: yes,
      at: number,
    }),
  ),
  finalAudit: maybe(
    z.looseObject({
      mapping: listOf(z.object({ criterionIndex: z.number(), taskId: z.string(), evidencePaths: texts })),
      passed: z.boolean(),
      gaps: texts,
      at: number,
    }),
  ),
  completedAt: someNumber,
  reportPath: someText,
  scope: or(z.enum(["workspace", "session"]), () => "workspace" as const),
  sessionId: someText,
});

export function readMission(json: string, file: string): MissionRecord {
  let value: unknown;
  try {
    value = JSON.parse(json);
  } catch (error) {
    throw new BelayError("BAD_INPUT", `${file} is not JSON: ${messageOf(error)}. Mend it, or restore it from a copy.`);
  }
  const report = new Report();
  const place = report.root({ file });
  const { data } = validate(mission, value, place);
  const seen = new Set<string>();
  for (const [key, one] of Object.entries(data?.tasks ?? {})) {
    if (seen.has(one.id.toLowerCase()))
      place.at("tasks", key).fault(`Another task has the id ${one.id}.`, "Change one.");
    seen.add(one.id.toLowerCase());
    if (one.reservedFor === undefined) one.reservedFor = one.claimAttempts === 0 ? one.assignee : null;
    if (one.holders.length === 0 && one.status !== "open")
      one.holders = [one.assignee, one.claimedBy].flatMap((name) => name ?? []);
  }
  if (!report.clean) throw report.error("BAD_INPUT", file);
  return data as unknown as MissionRecord;
}
