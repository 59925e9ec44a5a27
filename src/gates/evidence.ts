import { isObject, type Json } from "../base/json.js";
import { checkQuote } from "./quote.js";
import { failWith, type Verdict } from "./verdict.js";

/** Anything shorter occurs in nearly every source. In bytes, so that two Chinese characters are enough. */
const SHORTEST_QUOTE = 4;

/** Every value under the key `field`, at any depth, must be a quote, a `{ text }` that holds one, or a list of those. */
export function checkEvidence(output: Json, field: string, source: Json, optional = false): Verdict {
  const quotes = [...valuesUnder(output, field)]
    .flat()
    .map((quote) => (isObject(quote) ? (quote.text ?? quote) : quote));
  const advice = `Copy a passage of the source word for word under "${field}".`;
  if (quotes.length === 0) return optional ? { result: "pass" } : failWith(["There is no quote"], advice);
  const short = quotes.findIndex(
    (quote) => typeof quote === "string" && Buffer.byteLength(quote.trim()) < SHORTEST_QUOTE,
  );
  if (short >= 0) return failWith([`Quote ${short + 1} is too short to show anything`], advice);
  // A worker is shown lists and maps as JSON, and may quote that.
  return checkQuote(quotes, typeof source === "string" ? source : [source, JSON.stringify(source)]);
}

function* valuesUnder(value: Json, field: string): Generator<Json> {
  if (typeof value !== "object" || value === null) return;
  for (const [key, member] of Object.entries(value)) {
    if (key !== field) yield* valuesUnder(member, field);
    else if (member !== null) yield member;
  }
}
