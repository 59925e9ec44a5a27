/**
 * Adding to and taking from a JSON file that may have comments. An entry goes in as the first of its parent, where it
 * parts no comment from its line, so that taking it out again gives back the file byte for byte.
 */
import { isDeepStrictEqual } from "node:util";
import {
  createScanner,
  findNodeAtLocation,
  getNodeValue,
  type Node,
  type ParseError,
  parseTree,
  printParseErrorCode,
} from "jsonc-parser";
import type { Json } from "../../base/json.js";
import { Unreadable } from "./edit.js";

/** Sets the value at a path of keys, making the maps on the way. */
export function setKey(text: string, path: string[], value: Json): string {
  if (text.trim() === "") return setKey("{}\n", path, value);
  const root = treeOf(text);
  const found = findNodeAtLocation(root, path);
  if (found) return holds(found, value) ? text : splice(text, found.offset, found.length, render(text, found, value));
  const [above, key] = [path.slice(0, -1), path.at(-1) as string];
  const parent = findNodeAtLocation(root, above);
  if (!parent) return setKey(text, above, { [key]: value });
  if (parent.type !== "object") throw new Unreadable(`${above.join(".") || "it"} is not a map`);
  return insert(text, parent, `${JSON.stringify(key)}: `, value);
}

export function hasKey(text: string, path: string[]): boolean {
  return nodeAt(text, path) !== undefined;
}

export function removeKey(text: string, path: string[]): string {
  const found = nodeAt(text, path);
  return found?.parent ? prune(remove(text, found.parent), path.slice(0, -1)) : text;
}

/** Leaves `item` as the only one of the list that `isOurs`, or with no item leaves none. */
export function setItem(text: string, path: string[], isOurs: (item: Json) => boolean, item?: Json): string {
  const list = nodeAt(text, path);
  if (!list) return item === undefined ? text : setKey(text, path, [item]);
  if (list.type !== "array") throw new Unreadable(`${path.join(".")} is not a list`);
  const found = list.children?.find((child) => isOurs(getNodeValue(child)));
  if (item === undefined) return found ? prune(remove(text, found), path) : text;
  if (!found) return insert(text, list, "", item);
  return holds(found, item) ? text : splice(text, found.offset, found.length, render(text, found, item));
}

/** Of a key that is written twice a host reads the last, and this would edit the first. */
function nodeAt(text: string, path: string[]): Node | undefined {
  let node = text.trim() === "" ? undefined : treeOf(text);
  for (const key of path) {
    const named = node?.type === "object" ? node.children?.filter(({ children }) => children?.[0]?.value === key) : [];
    if (named?.[1]) throw new Unreadable(`it has the key "${key}" twice in one map`);
    node = named?.[0]?.children?.[1];
  }
  return node;
}

function treeOf(text: string): Node {
  const errors: ParseError[] = [];
  const root = parseTree(text, errors, { allowTrailingComma: true });
  const [first] = errors;
  if (root && !first) return root;
  const line = text.slice(0, first?.offset).split("\n").length;
  throw new Unreadable(
    `it is not valid JSON (${first ? printParseErrorCode(first.error) : "no value"} on line ${line})`,
  );
}

function holds(node: Node, value: Json): boolean {
  return isDeepStrictEqual(JSON.parse(JSON.stringify(getNodeValue(node))), value);
}

function insert(text: string, parent: Node, label: string, value: Json): string {
  const outer = indentAt(text, parent);
  const inner = outer + unitOf(text);
  const entry = `\n${inner}${label}${JSON.stringify(value, null, unitOf(text)).replaceAll("\n", `\n${inner}`)}`;
  const end = parent.children?.length ? "," : parent.length === 2 ? `\n${outer}` : "";
  return splice(text, parent.offset + 1, 0, entry + end);
}

function remove(text: string, entry: Node): string {
  const siblings = entry.parent?.children ?? [];
  const previous = siblings[siblings.indexOf(entry) - 1];
  const ownComma = commaAfter(text, entry);
  const comma = ownComma ?? (previous && commaAfter(text, previous));
  const space = /(\n[ \t]*)?$/.exec(text.slice(Math.max(0, entry.offset - 200), entry.offset))?.[0].length ?? 0;
  const rest = text.slice(entry.offset + entry.length).replace(/^,/, "");
  // The line break stays if it ends a comment that would else swallow what follows.
  const isSafe = entry.offset - space - 1 === entry.parent?.offset || /^[ \t]*\n/.test(rest);
  const start = isSafe ? entry.offset - space : entry.offset;
  const cuts: [number, number][] = [[start, entry.offset + entry.length - start]];
  if (comma !== undefined) cuts.push([comma, 1]);
  return cuts.sort(([a], [b]) => b - a).reduce((left, [at, length]) => splice(left, at, length, ""), text);
}

/** Takes out the maps and lists on the path that have become empty. An empty file is "". */
function prune(text: string, path: string[]): string {
  const node = findNodeAtLocation(treeOf(text), path) as Node;
  if (text.slice(node.offset + 1, node.offset + node.length - 1).trim() !== "") return text;
  if (node.parent) return prune(remove(text, node.parent), path.slice(0, -1));
  return text.trim().length === node.length ? "" : splice(text, node.offset, node.length, "{}");
}

function commaAfter(text: string, { offset, length }: Node): number | undefined {
  const scanner = createScanner(text, true);
  scanner.setPosition(offset + length);
  scanner.scan();
  return text[scanner.getTokenOffset()] === "," ? scanner.getTokenOffset() : undefined;
}

function render(text: string, node: Node, value: Json): string {
  return JSON.stringify(value, null, unitOf(text)).replaceAll("\n", `\n${indentAt(text, node)}`);
}

function indentAt(text: string, { offset }: Node): string {
  return /^[ \t]*/.exec(text.slice(text.lastIndexOf("\n", offset) + 1, offset))?.[0] ?? "";
}

function unitOf(text: string): string {
  return /^([ \t]+)"/m.exec(text)?.[1] ?? "  ";
}

function splice(text: string, at: number, length: number, put: string): string {
  return text.slice(0, at) + put + text.slice(at + length);
}
