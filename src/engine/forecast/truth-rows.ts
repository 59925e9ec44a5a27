/** A truth file's rows, and which item each is about. */
import { extname } from "node:path";
import { unescapeFormula } from "../../base/cells.js";
import { BelayError } from "../../base/errors.js";
import { asText, isObject, type Json, type JsonObject } from "../../base/json.js";
import type { ReadFormat } from "../../plan/plan.js";
import { readFiles } from "../../workers/read/read.js";
import { nameIn, respell } from "./compare.js";

export interface TruthRow {
  by: "source" | "index";
  key: string;
  expected: Json;
}

const FORMATS = new Map<string, ReadFormat>([
  [".json", "json"],
  [".jsonl", "jsonl"],
  [".ndjson", "jsonl"],
  [".yaml", "yaml"],
  [".yml", "yaml"],
  [".csv", "csv"],
  [".tsv", "csv"],
]);

const KEYS = ["source", "key", "index"];

/** What an export has beside the output. */
const REMARKS = ["status", "reason", "evidence"];

export function formatOf(file: string): ReadFormat | undefined {
  return FORMATS.get(extname(file).toLowerCase());
}

export async function readTruth(dir: string, file: string, as: ReadFormat): Promise<TruthRow[]> {
  const document = await readFiles({ dir, patterns: [file], as, confined: false });
  if (as !== "csv") return rowsOf(document, file);
  const records = document as Record<string, string>[];
  if (keyColumn(records[0] ?? {}) === undefined)
    throw unusable(file, "has no column that names the item", `Add one called ${KEYS.join(" or ")}.`);
  const plain = (record: Record<string, string>): JsonObject =>
    Object.fromEntries(Object.entries(record).map(([column, cell]) => [column, unescapeFormula(cell)]));
  return rowsOf(records.map(plain), file);
}

/** Rows that give no answer, as an export has for a failed item, are left out. */
export function rowsOf(document: Json, origin: string): TruthRow[] {
  const all: TruthRow[] = isObject(document)
    ? Object.entries(document).map(([key, expected]) => ({ by: "source", key, expected }))
    : Array.isArray(document)
      ? document.map(rowOf)
      : [];
  const isBlank = (value: Json): boolean =>
    isObject(value) ? Object.values(value).every((cell) => cell === "") : value === null;
  const rows = all.filter(({ expected }) => !isBlank(expected));
  if (rows.length > 0) return rows;
  throw unusable(origin, "holds no answers", "Give a list of rows, or a map from each item's source to its answer.");
}

function keyColumn(record: JsonObject): string | undefined {
  return KEYS.map((key) => nameIn(record, key)).find((name) => name !== undefined);
}

function rowOf(record: Json, position: number): TruthRow {
  const column = isObject(record) ? keyColumn(record) : undefined;
  if (!isObject(record) || column === undefined) return { by: "index", key: String(position), expected: record };
  const remarks = column === "source" && "status" in record && "reason" in record ? REMARKS : [];
  const fields = Object.entries(record).filter(([field]) => field !== column && !remarks.includes(field));
  const [only] = fields;
  const expected = fields.length === 1 && only?.[0] === "output" ? only[1] : Object.fromEntries(fields);
  return {
    by: column.toLowerCase() === "index" ? "index" : "source",
    key: asText(record[column] as Json).trim(),
    expected,
  };
}

/** Gives each item its row. Items of one source take that source's rows in turn, as the steps of a chain must. */
export function assignRows(rows: TruthRow[], items: { source: string; index: number }[]): (TruthRow | undefined)[] {
  const waiting = new Map<string, TruthRow[]>();
  for (const row of rows.toReversed()) {
    const id = `${row.by} ${respell(row.key)}`;
    if (waiting.get(id)?.push(row) === undefined) waiting.set(id, [row]);
  }
  return items.map(
    ({ source, index }) =>
      waiting.get(`source ${respell(source.trim())}`)?.pop() ?? waiting.get(`index ${index}`)?.pop(),
  );
}

function unusable(origin: string, problem: string, fix: string): BelayError {
  return new BelayError("BAD_INPUT", `The truth in ${origin} ${problem}. ${fix}`);
}
