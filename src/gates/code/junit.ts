/** JUnit reports in a checkout. Code that a model wrote has run there, so no link is followed. */
import { lstat, readFile, rm } from "node:fs/promises";
import { sep } from "node:path";
import { XMLParser } from "fast-xml-parser";
import { glob } from "tinyglobby";
import type { Room } from "../../workspace/room.js";
import { plainFile } from "./plain-file.js";

export type Outcome = "passed" | "failed" | "skipped";

/** The outcomes under each name, which several tests may share. */
export type Outcomes = Map<string, Outcome[]>;

interface Element {
  "@name"?: string;
  "@classname"?: string;
  testsuites?: Element[];
  testsuite?: Element[];
  testcase?: Element[];
}

const MOST_REPORT_BYTES = 64 * 2 ** 20;

const parser = new XMLParser({
  ignoreAttributes: false,
  attributeNamePrefix: "@",
  isArray: (_name, _path, _isLeaf, isAttribute) => !isAttribute,
  stopNodes: ["*.failure", "*.error", "*.system-out", "*.system-err"],
  // A report can hold more escapes than the parser will expand, and names are only compared with each other.
  processEntities: false,
});

export async function removeReports(room: Room, pattern: string): Promise<void> {
  for await (const { path } of reportsIn(room, pattern)) await rm(path);
}

/** Undefined if there is no report that holds a test. */
export async function readReports(room: Room, pattern: string): Promise<Outcomes | undefined> {
  const outcomes: Outcomes = new Map();
  const gather = (suite: Element, names: string[]): void => {
    for (const test of suite.testcase ?? []) {
      // Some runners name a test by its absolute path, which is another in each worktree.
      const parts = [...names, test["@classname"], test["@name"]].map((part) => part?.replaceAll(room.root + sep, ""));
      const name = [...new Set(parts.filter(Boolean))].join(" > ");
      const others = outcomes.get(name) ?? [];
      others.push(outcomeOf(test));
      outcomes.set(name, others);
    }
    for (const inner of suite.testsuites ?? []) gather(inner, names);
    for (const inner of suite.testsuite ?? []) gather(inner, [...names, inner["@name"] ?? ""]);
  };
  for await (const { text } of reportsIn(room, pattern)) gather(parse(text), []);
  return outcomes.size > 0 ? outcomes : undefined;
}

function parse(text: string): Element {
  try {
    return parser.parse(text, true);
  } catch {
    return {};
  }
}

function outcomeOf(test: Element): Outcome {
  const keys = Object.keys(test);
  if (keys.includes("skipped")) return "skipped";
  return keys.includes("failure") || keys.includes("error") ? "failed" : "passed";
}

async function* reportsIn(room: Room, pattern: string): AsyncGenerator<{ path: string; text: string }> {
  const options = { cwd: room.dir, dot: true, followSymbolicLinks: false, ignore: ["**/node_modules/**"] };
  for (const name of await glob(pattern, options)) {
    const path = await plainFile(room, name);
    const text = path && (await lstat(path)).size <= MOST_REPORT_BYTES ? await readFile(path, "utf8") : "";
    if (path && text.includes("<testsuite")) yield { path, text };
  }
}
