/** What all tools, and all workers that call them, have in common. */
import { asText, type Json, parseJson } from "../../base/json.js";
import { wellFormed } from "../../base/text.js";
import { count } from "../../base/words.js";
import { flawOf } from "../reply/json-text.js";
import type { Request } from "../worker.js";

/** Of one result. A model pays for it again on every later turn. */
export const RESULT_CHARACTERS = 16_000;

/** How many times the model has called tools in this attempt. */
export function turnOf({ turns = [] }: Request): number {
  return turns.filter(({ role }) => role === "model").length;
}

/** For a call that came with no id of its own. */
export function callId(turn: number, index: number): string {
  return `call_${turn + 1}_${index + 1}`;
}

/** For a call whose input is no object. Arguments that could not be read arrive as their text. */
export function malformed(input: Json): string {
  const text = asText(input);
  const flaw = parseJson(text) === undefined ? undefined : flawOf(text);
  const advice = flaw ?? "If they were long, the reply may have been cut off: do less in one call.";
  return `The arguments must be one complete JSON object, and were: ${text.slice(0, 200)}\n${advice}`;
}

/** Keeps both ends of a long text, since a program says how it ended last. `advice` is how to get the rest. */
export function withoutMiddle(text: string, advice: string): string {
  if (text.length <= RESULT_CHARACTERS) return text;
  const [start, end] = [text.slice(0, RESULT_CHARACTERS / 2), text.slice(-RESULT_CHARACTERS / 2)];
  const note = `[${count(text.length - RESULT_CHARACTERS, "character")} cut here. ${advice}]`;
  return wellFormed(`${start}\n${note}\n${end}`);
}
