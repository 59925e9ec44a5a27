/** Where a reply's given start ends and the model takes over. */
import type { LlamaModel } from "node-llama-cpp";
import type { JsonSchema } from "../../base/json.js";
import { splitBegin } from "../prompt.js";
import type { Request } from "../worker.js";

export interface Opening {
  /** Ends the prompt. */
  text: string;
  /** What the model must write before a JSON answer. */
  gap: string;
}

/**
 * Tokenizers join a space to the word or the minus sign after it, so a space that was fed in would rule out what the
 * model is used to writing. It is fed only where it is a token of its own, which saves a pass through the model.
 */
export function openingOf({ begin, schema }: Request, model: LlamaModel): Opening {
  const { start, gap } = splitBegin(begin);
  const apart = startsWithDigit(schema) && model.tokenize(`=${gap}7`).length === model.tokenize("=7").length + 1;
  return apart ? { text: start + gap, gap: "" } : { text: start, gap };
}

function startsWithDigit(schema: JsonSchema | null): boolean {
  if (Array.isArray(schema?.enum)) return schema.enum.every((value) => typeof value === "number" && value >= 0);
  return (schema?.type === "integer" || schema?.type === "number") && Number(schema.minimum) >= 0;
}
