/** Text made comparable, with a way back to the offsets of the original. */
import type { Json } from "../base/json.js";
import { placeOf } from "./place.js";

/** Offsets in UTF-16 code units, as `String.slice` takes them. */
export type Span = { start: number; end: number };

export interface Rewritten {
  text: string;
  /** Where a span of `text` came from. */
  origin(span: Span): Span;
}

/** One text of a source, and its place there. */
export interface Passage {
  place: string;
  text: string;
}

/** A character with all that combines with it (marks, Hangul letters, half-width voicing), or any other beyond ASCII. */
const CLUSTER = /\P{M}?(?:\p{M}|[\u1160-\u11ff]|\uff9e|\uff9f){1,32}|\P{ASCII}/gu;

/** Removes the differences that a reader does not see or a typist cannot make. Case is kept. */
export function normalise(text: string): Rewritten {
  return rewrite(text, CLUSTER, (cluster) =>
    // NFKC would turn 10² into 102.
    (/\p{No}/u.test(cluster) ? cluster : cluster.normalize("NFKC"))
      .replace(/\p{Default_Ignorable_Code_Point}/gu, "")
      .replace(/[‘’‚ʼ]/, "'")
      .replace(/[“”„]/, '"')
      .replace(/[‐-―−]/, "-"),
  );
}

export function rewrite(text: string, pattern: RegExp, change: (match: string, at: number) => string): Rewritten {
  const edits: { from: Span; to: Span }[] = [];
  let shift = 0;
  const changed = text.replace(pattern, (match: string, at: number) => {
    const next = change(match, at);
    if (next.length !== 1 || match.length !== 1) {
      const start = at + shift;
      edits.push({ from: { start: at, end: at + match.length }, to: { start, end: start + next.length } });
      shift += next.length - match.length;
    }
    return next;
  });

  const originOfUnit = (at: number): Span => {
    let [low, high] = [0, edits.length];
    while (low < high) {
      const middle = (low + high) >>> 1;
      if ((edits[middle]?.to.start ?? 0) <= at) low = middle + 1;
      else high = middle;
    }
    const edit = edits[low - 1];
    if (edit && at < edit.to.end) return edit.from;
    const start = edit ? edit.from.end + at - edit.to.end : at;
    return { start, end: start + 1 };
  };
  return {
    text: changed,
    origin: ({ start, end }) => ({ start: originOfUnit(start).start, end: originOfUnit(end - 1).end }),
  };
}

/** The strings and numbers of a source, in order. Keys are not part of what it says. */
export function* passagesOf(source: Json, place = ""): Generator<Passage> {
  if (typeof source === "string" || typeof source === "number") yield { place, text: String(source) };
  else if (source !== null && typeof source === "object") {
    for (const [key, member] of membersOf(source)) yield* passagesOf(member, placeOf(place, key));
  }
}

export function membersOf(value: Extract<Json, object>): Iterable<[string | number, Json]> {
  return Array.isArray(value) ? value.entries() : Object.entries(value);
}

/** A span as evidence. `in` names the passage, where the source is more than one text. */
export function locate({ place }: Passage, span: Span): Span & { in?: string } {
  return place === "" ? span : { ...span, in: place };
}
