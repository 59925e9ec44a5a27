/** JSON, JSON Lines and YAML. */
import { visit } from "jsonc-parser";
import { messageOf, orUndefined } from "../../base/errors.js";
import type { Json } from "../../base/json.js";
import { LIMITS } from "../../base/limits.js";
import { megabytes } from "../../base/words.js";
import { Report } from "../../plan/faults.js";
import { readYamlStream } from "../../plan/yaml.js";
import { stringEnd } from "../reply/json-text.js";
import { badFile } from "./refuse.js";

const AS_TEXT = "Put it in quotes, to read it as text.";

/** By how the text goes on at the slip. */
const SLIPS: [RegExp, string][] = [
  [/^```/, "Remove the lines of ```, which are Markdown."],
  [/^\/[/*]/, "Remove the comment, which JSON does not have."],
  [/^(NaN|-?Infinity)/, "Write null, since JSON has no such number."],
  [/^[\]}]/, "Remove any comma before the closing bracket, and see that the brackets match."],
];

export function parseJsonFile(text: string, path: string): Json {
  if (text.trim() === "")
    throw badFile(path, undefined, "the file is empty", "Write [] in it if there are no records.");
  return parseJsonAt(text, path, 1, "Correct it; if the file holds one value a line, use `as: jsonl`.");
}

export function parseJsonLinesFile(text: string, path: string): Json[] {
  const fix = "Each line must hold one whole value; if the file is one document, use `as: json`.";
  return text.split("\n").flatMap((line, index) => (line.trim() ? [parseJsonAt(line, path, index + 1, fix)] : []));
}

function parseJsonAt(text: string, path: string, firstLine: number, fix: string): Json {
  const lineAt = (offset: number): number => firstLine + text.slice(0, offset).split("\n").length - 1;
  let value: Json;
  try {
    value = JSON.parse(text);
  } catch (error) {
    const offset = offsetOfSlip(text);
    const [cause = ""] = messageOf(error).split(/(?: in JSON)? at position |, (?:\.\.\.)?"/);
    const rest = text.slice(offset, offset + 10);
    const known = SLIPS.find(([mark]) => mark.test(rest))?.[1];
    throw badFile(path, lineAt(offset), `this is not valid JSON (${cause.replace(/\s+/g, " ")})`, known ?? fix);
  }
  // JSON.parse rounds a long id to its neighbour, and makes 1e999 infinite, without a word.
  if (/\d{16}|\d[eE]\+?\d{3}/.test(text)) {
    const tokens = /"|-?\d[\d.eE+-]*/g;
    for (let match = tokens.exec(text); match; match = tokens.exec(text)) {
      const { 0: token, index } = match;
      if (token === '"') tokens.lastIndex = stringEnd(text, index);
      else if (!isExact(token))
        throw badFile(path, lineAt(index), `the number ${token} cannot be held exactly`, AS_TEXT);
    }
  }
  return value;
}

/** JSON.parse does not always say where. */
function offsetOfSlip(text: string): number {
  let first = 0;
  const onError = (_code: unknown, offset: number): never => {
    first = offset;
    throw new Error("The first is enough.");
  };
  orUndefined(() => visit(text, { onError }, { disallowComments: true }));
  return first;
}

/** Several documents in one file are a list of them. */
export function parseYamlFile(text: string, path: string): Json {
  if (Buffer.byteLength(text) > LIMITS.planBytes) {
    const problem = `it is over ${megabytes(LIMITS.planBytes)}, the most for YAML`;
    throw badFile(path, undefined, problem, "Keep data of this size as JSON, JSON Lines or CSV.");
  }
  const report = new Report();
  const documents = readYamlStream(text, path, report);
  if (!documents || !report.clean) throw report.error("BAD_INPUT", path);
  const values = documents.map(({ value }) => value).filter((value) => value !== null);
  return values.length === 1 ? (values[0] ?? null) : values;
}

function isExact(written: string): boolean {
  return /^-?\d+$/.test(written) ? Number.isSafeInteger(Number(written)) : Number.isFinite(Number(written));
}
