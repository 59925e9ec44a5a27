/** JSON, JSON Lines and YAML. */
import { messageOf } from "../../base/errors.js";
import type { Json } from "../../base/json.js";
import { badFile } from "./refuse.js";

const AS_TEXT = "Put it in quotes, to read it as text.";

export function parseJson(text: string, path: string): Json {
  if (text.trim() === "")
    throw badFile(path, undefined, "the file is empty", "Write [] in it if there are no records.");
  return parseJsonAt(text, path, 1, "Correct it; if the file holds one value a line, use `as: jsonl`.");
}

export function parseJsonLines(text: string, path: string): Json[] {
  const fix = "Each line must hold one whole value; if the file is one document, use `as: json`.";
  return text.split("\n").flatMap((line, index) => (line.trim() ? [parseJsonAt(line, path, index + 1, fix)] : []));
}

function parseJsonAt(text: string, path: string, firstLine: number, fix: string): Json {
  const lineAt = (offset: number): number => firstLine + text.slice(0, offset).split("\n").length - 1;
  let value: Json;
  try {
    value = JSON.parse(text);
  } catch (error) {
    const [cause = "", offset] = messageOf(error).split(/(?: in JSON)? at position (\d+)/);
    const line = offset === undefined && text.includes("\n") ? undefined : lineAt(Number(offset ?? 0));
    throw badFile(path, line, `this is not valid JSON (${cause.replace(/\s+/g, " ")})`, fix);
  }
  // JSON.parse rounds a long id to its neighbour, and makes 1e999 infinite, without a word.
  if (/\d{16}|\d[eE]\+?\d{3}/.test(text)) {
    for (const { 0: token, index } of text.matchAll(/"[^"\\]*(?:\\.[^"\\]*)*"|-?\d[\d.eE+-]*/g)) {
      if (!token.startsWith('"') && !isExact(token, Number(token))) throw inexact(path, lineAt(index), token);
    }
  }
  return value;
}

/** Several documents in one file are a list of them. */
export async function parseYaml(text: string, path: string): Promise<Json> {
  const { LineCounter, parseAllDocuments, visit } = await import("yaml");
  const lineCounter = new LineCounter();
  const lineAt = (offset: number): number => lineCounter.linePos(offset).line;
  const options = { lineCounter, merge: true, prettyErrors: false, resolveKnownTags: false, schema: "core" };
  const values: Json[] = [];
  for (const document of parseAllDocuments(text, options)) {
    const [fault] = [...document.errors, ...document.warnings];
    if (fault) throw badFile(path, lineAt(fault.pos[0]), `this is not plain YAML (${fault.message})`, "Correct it.");
    visit(document, {
      Scalar(_, { value, source = "", range }) {
        if (typeof value !== "number") return;
        const line = lineAt(range?.[0] ?? 0);
        if (!isExact(source, value)) throw inexact(path, line, source);
        if (/^0\d+$/.test(source))
          throw badFile(path, line, `the number ${source} would lose its leading zero`, AS_TEXT);
      },
    });
    // The trip through JSON refuses an alias that holds itself.
    const value: Json = JSON.parse(JSON.stringify(document.toJS()));
    if (value !== null) values.push(value);
  }
  return values.length === 1 ? (values[0] ?? null) : values;
}

function isExact(written: string, value: number): boolean {
  return /^[+-]?\d+$/.test(written) ? Number.isSafeInteger(value) : Number.isFinite(value);
}

function inexact(path: string, line: number, written: string): Error {
  return badFile(path, line, `the number ${written} cannot be held exactly`, AS_TEXT);
}
