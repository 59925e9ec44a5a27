/** Reads the numbers of a text as people write them. Where a spelling has two honest readings, it gives both. */
import { WORD_CHARACTER } from "./phrases.js";
import type { Span } from "./text.js";

export interface Reading extends Span {
  value: number;
  /** Part of a date, a code or a list: poorer evidence than a number that stands alone. */
  partial: boolean;
}

interface Habits {
  decimalComma: boolean;
  decimalPoint: boolean;
}

const RUN = /(?:(?<![\p{L}\p{N}.)])\.)?\d+(?:[.,']\d+){0,1000}(?:[eE][+-]?\d{1,3}(?![\p{L}\p{N}]))?/gu;
const SPACED = /(?<![\d.,])[1-9]\d{0,2}(?: \d{3}(?!\d)){1,5}(?:[.,]\d+)?/g;

const WITH_POINT = /^(?:\d*|[1-9]\d{0,2}(?:[,']\d{3})+|[1-9]\d?(?:,\d\d)+,\d{3})(?:\.\d+)?(?:e[+-]?\d+)?$/i;
const WITH_COMMA = /^(?:\d+|[1-9]\d{0,2}(?:[.']\d{3})+)(?:,\d+)?$/;
const DOTTED_DATE = /^(?:\d\d?\.\d\d?\.(?:\d\d){1,2}|\d{4}\.\d\d?\.\d\d?)$/;

const CURRENCY = String.raw`(?:[A-Z]{0,2}\p{Sc}|[A-Z]{3}|Rs\.?|RM|Rp|kr)`;
const ENDS_IN_WORD = new RegExp(`${WORD_CHARACTER}$`, "u");
const ENDS_IN_UNIT = new RegExp(`(?<![A-Za-z])(?:${CURRENCY}|x)$`, "u");
const ENDS_IN_MINUS = new RegExp(`(?:(?<!${WORD_CHARACTER}|[-%)])-(?:${CURRENCY} ?)?|(?<![A-Za-z])[A-Z]{3} -)$`, "u");
const ENDS_IN_BRACKET = new RegExp(`\\((?:${CURRENCY} ?)?$`, "u");
const CONTEXT = 8;

/** `text` is normalised. `isUnbroken` tells whether a span of it was written with no-break or thin spaces. */
export function* numbersIn(text: string, isUnbroken: (span: Span) => boolean): Generator<Reading> {
  const habits: Habits = {
    decimalComma: /\d,\d\d(?![.,]?\d)/.test(text),
    decimalPoint: /\d\.\d\d(?![.,]?\d)/.test(text),
  };

  // With plain spaces `2 150,00` may be one number or two columns, so its parts are read as well.
  const insideOneNumber = new Set<number>();
  for (const { 0: written, index: start } of text.matchAll(SPACED)) {
    const span = { start, end: start + written.length };
    yield* inContext(text, span, [Number(written.replaceAll(" ", "").replace(",", "."))], false);
    if (isUnbroken(span)) for (const group of written.matchAll(/\d+/g)) insideOneNumber.add(start + group.index);
  }

  for (const { 0: written, index: start } of text.matchAll(RUN)) {
    if (insideOneNumber.has(start)) continue;
    const values = valuesOf(written, habits);
    if (values.length > 0) yield* inContext(text, { start, end: start + written.length }, values, false);
    else {
      for (const part of written.matchAll(DOTTED_DATE.test(written) ? /\d+/g : /[^,']+/g)) {
        const span = { start: start + part.index, end: start + part.index + part[0].length };
        yield* inContext(text, span, valuesOf(part[0], habits), true);
      }
    }
  }
}

function valuesOf(written: string, habits: Habits): number[] {
  const values = WITH_POINT.test(written) ? [Number(written.replace(/[,']/g, ""))] : [];
  // Only `1,200` and `1.200` can be read both ways, and the text's other amounts say whether the second is likely.
  const likely = values.length === 0 || habits.decimalComma || (written.includes(".") && !habits.decimalPoint);
  if (likely && WITH_COMMA.test(written)) values.push(Number(written.replace(/[.']/g, "").replace(",", ".")));
  // A longer row of digits would be equal to its neighbours once it is a double.
  return values.filter((value) => value <= Number.MAX_SAFE_INTEGER || /e/i.test(written));
}

function* inContext(text: string, span: Span, values: number[], isPart: boolean): Generator<Reading> {
  const before = text.slice(Math.max(0, span.start - CONTEXT), span.start);
  const after = text.slice(span.end, span.end + CONTEXT);
  if (ENDS_IN_WORD.test(before) && !ENDS_IN_UNIT.test(before)) return;
  const negative = ENDS_IN_MINUS.test(before);
  // Accounts write a debit as (40.00) or 40.00-, but so does prose write an aside.
  const perhapsNegative = (ENDS_IN_BRACKET.test(before) && /^ ?\p{Sc}?\)/u.test(after)) || /^-(?!\S)/.test(after);
  const partial = isPart || /[\p{L}\d][-/]$|\d:$/u.test(before) || /^[-/:]\d/.test(after);
  for (const value of values) {
    yield { ...span, value: negative ? -value : value, partial };
    if (perhapsNegative && !negative) yield { ...span, value: -value, partial: true };
  }
}
