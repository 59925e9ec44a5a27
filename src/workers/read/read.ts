import { readFile, stat } from "node:fs/promises";
import { resolve } from "node:path";
import { BelayError, messageOf } from "../../base/errors.js";
import type { Json } from "../../base/json.js";
import { LIMITS } from "../../base/limits.js";
import { requireText } from "../../base/text.js";
import { count, megabytes } from "../../base/words.js";
import type { ReadFormat } from "../../plan/plan.js";
import { Allowance, SPLIT_THE_DATA } from "./allowance.js";
import { parseJsonFile, parseJsonLinesFile, parseYamlFile } from "./documents.js";
import { findFiles, type Search } from "./find.js";
import { badFile } from "./refuse.js";

export interface ReadRequest extends Search {
  as: ReadFormat;
}

const OPEN_FILES = 16;

/**
 * The records of all the files, in the order of their paths. One JSON or YAML file that is named outright gives its
 * document as it is; a glob always gives a list, so that the shape does not depend on how many files match.
 */
export async function readFiles(request: ReadRequest): Promise<Json> {
  const { paths, single } = await findFiles(request);
  const sizes = await mapFiles(paths, (path) => sizeOf(request.dir, path));
  const bytes = sizes.reduce((sum, size) => sum + size, 0);
  if (bytes > LIMITS.artifactBytes) {
    const problem = `${megabytes(bytes)} in ${count(paths.length, "file")} is more than the ${megabytes(LIMITS.artifactBytes)} that one step can hold`;
    throw badFile(request.patterns.join(", "), undefined, problem, SPLIT_THE_DATA);
  }
  const allowance = new Allowance();
  const contents = await mapFiles(paths, async (path) => {
    const text = requireText(await readFile(resolve(request.dir, path)), path);
    allowance.expect(text, path, request.as);
    return allowance.admit(await parse(text, path, request.as), path);
  });
  return single ? (contents[0] ?? null) : contents.flat();
}

async function parse(text: string, path: string, format: ReadFormat): Promise<Json> {
  switch (format) {
    case "text":
      return [{ path, text }];
    case "lines":
      // Nobody sees spaces at the end of a line, but a tab there may stand before an empty field.
      return text
        .split("\n")
        .filter((line) => line.trim() !== "")
        .map((line) => (line.endsWith(" ") ? line.trimEnd() : line));
    case "json":
      return parseJsonFile(text, path);
    case "jsonl":
      return parseJsonLinesFile(text, path);
    case "yaml":
      return parseYamlFile(text, path);
    case "csv":
      return (await import("./table.js")).parseTable(text, path);
  }
}

async function sizeOf(dir: string, path: string): Promise<number> {
  const facts = await stat(resolve(dir, path));
  if (!facts.isFile()) throw badFile(path, undefined, "this is a pipe or a device", "Save its content in a file.");
  return facts.size;
}

/** A few files at a time. Of several faults, that of the first path is thrown, so that a rerun says the same. */
async function mapFiles<T>(paths: string[], work: (path: string) => Promise<T>): Promise<T[]> {
  const results: T[] = [];
  for (let from = 0; from < paths.length; from += OPEN_FILES) {
    const batch = paths.slice(from, from + OPEN_FILES);
    for (const [index, outcome] of (await Promise.allSettled(batch.map(work))).entries()) {
      if (outcome.status === "fulfilled") results.push(outcome.value);
      else if (outcome.reason instanceof BelayError) throw outcome.reason;
      else
        throw badFile(
          batch[index] ?? "",
          undefined,
          `it cannot be read (${messageOf(outcome.reason)})`,
          "Check the file and its permissions.",
        );
    }
  }
  return results;
}
