import { LIMITS } from "../../base/limits.js";

/** The index after the string that opens at `start`. One left open ends with its line, as no JSON string goes on. */
export function stringEnd(text: string, start: number): number {
  for (let at = start + 1; at < text.length; at++) {
    if (text[at] === '"') return at + 1;
    if (text[at] === "\n") return at;
    if (text[at] === "\\") at++;
  }
  return text.length;
}

/** Says what parsing this valid JSON would lose or change, if anything. */
export function flawOf(source: string): string | undefined {
  const tokens = /["{}[\]:]|\d[\d.eE+-]*/g;
  const keysAround: Set<string>[] = [];
  let lastString = "";
  for (let match = tokens.exec(source); match; match = tokens.exec(source)) {
    const [token] = match;
    if (token === '"') {
      tokens.lastIndex = stringEnd(source, match.index);
      lastString = source.slice(match.index, tokens.lastIndex);
    } else if (token === "{" || token === "[") {
      if (keysAround.push(new Set()) > LIMITS.valueDepth) return `The JSON nests over ${LIMITS.valueDepth} deep.`;
    } else if (token === "}" || token === "]") {
      keysAround.pop();
    } else if (token === ":") {
      const key: string = JSON.parse(lastString);
      if (keysAround.at(-1)?.has(key)) return `The JSON gives the key ${lastString.slice(0, 80)} twice. Give it once.`;
      keysAround.at(-1)?.add(key);
    } else if (!survivesParsing(token)) {
      return `The number ${token.slice(0, 80)} cannot be kept exactly as a JSON number. Only text can hold it.`;
    }
  }
  return undefined;
}

/** Rounding a long fraction is what every reader of JSON does; changing whole digits, or the magnitude, is not. */
function survivesParsing(literal: string): boolean {
  const value = Number(literal);
  if (value !== 0 && value <= Number.MAX_SAFE_INTEGER) return true;
  const written = significantDigits(literal);
  return Number.isFinite(value) && written === significantDigits(value.toExponential()).padEnd(written.length, "0");
}

function significantDigits(literal: string): string {
  return literal.replace(/e.*|\./gi, "").replace(/^0+/, "");
}
