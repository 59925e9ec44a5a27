import { asText, type Json } from "../base/json.js";
import { memoized } from "../base/memo.js";
import { requireFit, TooCostly } from "./cel/cost.js";
import { buildProgram } from "./cel/program.js";
import { Problem } from "./cel/values.js";
import { excerpt } from "./faults.js";
import type { Expression } from "./plan.js";

/** An expression could not be computed from the data it was given. The message never quotes a value of that data. */
export class ExpressionError extends Error {
  override readonly name = "ExpressionError";
}

const CACHED_PROGRAMS = 4_096;
const programOf = memoized(CACHED_PROGRAMS, buildProgram);

/** `bindings` holds a value for each of `expression.names`. The result may share parts with them. */
export function evaluate(expression: Expression, bindings: Record<string, Json>): Json {
  const { source } = expression;
  const value = evaluateSource(source, bindings);
  // Each part fits by itself, but all of them may be the same large value.
  if (typeof source === "object" && source !== null) blaming(source, () => requireFit(value));
  return value;
}

function evaluateSource(source: Json, bindings: Record<string, Json>): Json {
  if (typeof source === "string") return evaluateCel(source, bindings);
  if (source === null || typeof source !== "object") return source;
  if (Array.isArray(source)) return source.map((part) => evaluateSource(part, bindings));
  return Object.fromEntries(Object.entries(source).map(([key, part]) => [key, evaluateSource(part, bindings)]));
}

function evaluateCel(source: string, bindings: Record<string, Json>): Json {
  if (Object.hasOwn(bindings, source)) return bindings[source] as Json;
  return blaming(source, () => programOf(source)(bindings));
}

function blaming<T>(source: Json, compute: () => T): T {
  try {
    return compute();
  } catch (error) {
    if (!(error instanceof Problem || error instanceof TooCostly || error instanceof RangeError)) throw error;
    const cause = error instanceof RangeError ? "a value in it is too large or too deep" : error.message;
    throw new ExpressionError(`Cannot compute \`${excerpt(asText(source))}\`: ${cause}.`);
  }
}
