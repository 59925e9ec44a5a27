/** What is left of the limits of one `read`. A file of very short values takes fifty times its size in memory. */
import type { Json } from "../../base/json.js";
import { LIMITS } from "../../base/limits.js";
import { weigh } from "../../base/weigh.js";
import { grouped, megabytes } from "../../base/words.js";
import type { ReadFormat } from "../../plan/plan.js";
import { stringEnd } from "../reply/json-text.js";
import { badFile } from "./refuse.js";

export const SPLIT_THE_DATA = "Split the data, and read each part in its own step or item.";

/** The characters that begin or end a value, outside quotes. YAML has a limit of its own. */
const SEPARATORS: Partial<Record<ReadFormat, string>> = { lines: "\n", csv: ",;\t|\n", json: ",[{", jsonl: ",[{\n" };

export class Allowance {
  #values = 0;
  #characters = 0;

  /** Before the values are made. */
  expect(text: string, path: string, format: ReadFormat): void {
    const separators = SEPARATORS[format];
    if (separators) this.#values += countValues(text, separators, format);
    if (this.#values <= LIMITS.dataValues) return;
    const problem = `the step has more than ${grouped(LIMITS.dataValues)} lines, cells or values`;
    throw badFile(path, undefined, problem, SPLIT_THE_DATA);
  }

  /** Records are larger than their file where they repeat a header, or an alias. */
  admit(records: Json, path: string): Json {
    const characters = weigh(records);
    if (characters === Infinity)
      throw badFile(path, undefined, `lists and maps nest more than ${LIMITS.valueDepth} deep`, "Flatten them.");
    this.#characters += characters;
    if (this.#characters <= LIMITS.artifactBytes) return records;
    const problem = `the step's records are over ${megabytes(LIMITS.artifactBytes)} as JSON`;
    throw badFile(path, undefined, problem, SPLIT_THE_DATA);
  }
}

const QUOTE = 34;

function countValues(text: string, separators: string, format: ReadFormat): number {
  const separates = new Uint8Array(128);
  for (const separator of separators) separates[separator.charCodeAt(0)] = 1;
  let values = 0;
  for (let at = 0; at < text.length && values <= LIMITS.dataValues; at++) {
    const code = text.charCodeAt(at);
    if (code < 128 && separates[code]) values++;
    else if (code !== QUOTE || format === "lines") continue;
    else if (format !== "csv") at = stringEnd(text, at) - 1;
    // A quote in the middle of a cell, as in 5" disk, opens nothing.
    else if (at === 0 || text[at - 1] === '"' || separates[text.charCodeAt(at - 1)])
      at = Math.max(at, text.indexOf('"', at + 1));
  }
  return values;
}
