import type { Json } from "../base/json.js";
import { locate, normalise, passagesOf, type Rewritten, rewrite } from "./text.js";
import { failWith, type Verdict } from "./verdict.js";

const ADVICE = "Copy a passage of the source word for word.";

/** The evidence is `[{ start, end }]`, one for each text. */
export function checkQuote(text: Json, source: Json): Verdict {
  const quotes = Array.isArray(text) ? text : [text];
  if (quotes.length === 0) return failWith(["There is no quote"], ADVICE);
  const passages = Array.from(passagesOf(source), (passage) => ({ passage, squeezed: squeeze(passage.text) }));
  const find = (wanted: string): Json | undefined => {
    for (const { passage, squeezed } of passages) {
      const start = squeezed.text.indexOf(wanted);
      if (start >= 0) return locate(passage, squeezed.origin({ start, end: start + wanted.length }));
    }
    return undefined;
  };

  const evidence: Json[] = [];
  const faults: string[] = [];
  for (const [index, quote] of quotes.entries()) {
    const name = Array.isArray(text) ? `Quote ${index + 1}` : "The quote";
    const wanted = typeof quote === "string" ? squeeze(quote).text : "";
    const found = wanted === "" ? undefined : find(wanted);
    if (found) evidence.push(found);
    else if (wanted !== "") faults.push(`${name} is not in the source`);
    else faults.push(`${name} is ${typeof quote === "string" || quote === null ? "blank" : "not text"}`);
  }
  return faults.length > 0 ? failWith(faults, ADVICE) : { result: "pass", evidence };
}

/** Drops white space, except between digits, where it separates two numbers. */
function squeeze(text: string): Rewritten {
  const normal = normalise(text);
  const isDigit = (at: number): boolean => /\d/.test(normal.text.charAt(at));
  const tight = rewrite(normal.text, /\s+/g, (gap, at) => (isDigit(at - 1) && isDigit(at + gap.length) ? " " : ""));
  return { text: tight.text, origin: (span) => normal.origin(tight.origin(span)) };
}
