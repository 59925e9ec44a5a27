/** The words of one declaration's line. */
import { own } from "../../base/json.js";
import { ScriptError } from "./script.js";

export interface Token {
  text: string;
  quoted: boolean;
  column: number;
}

const ESCAPES = { n: "\n", r: "\r", t: "\t" };

/** Reads `text` from the index `from`. */
export function tokenise(text: string, from: number, line: number): { tokens: Token[]; comment?: string } {
  const cut = commentStart(text, from);
  const code = text.slice(0, cut).trimEnd();
  const tokens: Token[] = [];
  const word = /\S+/y;
  for (let at = from; at < code.length; ) {
    const column = at + 1;
    if (/\s/.test(code.charAt(at))) {
      at++;
    } else if (isQuote(code.charAt(at))) {
      const [inside, end] = readQuoted(code, at, line);
      tokens.push({ text: inside, quoted: true, column });
      at = end;
    } else {
      word.lastIndex = at;
      const [bare = ""] = word.exec(code) ?? [];
      tokens.push({ text: bare, quoted: false, column });
      at += bare.length;
    }
  }
  return { tokens, comment: cut < text.length ? text.slice(cut + 1).trim() : undefined };
}

function isQuote(character: string): boolean {
  return character === '"' || character === "'";
}

/** Unlike in a token, a quote counts here even in the middle of a word. */
function commentStart(text: string, from: number): number {
  let open: string | undefined;
  for (let at = from; at < text.length; at++) {
    const character = text.charAt(at);
    if (character === "\\") at++;
    else if (open) open = character === open ? undefined : open;
    else if (isQuote(character)) open = character;
    else if (character === "#") return at;
  }
  return text.length;
}

function readQuoted(code: string, start: number, line: number): [text: string, end: number] {
  const quote = code.charAt(start);
  let text = "";
  for (let at = start + 1; at < code.length; at++) {
    const character = code.charAt(at);
    if (character === quote) return [text, at + 1];
    if (character !== "\\") text += character;
    else if (++at < code.length) text += own(ESCAPES, code.charAt(at)) ?? code.charAt(at);
    else {
      const fix = "Write \\\\ for a backslash, and close the text.";
      throw new ScriptError("invalid-escape", "The line ends in a backslash.", fix, { line, column: at });
    }
  }
  const fix = `Close it with ${quote} on this line, or put longer text on the lines below, with no quotes.`;
  throw new ScriptError("unterminated-string", "This text is never closed.", fix, { line, column: start + 1 });
}
