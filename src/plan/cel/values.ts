/** What expressions compute with: JSON, plus timestamps and durations, which become text on the way out. */
import type { Json } from "../../base/json.js";
import { scan, spend } from "./cost.js";

export class Duration {
  constructor(readonly ms: number) {}
}

export type Value = null | boolean | number | string | Date | Duration | Value[] | ValueMap;
export type ValueMap = { [key: string]: Value };
export type Kind = "null" | "bool" | "number" | "string" | "list" | "map" | "timestamp" | "duration";

/** Why a computation failed, as a clause that quotes no data. */
export class Problem extends Error {}

export const KIND_WORDS: Record<Kind, string> = {
  null: "null",
  bool: "a boolean",
  number: "a number",
  string: "text",
  list: "a list",
  map: "a map",
  timestamp: "a timestamp",
  duration: "a duration",
};

export function kindOf(value: Value): Kind {
  if (typeof value === "string") return "string";
  if (typeof value === "number") return "number";
  if (typeof value === "boolean") return "bool";
  if (value === null) return "null";
  if (Array.isArray(value)) return "list";
  return value instanceof Date ? "timestamp" : value instanceof Duration ? "duration" : "map";
}

export function describe(value: Value): string {
  return KIND_WORDS[kindOf(value)];
}

export function isMap(value: Value): value is ValueMap {
  return kindOf(value) === "map";
}

export function equal(a: Value, b: Value): boolean {
  spend(1);
  if (typeof a === "string" && typeof b === "string" && a.length === b.length) scan(a.length);
  if (a === b) return true;
  if (typeof a !== "object" || typeof b !== "object" || kindOf(a) !== kindOf(b)) return false;
  if (Array.isArray(a) && Array.isArray(b)) {
    return a.length === b.length && a.every((item, i) => equal(item, b[i] as Value));
  }
  if (!isMap(a) || !isMap(b)) return compare(a, b) === 0;
  const keys = Object.keys(a);
  spend(keys.length);
  return (
    keys.length === Object.keys(b).length &&
    keys.every((key) => Object.hasOwn(b, key) && equal(a[key] as Value, b[key] as Value))
  );
}

export const ORDERED: Kind[] = ["number", "string", "bool", "timestamp", "duration"];

export function compare(a: Value, b: Value): number {
  spend(1);
  if (typeof a === "number" && typeof b === "number") return a < b ? -1 : a > b ? 1 : 0;
  const kind = kindOf(a);
  if (kind !== kindOf(b) || !ORDERED.includes(kind)) {
    throw new Problem(`${describe(a)} and ${describe(b)} cannot be put in order`);
  }
  const left = (a instanceof Duration ? a.ms : a) as number;
  const right = (b instanceof Duration ? b.ms : b) as number;
  return left < right ? -1 : left > right ? 1 : 0;
}

export function toJson(value: Value): Json {
  if (value === null || typeof value !== "object") return value;
  if (Array.isArray(value)) return value.map(toJson);
  if (value instanceof Date) return value.toISOString().replace(".000Z", "Z");
  if (value instanceof Duration) return `${value.ms / 1_000}s`;
  return Object.fromEntries(Object.entries(value).map(([key, part]) => [key, toJson(part)]));
}
