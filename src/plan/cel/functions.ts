/** Every function can also be called as a method of its first argument. */
import { asText } from "../../base/json.js";
import { LIMITS } from "../../base/limits.js";
import { count } from "../../base/words.js";
import { parseDateTime, parseDuration } from "../time.js";
import { add, round, safe, whole } from "./numbers.js";
import { form, type Overload } from "./operations.js";
import { timestampAt } from "./operators.js";
import {
  compare,
  Duration,
  describe,
  equal,
  isMap,
  kindOf,
  Problem,
  toJson,
  type Value,
  type ValueMap,
} from "./values.js";

const TABLE: Record<string, Overload[]> = {
  size: [
    form(["list"], "whole", (list: Value[]) => list.length),
    form(["string"], "whole", (text: string) => characters(text).length),
    form(["map"], "whole", (map: ValueMap) => Object.keys(map).length),
  ],
  type: [form(["any"], "string", kindOf)],
  dyn: [form(["any"], "any", (value: Value) => value)],
  orValue: [form(["any", "any"], "any", (value: Value, fallback: Value) => value ?? fallback)],
  hasValue: [form(["any"], "bool", (value: Value) => value !== null)],
  string: [form(["any"], "string", show)],
  json: [form(["any"], "string", (value: Value) => JSON.stringify(toJson(value)))],
  int: [
    form(["number"], "whole", (x: number) => safe(Math.trunc(x))),
    form(["string"], "whole", (text: string) => safe(Math.trunc(parseNumber(text)))),
    form(["timestamp"], "whole", (date: Date) => Math.floor(date.getTime() / 1_000)),
  ],
  double: [form(["number"], "number", (x: number) => x), form(["string"], "number", parseNumber)],
  bool: [form(["bool"], "bool", (x: boolean) => x), form(["string"], "bool", parseBoolean)],

  sum: ofListOrArguments("number", sum),
  min: ofListOrArguments("any", (list) => extreme("min", list, -1)),
  max: ofListOrArguments("any", (list) => extreme("max", list, 1)),
  round: [form(["number"], "number", round), form(["number", "number"], "number", round)],
  floor: [form(["number"], "number", (x: number) => Math.floor(x) + 0)],
  ceil: [form(["number"], "number", (x: number) => Math.ceil(x) + 0)],
  abs: [form(["number"], "number", Math.abs)],
  range: [form(["number"], "wholes", (end: number) => range(0, end)), form(["number", "number"], "wholes", range)],

  flatten: [form(["list"], "list", (list: Value[]) => list.flat())],
  sort: [form(["list"], "same", (list: Value[]) => list.toSorted(compare))],
  reverse: [form(["list"], "same", (list: Value[]) => list.toReversed())],
  distinct: [form(["list"], "same", distinct)],
  slice: [form(["list", "number"], "same", slice), form(["list", "number", "number"], "same", slice)],
  join: [form(["list"], "string", join), form(["list", "string"], "string", join)],
  keys: [form(["map"], "strings", Object.keys)],
  values: [form(["map"], "list", Object.values)],
  merge: [form(["map", "map"], "map", (a: ValueMap, b: ValueMap) => ({ ...a, ...b }))],

  contains: [
    form(["string", "string"], "bool", (text: string, part: string) => text.includes(part)),
    form(["list", "any"], "bool", (list: Value[], value: Value) => list.some((item) => equal(item, value))),
  ],
  startsWith: [form(["string", "string"], "bool", (text: string, part: string) => text.startsWith(part))],
  endsWith: [form(["string", "string"], "bool", (text: string, part: string) => text.endsWith(part))],
  matches: [form(["string", "string"], "bool", (text: string, pattern: string) => regExp(pattern).test(text))],
  find: [
    form(["string", "string"], "string", (text: string, pattern: string) => regExp(pattern).exec(text)?.[0] ?? ""),
  ],
  findAll: [
    form(["string", "string"], "strings", (text: string, pattern: string) => text.match(regExp(pattern, "g")) ?? []),
  ],
  indexOf: [form(["string", "string"], "whole", (text: string, part: string) => position(text, text.indexOf(part)))],
  lastIndexOf: [
    form(["string", "string"], "whole", (text: string, part: string) => position(text, text.lastIndexOf(part))),
  ],
  substring: [
    form(["string", "number"], "string", substring),
    form(["string", "number", "number"], "string", substring),
  ],
  split: [
    form(["string", "string"], "strings", (text: string, by: string) => (by === "" ? [...text] : text.split(by))),
  ],
  replace: [
    form(["string", "string", "string"], "string", (text: string, old: string, fresh: string) =>
      text.replaceAll(old, () => fresh),
    ),
  ],
  trim: [form(["string"], "string", (text: string) => text.trim())],
  lowerAscii: [form(["string"], "string", (text: string) => text.toLowerCase())],
  upperAscii: [form(["string"], "string", (text: string) => text.toUpperCase())],

  timestamp: [
    form(["string"], "timestamp", (text: string) => timestampAt(parseDateTime(text, "utc"))),
    form(["number"], "timestamp", (seconds: number) => timestampAt(seconds * 1_000)),
  ],
  duration: [form(["string"], "duration", duration)],
  getFullYear: [form(["timestamp"], "whole", (date: Date) => date.getUTCFullYear())],
  getMonth: [form(["timestamp"], "whole", (date: Date) => date.getUTCMonth())],
  getDate: [form(["timestamp"], "whole", (date: Date) => date.getUTCDate())],
  getDayOfWeek: [form(["timestamp"], "whole", (date: Date) => date.getUTCDay())],
  getHours: clockPart(3_600_000, (date) => date.getUTCHours()),
  getMinutes: clockPart(60_000, (date) => date.getUTCMinutes()),
  getSeconds: clockPart(1_000, (date) => date.getUTCSeconds()),
};

export const FUNCTIONS: ReadonlyMap<string, Overload[]> = new Map(Object.entries(TABLE));

function ofListOrArguments(each: "number" | "any", run: (list: Value[]) => Value): Overload[] {
  return [form(["list"], each, run), { ...form([each, each], each, (...list: Value[]) => run(list)), variadic: true }];
}

function clockPart(unitMs: number, read: (date: Date) => number): Overload[] {
  return [
    form(["timestamp"], "whole", read),
    form(["duration"], "whole", ({ ms }: Duration) => Math.trunc(ms / unitMs) + 0),
  ];
}

function show(value: Value): string {
  return asText(toJson(value));
}

function parseNumber(text: string): number {
  const x = /^[+-]?(\d+(\.\d*)?|\.\d+)(e[+-]?\d+)?$/i.test(text.trim()) ? Number(text) : Number.NaN;
  if (!Number.isFinite(x)) throw new Problem("the text is not a number; remove units and separators with replace()");
  return /^\s*[+-]?\d+\s*$/.test(text) ? safe(x) : x + 0;
}

function parseBoolean(text: string): boolean {
  if (!/^(true|false)$/i.test(text)) throw new Problem("the text is neither true nor false");
  return text.toLowerCase() === "true";
}

function duration(text: string): Duration {
  const ms = parseDuration(text.replace(/^-/, ""));
  if (ms === undefined) throw new Problem("a duration must be text such as 90s or 1h30m");
  return new Duration(text.startsWith("-") ? 0 - ms : ms);
}

function sum(list: Value[]): number {
  return list.reduce<number>((total, x, i) => {
    if (typeof x === "number") return add(total, x);
    const fix = x === null ? "filter(x, x != null) leaves those out" : "double() converts text";
    throw new Problem(`sum() adds numbers, but item ${i} is ${describe(x)}; ${fix}`);
  }, 0);
}

function extreme(name: string, list: Value[], sign: number): Value {
  if (list.length === 0) throw new Problem(`${name}() was given an empty list`);
  return list.reduce((best, x) => (compare(x, best) === sign ? x : best));
}

function range(start: number, end: number): number[] {
  const length = safe(whole(end)) - safe(whole(start));
  if (length > LIMITS.items) throw new Problem(`range() makes at most ${count(LIMITS.items, "item")}`);
  const list: number[] = [];
  for (let i = 0; i < length; i++) list.push(start + i);
  return list;
}

function distinct(list: Value[]): Value[] {
  const sortKeys = (_key: string, part: Value): Value =>
    isMap(part) ? Object.fromEntries(Object.entries(part).sort(([a], [b]) => compare(a, b))) : part;
  const seen = new Set<string>();
  return list.filter((item) => seen.size < seen.add(JSON.stringify(item, sortKeys)).size);
}

function slice<T>(list: { slice(start: number, end?: number): T }, start: number, end?: number): T {
  return list.slice(whole(start), end === undefined ? end : whole(end));
}

function join(list: Value[], separator = ""): string {
  return list.map(show).join(separator);
}

/** Indexed by code point, as CEL is. Most text has no surrogate pair, and serves as it is. */
function characters(text: string): string | string[] {
  return /[\uD800-\uDBFF]/.test(text) ? [...text] : text;
}

function position(text: string, offset: number): number {
  return offset < 0 ? -1 : characters(text.slice(0, offset)).length;
}

function substring(text: string, start: number, end?: number): string {
  // A negative position is nearly always an indexOf() that found nothing.
  if (start < 0 || (end ?? 0) < 0) throw new Problem("substring() was given a negative position");
  const part = slice<string | string[]>(characters(text), start, end);
  return typeof part === "string" ? part : part.join("");
}

/** CEL writes flags at the start of the pattern, as in `(?i)`. */
export function regExp(pattern: string, flags = ""): RegExp {
  const [prefix = "", inline = ""] = /^\(\?([ims]+)\)/.exec(pattern) ?? [];
  try {
    return new RegExp(pattern.slice(prefix.length), flags + inline + (/\\p\{/i.test(pattern) ? "u" : ""));
  } catch {
    throw new Problem("the pattern is not a valid regular expression");
  }
}
