import { BelayError, invariant } from "../base/errors.js";
import { asText, type Json } from "../base/json.js";
import { LIMITS } from "../base/limits.js";
import { weigh } from "../base/weigh.js";
import { megabytes } from "../base/words.js";
import type { Template } from "./plan.js";

export function fill(template: Template, holes: Record<string, Json>): string {
  let text = "";
  for (const part of template) {
    const value = typeof part === "string" ? part : holes[part.hole];
    invariant(value !== undefined, "every hole of a template has a value");
    text += asText(value);
  }
  return text;
}

/** Refuses what `fill` could not make: a hole may be named many times. */
export function requireFillable(template: Template, holes: Record<string, Json>): void {
  const size = template.reduce((sum, part) => sum + weigh(typeof part === "string" ? part : holes[part.hole]), 0);
  if (size <= LIMITS.artifactBytes) return;
  throw new BelayError(
    "BAD_INPUT",
    `its text is over ${megabytes(LIMITS.artifactBytes)} with its holes filled; give it less`,
  );
}

/** A template that gives just this text. */
export function escapeHoles(text: string): string {
  return text.replaceAll("{{", "{{ '{{' }}");
}

/** Splits text at its holes, or gives undefined if one is never closed. */
export function parseTemplate(text: string): Template | undefined {
  const template: Template = [];
  let from = 0;
  for (let open = text.indexOf("{{"); open >= 0; open = text.indexOf("{{", from)) {
    const close = endOfHole(text, open + 2);
    if (close === undefined) return undefined;
    if (open > from) template.push(text.slice(from, open));
    template.push({ hole: text.slice(open + 2, close).trim() });
    from = close + 2;
  }
  if (from < text.length) template.push(text.slice(from));
  return template;
}

/** The `}}` that closes a hole is the first one outside the expression's own strings and maps. */
function endOfHole(text: string, start: number): number | undefined {
  let depth = 0;
  let quote: string | undefined;
  for (let i = start; i < text.length; i++) {
    const char = text[i];
    if (quote) {
      if (char === "\\") i++;
      else if (char === quote) quote = undefined;
    } else if (char === '"' || char === "'") quote = char;
    else if (char === "{") depth++;
    else if (char === "}" && depth > 0) depth--;
    else if (char === "}" && text[i + 1] === "}") return i;
  }
  return undefined;
}
