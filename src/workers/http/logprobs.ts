import { isObject, type Json, parseJson } from "../../base/json.js";
import { listAt } from "../foreign-json.js";
import type { WrittenToken } from "../worker.js";
import { documentsIn } from "./failure.js";

/** The most that OpenAI allows. */
export const TOP_LOGPROBS = 20;

/**
 * The tokens of a chat completion, which the SDK does not pass on. Undefined if there are none or any is damaged,
 * since a reply with a gap would look surer than it is.
 */
export function writtenTokensIn(body: string): WrittenToken[] | undefined {
  const entries = documentsIn(body).flatMap((document) => {
    const choice = listAt(parseJson(document), "choices")[0];
    return listAt(choice, "logprobs.content");
  });
  const tokens = entries.flatMap((entry) =>
    choiceOf(entry).map((chosen) => ({ ...chosen, alternatives: listAt(entry, "top_logprobs").flatMap(choiceOf) })),
  );
  return tokens.length > 0 && tokens.length === entries.length ? tokens : undefined;
}

function choiceOf(entry: Json): WrittenToken["alternatives"] {
  if (!isObject(entry) || typeof entry.token !== "string" || typeof entry.logprob !== "number") return [];
  // Rounding can put a certain token just above zero.
  return [{ text: entry.token, probability: Math.min(1, Math.exp(entry.logprob)) }];
}
