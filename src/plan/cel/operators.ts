import { makeText } from "./cost.js";
import { concat, includes } from "./lists.js";
import { add, divide, multiply, remainder } from "./numbers.js";
import { form, type Overload } from "./operations.js";
import { compare, Duration, equal, ORDERED, Problem, type Value, type ValueMap } from "./values.js";

function ordering(holds: (order: number) => boolean): Overload[] {
  return ORDERED.map((kind) => form([kind, kind], "bool", (a: Value, b: Value) => holds(compare(a, b))));
}

export function timestampAt(ms: number | undefined): Date {
  const date = new Date(ms ?? Number.NaN);
  if (Number.isNaN(date.getTime())) throw new Problem("a timestamp must be a date such as 2030-01-31T09:00:00Z");
  return date;
}

export const OPERATORS: Record<string, Overload[]> = {
  "+": [
    form(["number", "number"], "number", add),
    form(["string", "string"], "string", (a: string, b: string) => {
      makeText(a.length + b.length);
      return a + b;
    }),
    form(["list", "list"], "list", concat),
    form(["timestamp", "duration"], "timestamp", (a: Date, b: Duration) => timestampAt(a.getTime() + b.ms)),
    form(["duration", "timestamp"], "timestamp", (a: Duration, b: Date) => timestampAt(a.ms + b.getTime())),
    form(["duration", "duration"], "duration", (a: Duration, b: Duration) => new Duration(add(a.ms, b.ms))),
  ],
  "-": [
    form(["number", "number"], "number", (a: number, b: number) => add(a, -b)),
    form(["number"], "number", (a: number) => 0 - a),
    form(["timestamp", "timestamp"], "duration", (a: Date, b: Date) => new Duration(a.getTime() - b.getTime())),
    form(["timestamp", "duration"], "timestamp", (a: Date, b: Duration) => timestampAt(a.getTime() - b.ms)),
    form(["duration", "duration"], "duration", (a: Duration, b: Duration) => new Duration(add(a.ms, -b.ms))),
  ],
  "*": [form(["number", "number"], "number", multiply)],
  "/": [form(["number", "number"], "number", divide)],
  "%": [form(["number", "number"], "number", remainder)],
  "!": [form(["bool"], "bool", (a: boolean) => !a)],
  "==": [form(["any", "any"], "bool", equal)],
  "!=": [form(["any", "any"], "bool", (a: Value, b: Value) => !equal(a, b))],
  "<": ordering((order) => order < 0),
  "<=": ordering((order) => order <= 0),
  ">": ordering((order) => order > 0),
  ">=": ordering((order) => order >= 0),
  in: [
    form(["any", "list"], "bool", (a: Value, list: Value[]) => includes(list, a)),
    form(["string", "map"], "bool", (key: string, map: ValueMap) => Object.hasOwn(map, key)),
    form(["number", "map"], "bool", (key: number, map: ValueMap) => Object.hasOwn(map, key)),
  ],
};
