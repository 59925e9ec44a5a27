import type { Json } from "../base/json.js";
import { abridged } from "../base/words.js";

/**
 * What a gate says of one output. A reason goes to the user and into the next attempt's brief, so it names the field
 * and never repeats its value: a model that sees a wrong answer tends to give it again.
 */
export type Verdict = { result: "pass"; evidence?: Json } | { result: "fail" | "unchecked"; reason: string };

const FAULTS_LISTED = 12;

export function failWith(faults: readonly string[], advice?: string): Verdict {
  const listed = abridged([...new Set(faults)], FAULTS_LISTED);
  return { result: "fail", reason: `${listed.join("; ")}.${advice ? ` ${advice}` : ""}` };
}
