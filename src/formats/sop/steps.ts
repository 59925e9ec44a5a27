/** A script as steps of a plan. A reference is a dependency, so the engine's own rules give the order. */
import { sha256 } from "../../base/hash.js";
import type { Json } from "../../base/json.js";
import { isStepName } from "../../plan/draft.js";
import { quote } from "../../plan/literal.js";
import type { ExpressionSource } from "../../plan/source.js";
import { type Argument, INPUT } from "./script.js";

/** How a variable's step ended, as a plan reports it. */
export interface Outcome {
  ending: { status: "accepted" | "failed" | "blocked" | "skipped"; reason: string | null };
  /** It counts only if the step was accepted. */
  value: Json;
}

/** The steps that stand beside a script's own. */
const TAKEN = new Set(["attempt", "build", "english", "fallback", "files", "itinerary", "preparation", "unmet"]);
const LONGEST = 64;

/** A variable's own name where a step can have it. The same name always gives the same step. */
export function stepOf(name: string): string {
  if (isStepName(name) && !TAKEN.has(name) && !name.startsWith("_") && name.length <= LONGEST) return name;
  return `_${name.replace(/\W+/g, "_").slice(0, LONGEST)}_${sha256(JSON.stringify(name)).slice(0, 8)}`;
}

/** `hasInput` says that `$input` is the plan's input `request`. */
export function expressionOf(argument: Argument, hasInput: boolean): string {
  if (typeof argument === "string") return quote(argument);
  return hasInput && argument.variable === INPUT ? "inputs.request" : stepOf(argument.variable);
}

/** The values as text, with a space between them. */
export function textOf(expressions: string[]): string {
  return `join([${expressions.join(", ")}], " ")`;
}

/** Gives the variable's `Outcome`. */
export function outcomeOf(name: string): Record<keyof Outcome, ExpressionSource> {
  const step = stepOf(name);
  return { ending: `outcome(${step})`, value: `latest(${step})` };
}
