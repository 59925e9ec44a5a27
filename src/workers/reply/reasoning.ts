import { escapeRegExp } from "../../base/regexp.js";
import { stringEnd } from "./json-text.js";

/** What opens a model's reasoning, and what closes it. */
const MARKS = new Map([
  ...["think", "thinking", "thought", "reasoning"].map((tag) => [`<${tag}>`, `</${tag}>`] as const),
  ["[think]", "[/think]"],
  ["<|channel|>analysis<|message|>", "<|channel|>final<|message|>"],
]);

function anyOf(marks: Iterable<string>): string {
  return [...marks].map(escapeRegExp).join("|");
}

export const CLOSING_MARK: string = anyOf(MARKS.values());
const JSON_STRING = String.raw`"(?<=(?:^|[[{,:])[ \t]*")`;
const CODE = "```[^]*?```|`[^`\\n]*`";
const IN_JSON = `${anyOf(MARKS.keys())}|${CLOSING_MARK}|${JSON_STRING}`;

/**
 * Removes reasoning: a closed block, all after a mark that is never closed, and all before one that was never opened
 * (some chat templates open it in the prompt). A mark inside a JSON string is content. So, where the answer is text,
 * is one in code or one that opens in the middle of a line, since the text may be about such marks.
 */
export function withoutReasoning(text: string, answer: "text" | "json"): string {
  const tokens = new RegExp(answer === "text" ? `${IN_JSON}|${CODE}` : IN_JSON, "gim");
  const startsLine = /(?<=(?:^|>)[ \t]*)/my;
  const mentioned = new Set<string>();
  let kept = "";
  let from = 0;
  for (let match = tokens.exec(text); match; match = tokens.exec(text)) {
    const token = match[0].toLowerCase();
    const closing = MARKS.get(token);
    startsLine.lastIndex = match.index;
    if (token === '"') {
      tokens.lastIndex = stringEnd(text, match.index);
    } else if (closing === undefined) {
      if (!token.startsWith("`") && !mentioned.has(token)) [kept, from] = ["", tokens.lastIndex];
    } else if (answer === "text" && !startsLine.test(text)) {
      mentioned.add(closing);
    } else {
      kept += text.slice(from, match.index);
      const end = new RegExp(anyOf([closing]), "gi");
      end.lastIndex = tokens.lastIndex;
      if (!end.test(text)) return kept;
      from = tokens.lastIndex = end.lastIndex;
    }
  }
  return kept + text.slice(from);
}
