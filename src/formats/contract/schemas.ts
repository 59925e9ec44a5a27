/** The shapes of an orchestration contract, a task contract, and the limits that a project sets on them. */
import { z } from "zod";
import { PATTERNS } from "../orchestrate/patterns.js";

export const ID = /^[a-z0-9][a-z0-9._-]*$/;
const PLACEHOLDER = /^(tbd|todo|n\/?a|fill me|replace me)$/i;

const text = z.string().trim().min(1);
const texts = z.array(text).default([]);
const id = z.string().regex(ID, "must be lower-case letters, digits, dots, dashes and underscores");
const ids = z
  .array(id)
  .refine((all) => new Set(all).size === all.length, "must not name one twice")
  .default([]);
const localPath = text
  .refine((path) => !/^([a-z][\w+.-]*:|[\\/])|(^|[\\/])\.\.([\\/]|$)/i.test(path), "must stay inside the project root")
  .refine((path) => !/(^|\/)\.(git|belay)(\/|$)/i.test(path), "must not be in a folder that belongs to git or Belay")
  .refine((path) => !/(^|\/)\.?$/.test(path), "must name a file");

const lane = z.strictObject({
  id,
  title: text,
  role: z.enum(["explore", "plan", "implementation", "review", "red-team", "synthesis", "supervisor"]),
  toolPolicy: z.enum(["read-only", "review-only", "mutating"]),
  required: z.boolean().optional(),
  requiredReviewer: id.optional(),
  requiresEvidence: z.literal(true).optional(),
  prompt: text,
  outputPath: localPath,
});

export const contractSchema = z.strictObject({
  schemaVersion: z.literal(1),
  id,
  taskId: id.optional(),
  featureId: id.optional(),
  pattern: z.enum(PATTERNS),
  maxConcurrency: z.int().min(1),
  permissionProfile: z.enum(["read-only", "review-only", "mixed", "mutation"]),
  requiredReviewers: ids,
  requiredArtifacts: z
    .array(z.enum(["manifest", "summary", "transcripts", "synthesis", "review-decisions", "evidence"]))
    .min(1),
  lanes: z.array(lane).min(1),
});

const proof = text.refine((written) => !PLACEHOLDER.test(written), "must not be a placeholder").optional();
const verification = z
  .strictObject({ command: proof, artifact: proof, manual: proof })
  .refine((ways) => Object.keys(ways).length > 0, "must have a command, an artifact or a manual check");

export const taskSchema = z.strictObject({
  schemaVersion: z.literal(1),
  id,
  type: z.enum(["feature", "bugfix", "refactor", "release", "docs", "harness"]),
  riskTier: z.enum(["tiny", "normal", "high-risk"]),
  scope: z.strictObject({ summary: text, goals: texts, nonGoals: texts, allowedLayers: texts }),
  acceptance: z.array(z.strictObject({ id: text, description: text, verification })).min(1),
  requiresAdr: z.boolean().default(false),
  requiredReviewers: ids,
  permissions: z.strictObject({ allow: z.array(text).min(1), deny: texts }),
  doneRequires: z.array(z.enum(["structural", "lint", "tests", "smoke", "ui", "review", "evidence-bundle"])),
  evidencePath: localPath,
});

/** The file has settings for other programs too. */
export const configSchema = z.object({
  orchestration: z
    .object({
      maxConcurrency: z.int().min(1).default(3),
      maxAgents: z.int().min(1).default(6),
      allowedPatterns: z.array(z.enum(PATTERNS)).default([...PATTERNS]),
    })
    .prefault({}),
});

export type Contract = z.infer<typeof contractSchema>;
export type ContractLane = z.infer<typeof lane>;
export type Task = z.infer<typeof taskSchema>;
export type Bounds = z.infer<typeof configSchema>["orchestration"];
