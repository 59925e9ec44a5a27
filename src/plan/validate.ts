/** Turns what zod finds into faults that say what to do. */
import type { z } from "zod";
import { isObject, type Json } from "../base/json.js";
import { suggest } from "../base/words.js";
import type { Advice, Key, Place } from "./faults.js";

type Issue = z.core.$ZodIssue;
/** Says more of an unknown key than that it is unknown, if there is more to say. */
export type ExplainKey = (key: string, known: string[]) => Advice | undefined;

const TYPE_WORDS: Record<string, string> = {
  string: "text",
  number: "a number",
  int: "a whole number",
  boolean: "true or false",
  array: "a list",
  object: "a map",
  record: "a map",
  null: "nothing",
};

/** Parses `value`, and reports every issue at its place. */
export function validate<T>(
  schema: z.ZodType<T>,
  value: unknown,
  place: Place,
  explain?: ExplainKey,
): z.ZodSafeParseResult<T> {
  // A finished issue no longer knows its schema, so the keys that were allowed are noted while it is being made.
  const allowed = new Map<string[], string[]>();
  const result = schema.safeParse(value, {
    reportInput: true,
    error: (issue) => {
      if (issue.code === "unrecognized_keys") allowed.set(issue.keys, Object.keys((issue.inst as z.ZodObject).shape));
      return undefined;
    },
  });

  function tell(issue: Issue, parent: Place): void {
    const here = parent.at(...(issue.path as Key[]));
    if (issue.code === "unrecognized_keys") {
      const known = allowed.get(issue.keys) ?? [];
      for (const key of issue.keys) {
        const advice = explain?.(key, known) ?? { message: `Unknown key "${key}".`, fix: suggest(key, known) };
        here.at(key).fault(advice.message, advice.fix);
      }
      return;
    }
    const meant = issue.code === "invalid_union" && issue.errors.find((branch) => expected(branch).length === 0);
    if (meant) for (const inner of meant) tell(inner, here);
    else {
      const { message, fix } = advise(issue);
      here.fault(message, fix);
    }
  }

  for (const issue of result.error?.issues ?? []) tell(issue, place);
  return result;
}

/** The keys of a map that are sound, so that checking can go on past those that are not. */
export function sift<T>(schema: z.ZodType<T>, value: Json, place: Place, explain?: ExplainKey): Partial<T> {
  const { error } = validate(schema, value, place, explain);
  if (!isObject(value)) return {};
  if (!error) return value as Partial<T>;
  const bad = new Set(
    error.issues.flatMap((issue) => issue.path[0] ?? (issue.code === "unrecognized_keys" ? issue.keys : [])),
  );
  return Object.fromEntries(Object.entries(value).filter(([key]) => !bad.has(key))) as Partial<T>;
}

/** What was wanted, if the issues say that the value is of a wholly different sort. */
function expected(issues: Issue[]): string[] {
  return issues.flatMap((issue) => {
    if (issue.path.length > 0) return [];
    if (issue.code === "invalid_type") return [TYPE_WORDS[issue.expected] ?? issue.expected];
    if (issue.code === "invalid_value") return issue.values.map(String);
    return issue.code === "invalid_union" ? issue.errors.flatMap(expected) : [];
  });
}

function advise(issue: Issue): Advice {
  const { input } = issue;
  const wanted = [...new Set(expected([{ ...issue, path: [] }]))];
  const choice = new Intl.ListFormat("en-GB", { type: "disjunction" }).format(wanted);
  if (wanted.length > 0) {
    if (input === undefined)
      return {
        message: `"${String(issue.path.at(-1))}" is missing.`,
        fix: wanted.includes("nothing") ? "Add it." : `Add it: ${choice}.`,
      };
    if (issue.code !== "invalid_type" && typeof input === "string" && wanted.length > 3) {
      return { message: `"${input}" is not one of the choices.`, fix: suggest(input, wanted) };
    }
    const found = input === null ? "null" : Array.isArray(input) ? "array" : typeof input;
    const quotable = wanted.includes("text") && (found === "number" || found === "boolean");
    return {
      message: `Expected ${choice}, but found ${TYPE_WORDS[found] ?? found}.`,
      fix: quotable ? `Put it in quotes: "${input}".` : `Write ${choice} here.`,
    };
  }
  if (issue.code === "too_small" && issue.origin !== "number" && issue.minimum === 1) {
    return { message: "It is empty.", fix: "Fill it in, or remove it." };
  }
  if (issue.code === "too_small" && issue.origin === "number") {
    return {
      message: `${input} is too small.`,
      fix: `Use ${issue.inclusive ? "at least" : "more than"} ${issue.minimum}.`,
    };
  }
  if (issue.code === "too_big" && issue.origin === "number") {
    return {
      message: `${input} is too large.`,
      fix: `Use ${issue.inclusive ? "at most" : "less than"} ${issue.maximum}.`,
    };
  }
  const { message } = (issue.code === "invalid_key" && issue.issues[0]) || issue;
  return { message, fix: "Correct it, or remove it." };
}
