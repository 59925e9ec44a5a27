/** Every function can also be called as a method of its first argument. */
import { parseDateTime, parseDuration } from "../time.js";
import { distinct, extreme, flatten, includes, keysOf, made, merge, range, slice, sum } from "./lists.js";
import { round, safe } from "./numbers.js";
import { form, type Overload } from "./operations.js";
import { timestampAt } from "./operators.js";
import {
  copied,
  find,
  findAll,
  join,
  json,
  lengthOf,
  matches,
  position,
  replace,
  scanned,
  show,
  split,
  substring,
} from "./text.js";
import { compare, Duration, kindOf, Problem, type Value, type ValueMap } from "./values.js";

const TABLE: Record<string, Overload[]> = {
  size: [
    form(["list"], "whole", (list: Value[]) => list.length),
    form(["string"], "whole", lengthOf),
    form(["map"], "whole", (map: ValueMap) => keysOf(map).length),
  ],
  type: [form(["any"], "string", kindOf)],
  dyn: [form(["any"], "any", (value: Value) => value)],
  orValue: [form(["any", "any"], "any", (value: Value, fallback: Value) => value ?? fallback)],
  hasValue: [form(["any"], "bool", (value: Value) => value !== null)],
  string: [form(["any"], "string", show)],
  json: [form(["any"], "string", json)],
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

  flatten: [form(["list"], "list", flatten)],
  sort: [form(["list"], "same", (list: Value[]) => made(list).toSorted(compare))],
  reverse: [form(["list"], "same", (list: Value[]) => made(list).toReversed())],
  distinct: [form(["list"], "same", distinct)],
  slice: [form(["list", "number"], "same", slice), form(["list", "number", "number"], "same", slice)],
  join: [form(["list"], "string", join), form(["list", "string"], "string", join)],
  keys: [form(["map"], "strings", keysOf)],
  values: [form(["map"], "list", (map: ValueMap) => keysOf(map).map((key) => map[key] as Value))],
  merge: [form(["map", "map"], "map", merge)],

  contains: [
    form(["string", "string"], "bool", (text: string, part: string) => scanned(text).includes(part)),
    form(["list", "any"], "bool", includes),
  ],
  startsWith: [form(["string", "string"], "bool", (text: string, part: string) => text.startsWith(scanned(part)))],
  endsWith: [form(["string", "string"], "bool", (text: string, part: string) => text.endsWith(scanned(part)))],
  matches: [form(["string", "string"], "bool", matches)],
  find: [form(["string", "string"], "string", find)],
  findAll: [form(["string", "string"], "strings", findAll)],
  indexOf: [
    form(["string", "string"], "whole", (text: string, part: string) => position(text, scanned(text).indexOf(part))),
  ],
  lastIndexOf: [
    form(["string", "string"], "whole", (text: string, part: string) =>
      position(text, scanned(text).lastIndexOf(part)),
    ),
  ],
  substring: [
    form(["string", "number"], "string", substring),
    form(["string", "number", "number"], "string", substring),
  ],
  split: [form(["string", "string"], "strings", split)],
  replace: [form(["string", "string", "string"], "string", replace)],
  trim: [form(["string"], "string", (text: string) => scanned(text).trim())],
  lowerAscii: [form(["string"], "string", (text: string) => copied(text).toLowerCase())],
  upperAscii: [form(["string"], "string", (text: string) => copied(text).toUpperCase())],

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

function parseNumber(text: string): number {
  const x = /^[+-]?(\d+(\.\d*)?|\.\d+)(e[+-]?\d+)?$/i.test(scanned(text).trim()) ? Number(text) : Number.NaN;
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
