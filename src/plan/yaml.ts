/** YAML or JSON text in; a JSON value, and the way back from a path in it to a line, out. */
import { createRequire } from "node:module";
import type * as Yaml from "yaml";
import { isObject, type Json } from "../base/json.js";
import { LIMITS } from "../base/limits.js";
import { count, megabytes } from "../base/words.js";
import { type Advice, excerpt, type Key, type Place, type Position, Report } from "./faults.js";
import { adviseForeign, adviseSyntax } from "./slips.js";

export interface Document {
  value: Json;
  place: Place;
}

export const TOO_LARGE: Advice = {
  message: `It is larger than ${megabytes(LIMITS.planBytes)}.`,
  fix: "Move data into files that a read step loads, and repeated steps into one step with each.",
};
export const TOO_DEEP: Advice = {
  message: `Lists and maps are nested more than ${LIMITS.valueDepth} deep, or hold themselves.`,
  fix: "Flatten the value.",
};

// Required on first use and not imported: a plan given as an object then never loads it, yet compiling stays synchronous.
let library: typeof Yaml | undefined;
function yaml(): typeof Yaml {
  library ??= createRequire(import.meta.url)("yaml") as typeof Yaml;
  return library;
}

const TOO_MANY: Advice = {
  message: `It has more than ${count(LIMITS.yamlTokens, "YAML token")} (keys, values, marks and gaps).`,
  fix: "Keep data of this size as JSON, JSON Lines or CSV, and load it with a read step.",
};

/** For a file of Belay's own library, whose shape is taken on trust. */
export function parseYaml<T>(text: string, file: string): T {
  const report = new Report();
  const document = readYaml(text, file, report);
  if (!document || !report.clean) throw report.error("BAD_PLAN", file);
  return document.value as T;
}

/** Reports what is wrong with the text, and gives undefined if that leaves no value to check further. */
export function readYaml(text: string, file: string | undefined, report: Report): Document | undefined {
  // A last `---` with nothing after it starts a document that nobody meant.
  const [first, second] =
    readYamlStream(text, file, report)?.filter(({ value }, at) => at === 0 || value !== null) ?? [];
  if (!second) return first;
  return second.place.fault("The file holds more than one YAML document.", "Remove the --- line, or split the file.");
}

/** The same for text that may hold several documents. It gives at least one. */
export function readYamlStream(raw: string, file: string | undefined, report: Report): Document[] | undefined {
  if (Buffer.byteLength(raw) > LIMITS.planBytes) return report.root({ file }).fault(TOO_LARGE.message, TOO_LARGE.fix);
  // A model's plan, or a program's, has not been through `decodeText`.
  const text = raw.replace(/^\uFEFF/, "").replace(/\r(?!\n)/g, "\n");
  const lineCounter = new (yaml().LineCounter)();
  const position = (offset: number): Position => {
    const { line, col } = lineCounter.linePos(offset);
    return { line: Math.max(line, 1), column: Math.max(col, 1) };
  };
  const refuse = ({ message, fix }: Advice, offset: number): undefined =>
    report.root({ file }).fault(message, fix, position(offset));
  const parsed = parse(text, lineCounter, refuse);
  if (!parsed) return undefined;

  const errors = parsed.flatMap(({ errors, warnings }) => [
    ...errors,
    ...warnings.filter(({ code }) => code === "TAG_RESOLVE_FAILED"),
  ]);
  const lineAt = (line: number): string => text.slice(lineCounter.lineStarts[line - 1], lineCounter.lineStarts[line]);
  const told = new Set<number>();
  for (const error of errors) {
    const { line } = lineCounter.linePos(error.pos[0]);
    // One slip makes the parser stumble several times on its line.
    if (told.has(line)) continue;
    if (told.add(line).size > MOST_SLIPS) break;
    const foreign = adviseForeign(lineAt(line));
    refuse(foreign ?? adviseSyntax(error, lineAt(line)), error.pos[0]);
    // What follows such a line is misread because of it.
    if (foreign) break;
  }
  if (errors.length > 0) return undefined;

  const documents: Document[] = [];
  for (const { contents, range } of parsed) {
    const offsets: Offsets = new Map();
    let value: Json | undefined;
    const start = documents.length > 0 ? range[0] : 0;
    const place = report.root({ file, locate: (path) => position(offsetOf(path, value, offsets) || start) });
    value = convert(contents, text, offsets, (path, offset, { message, fix }) =>
      place.at(...path).fault(message, fix, position(offset)),
    );
    if (value === undefined) return undefined;
    documents.push({ value, place });
  }
  return documents;
}

/** For another program's file, where a slip or a tag costs only the part that it is in. Null past a limit. */
export function skimYaml(text: string): Json {
  const ignore = (): undefined => undefined;
  const [first] = parse(text, new (yaml().LineCounter)(), ignore) ?? [];
  return convert(first?.contents ?? null, text, new Map(), ignore) ?? null;
}

/** A file with more than this is not YAML at all. */
const MOST_SLIPS = 50;

/** Token by token, to stop at a limit before the memory is spent. */
function parse(
  text: string,
  { addNewLine }: Yaml.LineCounter,
  refuse: (advice: Advice, offset: number) => undefined,
): Yaml.Document.Parsed[] | undefined {
  const { Composer, Lexer, Parser } = yaml();
  const parser = new Parser(addNewLine);
  const parts: Yaml.CST.Token[] = [];
  let tokens = 0;
  addNewLine(0);
  for (const token of new Lexer().lex(text)) {
    for (const part of parser.next(token)) parts.push(part);
    if (++tokens > LIMITS.yamlTokens) return refuse(TOO_MANY, parser.offset);
    // The stack also holds the document and a scalar. `convert` has the exact limit.
    if (parser.stack.length > LIMITS.valueDepth + 5) return refuse(TOO_DEEP, parser.offset);
  }
  // The library's own check of keys takes quadratic time, so `convert` does it.
  return [...new Composer({ uniqueKeys: false }).compose([...parts, ...parser.end()], true, text.length)];
}

/** For each list and map, where in the text each of its entries starts. */
type Offsets = Map<Json | undefined, Map<Key, number>>;

function offsetOf(path: Key[], root: Json | undefined, offsets: Offsets): number {
  let offset = 0;
  let value = root;
  for (const key of path) {
    const next = offsets.get(value)?.get(key);
    if (next === undefined) break;
    offset = next;
    value = (value as Record<Key, Json>)[key];
  }
  return offset;
}

function convert(
  root: Yaml.ParsedNode | null,
  text: string,
  offsets: Offsets,
  fault: (path: Key[], offset: number, advice: Advice) => void,
): Json | undefined {
  const { isAlias, isMap, isNode, isScalar, isSeq } = yaml();
  const anchors = new Map<string, { value: Json; size: number }>();
  // Of the document as it would be with every alias written out.
  let size = 0;
  let usable = true;

  function refuse(path: Key[], node: Yaml.ParsedNode, advice: Advice): null {
    if (usable) fault(path, node.range[0], advice);
    usable = false;
    return null;
  }

  function visit(node: Yaml.ParsedNode | null, path: Key[]): Json {
    if (node === null || !usable) return null;
    if (path.length > LIMITS.valueDepth) return refuse([], node, TOO_DEEP);
    if (isAlias(node)) {
      const anchor = anchors.get(node.source);
      if (!anchor) {
        const fix = `Put text that starts with * in quotes, or define &${node.source} first.`;
        return refuse(path, node, { message: `The alias *${node.source} has no finished anchor before it.`, fix });
      }
      size += anchor.size;
      if (size <= LIMITS.planBytes) return anchor.value;
      return refuse(path, node, {
        message: `Its aliases expand too far. ${TOO_LARGE.message}`,
        fix: "Use fewer aliases.",
      });
    }
    const before = size++;
    const value = isMap(node) ? visitMap(node, path) : isSeq(node) ? visitList(node, path) : visitScalar(node, path);
    if (node.anchor) anchors.set(node.anchor, { value, size: size - before });
    return value;
  }

  function visitScalar(node: Yaml.Scalar.Parsed, path: Key[]): Json {
    const { value, source } = node;
    size += source.length;
    if (value === null || typeof value === "string" || typeof value === "boolean") return value;
    if (typeof value === "number" && /^0\d+$/.test(source)) {
      fault(path, node.range[0], {
        message: `The number ${source} would lose its leading zero.`,
        fix: "Put it in quotes.",
      });
      return null;
    }
    if (
      typeof value === "number" &&
      (/^[+-]?\d+$/.test(source) ? Number.isSafeInteger(value) : Number.isFinite(value))
    ) {
      return value;
    }
    fault(path, node.range[0], { message: `JSON cannot hold ${excerpt(source)} exactly.`, fix: "Put it in quotes." });
    return null;
  }

  function visitList(node: Yaml.YAMLSeq.Parsed, path: Key[]): Json {
    if (!node.items.every(isNode))
      return refuse(path, node, { message: "It is not JSON data.", fix: "Remove its tag." });
    const list = node.items.map((item, index) => visit(item, [...path, index]));
    offsets.set(list, new Map(node.items.map((item, index) => [index, item.range[0]])));
    return list;
  }

  function visitMap(node: Yaml.YAMLMap.Parsed, path: Key[]): Json {
    const entries = new Map<string, Json>();
    const starts = new Map<Key, number>();
    for (const pair of node.items) {
      if (!isScalar(pair.key)) {
        const written = text.slice(node.range[0], node.range[1]);
        const fix = `Put it in quotes: ${JSON.stringify(excerpt(written))}.`;
        fault(path, node.range[0], { message: "YAML reads this as a map inside a key, not as text.", fix });
        return written;
      }
      const key = pair.key.source;
      size += key.length;
      const value = visit(pair.value, [...path, key]);
      const bases = key === "<<" ? [value].flat() : undefined;
      if (bases?.every(isObject)) {
        for (const [name, merged] of bases.flatMap(Object.entries)) if (!entries.has(name)) entries.set(name, merged);
      } else if (starts.has(key)) {
        const advice = { message: `The key "${key}" appears twice.`, fix: "Rename or remove one of them." };
        fault([...path, key], pair.key.range[0], advice);
      } else {
        entries.set(key, value);
        starts.set(key, pair.key.range[0]);
      }
    }
    const map = Object.fromEntries(entries);
    offsets.set(map, starts);
    return map;
  }

  const value = visit(root, []);
  return usable ? value : undefined;
}
