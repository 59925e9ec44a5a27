import { isDeepStrictEqual } from "node:util";
import type { Json } from "../../base/json.js";
import { parseJson } from "../../base/json.js";
import { flawOf, stringEnd } from "./json-text.js";
import { CLOSING_MARK } from "./reasoning.js";

type Found = { value: Json } | { fault: string };

const NONE = { fault: "The reply held no JSON. Reply with the JSON value only." };
const DAMAGED = { fault: "The reply's JSON is damaged or incomplete. Reply with one complete, valid JSON value." };
const AMBIGUOUS = { fault: "The reply held several different JSON values. Reply with exactly one." };

/** Words in brackets, such as `[see above]` or `{name}`. */
const ASIDE = /^[[{][\p{L}^.…][^"{[:]*$/u;
const SCALAR_LINE = /^[ \t]*(?:-?\d[\d.eE+-]*|true|false|null|".*")[ \t]*$/gm;
/** Between values: what is left of an object that lost a brace, or of reasoning whose end was hidden by a quote. */
const DEBRIS = new RegExp(String.raw`^[ \t]*"[^"\n]*"[ \t]*:|,(?<=[}\]],)\s*"[^"\n]*":|${CLOSING_MARK}`, "im");

/** Finds the one JSON value in prose. The `types` wanted tell an answer from a footnote like `[1]`. */
export function findJson(text: string, types: Set<string>): Found {
  const parts = splitAtBrackets(text);
  if (parts === undefined || DEBRIS.test(parts.prose)) return DAMAGED;
  const spans = parts.spans.filter((span) => !ASIDE.test(span) || parseJson(span) !== undefined);
  const wanted = spans.filter((span) => types.has(span[0] === "{" ? "object" : "array") || span.includes("{", 1));
  if (wanted.length > 0) return theOnly(wanted);
  // A number within a sentence may be the one that the sentence rejects, so a scalar needs a line of its own.
  const lines = parts.prose.match(SCALAR_LINE) ?? [];
  const takesScalar = [...types].some((type) => type !== "object" && type !== "array");
  return theOnly(takesScalar && lines.length > 0 ? lines : spans);
}

/** The value that all these texts give, if they are sound and agree. */
export function theOnly(sources: string[]): Found {
  let first: { value: Json } | undefined;
  for (const source of new Set(sources)) {
    const value = parseJson(source);
    if (value === undefined) return DAMAGED;
    const fault = flawOf(source);
    if (fault) return { fault };
    first ??= { value };
    if (!isDeepStrictEqual(value, first.value)) return AMBIGUOUS;
  }
  return first ?? NONE;
}

/** The outermost bracketed spans, and the text with `[]` in their place. Undefined if the brackets do not balance. */
function splitAtBrackets(text: string): { spans: string[]; prose: string } | undefined {
  const tokens = /["{}[\]]/g;
  const spans: string[] = [];
  let prose = "";
  let depth = 0;
  let from = 0;
  for (let match = tokens.exec(text); match; match = tokens.exec(text)) {
    if (match[0] === '"') {
      if (depth > 0) tokens.lastIndex = stringEnd(text, match.index);
    } else if (match[0] === "{" || match[0] === "[") {
      if (depth++ > 0) continue;
      prose += `${text.slice(from, match.index)}[]`;
      from = match.index;
    } else if (--depth === 0) {
      spans.push(text.slice(from, tokens.lastIndex));
      from = tokens.lastIndex;
    } else if (depth < 0) {
      return undefined;
    }
  }
  return depth === 0 ? { spans, prose: prose + text.slice(from) } : undefined;
}
