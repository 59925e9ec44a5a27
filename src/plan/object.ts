import type { Json } from "../base/json.js";
import { LIMITS } from "../base/limits.js";
import type { Advice, Key, Place } from "./faults.js";
import { type Document, TOO_DEEP, TOO_LARGE } from "./yaml.js";

/**
 * Copies a value that a program built, so that its later changes cannot reach the plan, and reports what JSON cannot
 * hold. A key whose value is undefined is left out.
 */
export function readObject(root: unknown, place: Place): Document | undefined {
  const path: Key[] = [];
  let size = 0;
  let excess: Advice | undefined;

  function within(key: Key, value: unknown): Json {
    path.push(key);
    size += typeof key === "string" ? key.length : 0;
    const copied = copy(value);
    path.pop();
    return copied;
  }

  function copy(value: unknown): Json {
    size += typeof value === "string" ? Buffer.byteLength(value) : 1;
    excess ??= size > LIMITS.planBytes ? TOO_LARGE : path.length > LIMITS.valueDepth ? TOO_DEEP : undefined;
    if (excess || value === null) return null;
    if (typeof value === "string" || typeof value === "boolean" || Number.isFinite(value)) return value as Json;
    if (Array.isArray(value)) return Array.from(value, (item, i) => within(i, item));
    const tag = Object.prototype.toString.call(value).slice(8, -1);
    if (tag === "Object") {
      const entries = Object.entries(value as object).filter(([, part]) => part !== undefined);
      return Object.fromEntries(entries.map(([key, part]) => [key, within(key, part)]));
    }
    const fix =
      tag === "Function"
        ? "Give the function to openEngine(), and name it in a call step."
        : "Use text, numbers, booleans, null, lists and plain maps.";
    place.at(...path).fault(`A plan is JSON, which cannot hold this ${tag === "Number" ? value : tag}.`, fix);
    return null;
  }

  const value = copy(root ?? null);
  return excess ? place.fault(excess.message, excess.fix) : { value, place };
}
