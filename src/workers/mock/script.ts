import { z } from "zod";
import type { Json } from "../../base/json.js";
import { parseDocument } from "../../plan/document.js";
import { duration, readSetupFile } from "../setup-file.js";

type Call = Record<string, Json>;

/** What happens on one attempt. With no `reply`, `text` or `tokens`, the answer is the least that fits the schema. */
export interface Attempt {
  /** The turns before the answer. Each is a tool's name with its arguments, or a list of such for calls made at once. */
  calls?: (Call | Call[])[];
  reply?: Json;
  /** Read as a model's raw reply would be. */
  text?: string;
  /** A raw reply, token by token: a certain one, or the probability of each choice, of which the likeliest is written. */
  tokens?: (string | Record<string, number>)[];
  /** How many calls fail before this answer is given; true for all of them. */
  outage?: number | boolean;
  /** In milliseconds. */
  delay?: number;
}

export interface Rule extends Attempt {
  /** A step's path or name. */
  step?: string;
  /** Text that the prompt must hold. */
  match?: string;
  /** By attempt, the last one repeating. */
  attempts?: Attempt[];
}

const choices = z
  .record(z.string(), z.number().min(0).max(1))
  .refine((all) => Object.keys(all).length > 0, "Give at least one token and its probability.");

const call = z
  .record(z.string(), z.custom<Json>())
  .refine((one) => Object.keys(one).length === 1, "Give one tool and its arguments, as in read: { path: a.txt }.");

const attempt = {
  calls: z.array(z.union([call, z.array(call).min(1)])).optional(),
  reply: z.custom<Json>().optional(),
  text: z.string().optional(),
  tokens: z
    .array(z.union([z.string(), choices]))
    .min(1)
    .optional(),
  outage: z.union([z.int().min(0), z.boolean()]).optional(),
  delay: duration.optional(),
};

const answersOnce = ({ reply, text, tokens, attempts }: Rule): boolean =>
  [reply, text, tokens, attempts].filter((answer) => answer !== undefined).length <= 1;

export const rules: z.ZodType<Rule[]> = z.array(
  z
    .strictObject({
      step: z.string().optional(),
      match: z.string().optional(),
      ...attempt,
      attempts: z
        .array(z.strictObject(attempt).refine(answersOnce, "Give only one of reply, text and tokens."))
        .min(1)
        .optional(),
    })
    .refine(answersOnce, "Give only one of reply, text, tokens and attempts."),
);

export async function loadScript(dir: string, file: string): Promise<Rule[]> {
  const script = z.union([rules, z.strictObject({ replies: rules })]);
  const parsed = parseDocument(readSetupFile(dir, file), file, script, "BAD_SETUP");
  return Array.isArray(parsed) ? parsed : parsed.replies;
}
