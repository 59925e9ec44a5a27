import type { Json } from "../base/json.js";

/**
 * What a gate says of one output. A reason goes to the user and into the next attempt's brief, so it names the field
 * and never repeats its value: a model that sees a wrong answer tends to give it again.
 */
export type Verdict = { result: "pass"; evidence?: Json } | { result: "fail" | "unchecked"; reason: string };

const FAULTS_LISTED = 12;

export function failWith(faults: readonly string[], advice?: string): Verdict {
  const distinct = [...new Set(faults)];
  const listed = distinct.slice(0, FAULTS_LISTED);
  if (distinct.length > listed.length) listed.push(`and ${distinct.length - listed.length} more`);
  return { result: "fail", reason: `${listed.join("; ")}.${advice ? ` ${advice}` : ""}` };
}
