/** The functions of text that do more than one call of JavaScript's. */
import { asText } from "../../base/json.js";
import { type Pattern, PatternError, patternOf } from "../../base/pattern.js";
import { checkClock, makePieces, makeText, scan, spend, traverse } from "./cost.js";
import { whole } from "./numbers.js";
import { Problem, toJson, type Value } from "./values.js";

/** Marks text as read from end to end. */
export function scanned(text: string): string {
  scan(text.length);
  return text;
}

/** Marks text as copied. */
export function copied(text: string): string {
  makeText(text.length);
  return text;
}

export function json(value: Value): string {
  makeText(traverse(value));
  return JSON.stringify(toJson(value));
}

export function show(value: Value): string {
  if (typeof value === "string") return value;
  makeText(traverse(value));
  return asText(toJson(value));
}

export function join(list: Value[], separator = ""): string {
  spend(list.length);
  const parts = list.map(show);
  makeText(parts.reduce((length, part) => length + part.length + separator.length, 0));
  return parts.join(separator);
}

export function split(text: string, by: string): string[] {
  makePieces(occurrences(text, by) + 1);
  return by === "" ? [...text] : text.split(by);
}

export function replace(text: string, old: string, fresh: string): string {
  const times = occurrences(text, old);
  makePieces(times);
  makeText(text.length + times * (fresh.length - old.length));
  return text.replaceAll(old, () => fresh);
}

function occurrences(text: string, part: string): number {
  if (part === "") return text.length + 1;
  let found = 0;
  for (let at = scanned(text).indexOf(part); at >= 0; at = text.indexOf(part, at + part.length)) found++;
  spend(found);
  return found;
}

/** Where the surrogate pairs of the last text are, by code point, so that cutting a long text up reads it once. */
let paired = { text: "", at: [] as number[] };

/** CEL counts code points, where JavaScript counts UTF-16 units. */
function pairsOf(text: string): number[] {
  if (text !== paired.text) {
    const at: number[] = [];
    const pair = /[\uD800-\uDBFF][\uDC00-\uDFFF]/g;
    for (scanned(text); pair.test(text); spend(1)) at.push(pair.lastIndex - 2 - at.length);
    paired = { text, at };
  }
  return paired.at;
}

export function lengthOf(text: string): number {
  return text.length - pairsOf(text).length;
}

export function position(text: string, offset: number): number {
  return offset < 0 ? -1 : lengthOf(text.slice(0, offset));
}

export function substring(text: string, start: number, end = text.length): string {
  // A negative position is nearly always an indexOf() that found nothing.
  if (start < 0 || end < 0) throw new Problem("substring() was given a negative position");
  const pairs = pairsOf(text);
  const offsetOf = (place: number): number => {
    let [low, high] = [0, pairs.length];
    while (low < high) {
      const middle = (low + high) >> 1;
      if ((pairs[middle] as number) < place) low = middle + 1;
      else high = middle;
    }
    return place + low;
  };
  return copied(text.slice(offsetOf(whole(start)), offsetOf(whole(end))));
}

export function pattern(source: string): Pattern {
  try {
    return patternOf(source);
  } catch (error) {
    throw error instanceof PatternError ? new Problem(error.message) : error;
  }
}

function searching(text: string, source: string): Pattern {
  spend(10 + text.length / 4);
  return pattern(source);
}

export function matches(text: string, source: string): boolean {
  return searching(text, source).test(text);
}

export function find(text: string, source: string): string {
  const matcher = searching(text, source).matcher(text);
  return (matcher.find() && matcher.group()) || "";
}

export function findAll(text: string, source: string): string[] {
  const matcher = searching(text, source).matcher(text);
  const found: string[] = [];
  while (matcher.find()) {
    makePieces(1);
    // Each search is linear, but may read to the end of the text before it settles for a short match.
    if (found.push(matcher.group() ?? "") % 16 === 0) checkClock();
  }
  return found;
}
