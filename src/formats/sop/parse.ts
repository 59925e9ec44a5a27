/** From a script's text to its declarations. Everything is checked here, before any command starts. */
import { suggest } from "../../base/words.js";
import { inOrder } from "./order.js";
import { type Argument, type Declaration, INPUT, type Position, ScriptError } from "./script.js";
import { type Token, tokenise } from "./tokens.js";

interface Line {
  text: string;
  /** From its first visible character on. */
  visible: string;
  at: Position;
}

type Reference = Position & { variable: string };

/** What may come before the first visible character. */
const UNSEEN = /^[\s\u200B-\u200D]*/;

/** The prose of a script in English mode, or undefined for any other. */
export function englishOf(text: string): string | undefined {
  return /^#!english\b(.*)/is.exec(text.replace(UNSEEN, ""))?.[1]?.trim();
}

/** A model's script, out of the one code fence that may be around it. */
export function unfenced(reply: string): string {
  const lines = reply.trim().split(/\r?\n/);
  const fenced = lines.length > 1 && lines[0]?.startsWith("```") && /^```+$/.test(lines.at(-1)?.trim() ?? "");
  return fenced ? lines.slice(1, -1).join("\n") : reply;
}

/** In line order. With `hasInput`, `$input` is the host's, whatever the script declares. Throws a ScriptError. */
export function parseScript(text: string, hasInput: boolean): Declaration[] {
  const lines = text.split(/\r?\n/).map(lineOf);
  const declared = new Map<string, Declaration>();
  const references: Reference[] = [];
  let next = declarationFrom(lines, 0);
  let between = lines.slice(0, next);
  const stray = between.find(isText);
  if (stray) {
    const fix = "Write @name command arguments, or start a comment with #.";
    throw new ScriptError("not-a-declaration", "A declaration must start with @.", fix, stray.at);
  }
  while (next < lines.length) {
    const declaration = declare(lines[next] as Line, commentsAbove(between), references);
    const { name } = declaration;
    const first = declared.get(name);
    if (first) throw new ScriptError("duplicate-variable", `@${name} is declared twice.`, "Rename one.", declaration);
    declared.set(name, declaration);
    const from = next + 1;
    const document = hereDocument(declaration, lines, from);
    next = declarationFrom(lines, document?.end ?? from);
    between = lines.slice(document?.end ?? from, next);
    const below = document?.text ?? continuationOf(between);
    const extra = document && between.find(isText);
    if (extra) {
      const fix = "Move it above the end marker, or remove it.";
      throw new ScriptError("content-after-heredoc", "Text follows the end of a here-doc.", fix, extra.at);
    }
    if (below !== undefined) Object.assign(declaration, { args: [...declaration.args, below], continued: true });
  }
  const unknown = references.find(({ variable }) => !declared.has(variable) && !(hasInput && variable === INPUT));
  if (unknown) {
    const fix = suggest(unknown.variable, [...declared.keys(), ...(hasInput ? [INPUT] : [])]);
    throw new ScriptError("unknown-variable", `There is no variable $${unknown.variable}.`, fix, unknown);
  }
  if (hasInput) declared.delete(INPUT);
  const declarations = [...declared.values()];
  inOrder(declarations);
  return declarations;
}

function lineOf(text: string, index: number): Line {
  const visible = text.replace(UNSEEN, "");
  return { text, visible, at: { line: index + 1, column: text.length - visible.length + 1 } };
}

function isText({ visible }: Line): boolean {
  return visible !== "" && !visible.startsWith("#");
}

function firstFrom(lines: Line[], from: number, fits: (visible: string) => boolean): number {
  let index = from;
  while (index < lines.length && !fits((lines[index] as Line).visible)) index++;
  return index;
}

function declarationFrom(lines: Line[], from: number): number {
  return firstFrom(lines, from, (visible) => visible.startsWith("@"));
}

function commentsAbove(between: Line[]): string[] {
  const above = between.slice(between.findLastIndex(({ visible }) => !visible.startsWith("#")) + 1);
  return above.map(({ visible }) => visible.slice(1).trim());
}

function declare({ text, at }: Line, above: string[], references: Reference[]): Declaration {
  const { tokens, comment } = tokenise(text, at.column - 1, at.line);
  const [head, command, ...rest] = tokens as [Token, ...Token[]];
  const name = head.text.slice(1);
  if (name === "") throw new ScriptError("missing-name", "The @ has no name.", "Put one right after it.", at);
  if (!command?.text)
    throw new ScriptError("missing-command", `@${name} has no command.`, "Name one after it, on this line.", at);
  const args = rest.map(({ text: word, quoted, column }): Argument => {
    if (quoted || !word.startsWith("$")) return word;
    references.push({ variable: word.slice(1), line: at.line, column });
    return { variable: word.slice(1) };
  });
  const comments = comment === undefined ? above : [...above, comment];
  return { name, command: command.text, args, comment: comments.join("\n"), continued: false, ...at };
}

/** Comments are part of it only where text follows them. */
function continuationOf(between: Line[]): string | undefined {
  const last = between.findLastIndex(isText);
  if (last < 0) return undefined;
  const first = between.findIndex(({ visible }) => visible !== "");
  return joined(between.slice(first, last + 1));
}

function hereDocument(
  declaration: Declaration,
  lines: Line[],
  from: number,
): { text: string; end: number } | undefined {
  if (declaration.command !== "assign" || declaration.args.length > 0) return undefined;
  const begin = firstFrom(lines, from, (visible) => visible !== "");
  const tag = /^--begin-(.+)--$/.exec(lines[begin]?.visible.trimEnd() ?? "")?.[1];
  if (tag === undefined) return undefined;
  const marker = `--end-${tag}--`;
  const end = firstFrom(lines, begin + 1, (visible) => visible.trimEnd() === marker);
  if (end < lines.length) return { text: joined(lines.slice(begin + 1, end)), end: end + 1 };
  const fix = `End it with the line ${marker}.`;
  throw new ScriptError("unterminated-heredoc", "This here-doc is never closed.", fix, lines[begin]?.at);
}

function joined(lines: Line[]): string {
  return lines.map(({ text }) => text).join("\n");
}
