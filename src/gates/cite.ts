import type { Json, JsonSchema } from "../base/json.js";
import { numbersIn } from "./numbers.js";
import { PhraseFinder } from "./phrases.js";
import { describePlace, placeOf } from "./place.js";
import { isChoice, SchemaGuide, schemasOfMember } from "./schema.js";
import { locate, membersOf, normalise, type Passage, passagesOf, type Span } from "./text.js";
import { failWith, type Verdict } from "./verdict.js";

/** `quote` is the source from `start` to `end`; `in` names the text, where the source is a list or a map. */
export type Citation = Span & { at: string; quote: string; in?: string };

type Value = string | number;

interface Survey {
  /** Strings are normalised and trimmed. */
  claims: { at: string; value: Value }[];
  /** It holds a null, or an empty list or map. */
  declines: boolean;
}

interface Occurrence {
  passage: Passage;
  span: Span;
  partial: boolean;
}

/** Of the line, on each side of a value. */
const CONTEXT_CHARACTERS = 100;

/**
 * Finds each string and number of the output in the source; the evidence is a `Citation` for each.
 *
 * An output that says "nothing here" with nulls or empty lists passes with no citation, since refusing it would press
 * the model to invent. One of booleans and choices alone is unchecked: a pass would vouch for what was never compared.
 */
export function checkCite(output: Json, source: Json, schema: JsonSchema | undefined): Verdict {
  const { claims, declines } = survey(output, schema ?? {});
  if (claims.length === 0 && !declines) {
    return {
      result: "unchecked",
      reason: "The answer holds only choices and true or false, which cite cannot look up. Add a quote to its shape.",
    };
  }

  const found = search(new Set(claims.map(({ value }) => value).filter((value) => value !== "")), source);
  const evidence: Citation[] = [];
  const faults: string[] = [];
  for (const { at, value } of claims) {
    const occurrence = found.get(value);
    if (occurrence) evidence.push(cite(at, occurrence));
    else faults.push(`${describePlace(at)} is ${value === "" ? "blank" : "not in the source"}`);
  }
  if (faults.length > 0) return failWith(faults, "Copy each value exactly as the source writes it.");
  return { result: "pass", evidence };
}

function survey(output: Json, schema: JsonSchema): Survey {
  const guide = new SchemaGuide(schema, "possible");
  const result: Survey = { claims: [], declines: false };
  const visit = (value: Json, at: string, given: readonly Json[]): void => {
    const schemas = guide.expand(given, value);
    if (value === null) result.declines = true;
    else if (typeof value === "object") {
      if (Object.keys(value).length === 0) result.declines = true;
      for (const [key, member] of membersOf(value)) visit(member, placeOf(at, key), schemasOfMember(schemas, key));
    } else if (typeof value !== "boolean" && !schemas.some((part) => isChoice(part, value))) {
      result.claims.push({ at, value: typeof value === "string" ? normalise(value).text.trim() : value });
    }
  };
  visit(output, "", [schema]);
  return result;
}

function search(wanted: ReadonlySet<Value>, source: Json): Map<Value, Occurrence> {
  const phrases = [...wanted].filter((value) => typeof value === "string");
  const finder = new PhraseFinder(phrases);
  const found = new Map<Value, Occurrence>();
  for (const passage of passagesOf(source)) {
    const { text, origin } = normalise(passage.text);
    for (const hit of finder.find(text)) found.set(hit.phrase, { passage, span: origin(hit), partial: false });
    if (phrases.length === wanted.size) continue;

    const isUnbroken = (span: Span): boolean => {
      const { start, end } = origin(span);
      return !passage.text.slice(start, end).includes(" ");
    };
    for (const { value, partial, ...span } of numbersIn(text, isUnbroken)) {
      const best = found.get(value);
      const isBetter = best ? best.partial && !partial : wanted.has(value);
      if (isBetter) found.set(value, { passage, span: origin(span), partial });
    }
  }
  return found;
}

function cite(at: string, { passage, span }: Occurrence): Citation {
  const { text } = passage;
  const [from, to] = [Math.max(0, span.start - CONTEXT_CHARACTERS), span.end + CONTEXT_CHARACTERS];
  // A word that the bound cuts is left out, unless there is no space to cut at, as in Chinese.
  const before = text
    .slice(from, span.start)
    .replace(/^\S+\s/, (word) => (/\S/.test(text.charAt(from - 1)) ? "" : word));
  const after = text.slice(span.end, to).replace(/\s\S+$/, (word) => (/\S/.test(text.charAt(to)) ? "" : word));
  // The bound may fall inside a surrogate pair, whose half is then left out.
  const start = span.start - before.replace(/^(?:.*[\r\n]|\p{Cs})/su, "").trimStart().length;
  const end = span.end + after.replace(/(?:[\r\n].*|\p{Cs})$/su, "").trimEnd().length;
  return { at, quote: text.slice(start, end), ...locate(passage, { start, end }) };
}
