/** The shapes in which a model chooses calls. They list the allowed skills, so it can name no other. */
import type { JsonSchema } from "../../base/json.js";

const TEXT = { type: "string" };
const MOST_CALLS = 50;

export function callSchema(names: string[], more: JsonSchema = {}): JsonSchema {
  return {
    type: "object",
    required: ["skill"],
    additionalProperties: false,
    properties: { intent: TEXT, reason: TEXT, skill: { enum: names }, input: TEXT, ...more },
  };
}

export function listSchema(names: string[]): JsonSchema {
  const uses = { type: "array", items: { type: "integer", minimum: 1 } };
  return {
    type: "object",
    required: ["plan"],
    additionalProperties: false,
    properties: {
      plan: { type: "array", maxItems: MOST_CALLS, items: callSchema(names, { uses, run: { type: "boolean" } }) },
      notes: TEXT,
    },
  };
}
