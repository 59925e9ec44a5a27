import { pipeline } from "node:stream/promises";
import { type Options, stringify } from "csv-stringify";
import { escapeFormula } from "../../base/cells.js";
import { BelayError } from "../../base/errors.js";
import { asText, isObject, type Json } from "../../base/json.js";
import { outermostList, placeOf } from "../../gates/place.js";

export interface ExportRow {
  source: string;
  status: string;
  reason: string;
  output: Json;
  /** The citations of a `cite` gate. */
  evidence?: Json;
}

/** A field of the output that gets a cell: anything but a map with keys. */
interface Field {
  place: string;
  keys: string[];
  value: Json;
}

interface Layout {
  header: string[];
  /** Column numbers, by the field's place in the output. */
  values: Map<string, number>;
  quotes: Map<string, number>;
}

const OWN_COLUMNS = ["source", "status", "reason"] as const;

/** @internal For every CSV file that Belay writes, so that no cell of one becomes a formula. */
export const CSV_OPTIONS: Options = {
  // Where a spreadsheet splits on one of these, the rest of a bare cell would begin a new one, unescaped.
  quoted_match: /[;\t\r\n]/,
  cast: { string: escapeFormula },
};

/** Reads `rows` twice, first for the columns, so that no more than a row is in memory. Leaves `out` open. */
export async function writeCsv(rows: () => AsyncIterable<ExportRow>, out: NodeJS.WritableStream): Promise<void> {
  const layout = await layOut(rows());
  async function* records(): AsyncGenerator<string[]> {
    yield layout.header;
    for await (const row of rows()) yield cellsOf(row, layout);
  }
  await pipeline(records, stringify(CSV_OPTIONS), out, { end: false });
}

async function layOut(rows: AsyncIterable<ExportRow>): Promise<Layout> {
  const fields = new Map<string, string[]>();
  const filled = new Set<string>();
  const quoted = new Set<string>();
  for await (const row of rows) {
    for (const { place, keys, value } of fieldsOf(row.output)) {
      fields.set(place, keys);
      if (value !== null) filled.add(place);
    }
    for (const place of quotesOf(row.evidence).keys()) quoted.add(place);
  }
  // A null that stands for a whole map, or for the whole output, is shown by the empty cells of its fields.
  const maps = new Set([""]);
  for (const keys of fields.values()) {
    for (let depth = 1; depth < keys.length; depth++) maps.add(keys.slice(0, depth).reduce(placeOf, ""));
  }

  const taken = new Set<string>(OWN_COLUMNS);
  const addColumn = (wanted: string, prefix: string): number => {
    let name = wanted;
    while (taken.has(name)) name = `${prefix}.${name}`;
    return taken.add(name).size - 1;
  };
  const values = new Map<string, number>();
  for (const [place, keys] of fields) {
    if (filled.has(place) || !maps.has(place)) values.set(place, addColumn(keys.join(".") || "value", "output"));
  }
  const names = [...taken];
  const quotes = new Map<string, number>();
  for (const [place, column] of values) {
    if (quoted.has(place)) quotes.set(place, addColumn(`${names[column]}_quote`, "cite"));
  }
  return { header: [...taken], values, quotes };
}

function cellsOf(row: ExportRow, { header, values, quotes }: Layout): string[] {
  const cells = header.map(() => "");
  for (const [column, name] of OWN_COLUMNS.entries()) cells[column] = row[name];
  const quotesByPlace = quotesOf(row.evidence);
  for (const { place, value } of fieldsOf(row.output)) {
    if (value === null) continue;
    cells[values.get(place) ?? changedMeanwhile()] = asText(value);
    const lines = quotesByPlace.get(place);
    if (lines) cells[quotes.get(place) ?? changedMeanwhile()] = [...lines].join("\n");
  }
  return cells;
}

function changedMeanwhile(): never {
  throw new BelayError("REFUSED", "The step gained a column while it was being exported. Export it again.");
}

function* fieldsOf(value: Json, place = "", keys: string[] = []): Generator<Field> {
  const entries = isObject(value) ? Object.entries(value) : [];
  if (entries.length === 0) yield { place, keys, value };
  for (const [key, member] of entries) yield* fieldsOf(member, placeOf(place, key), [...keys, key]);
}

/** A list has one cell, so the quotes of all its items share one too. */
function quotesOf(evidence: Json | undefined): Map<string, Set<string>> {
  const quotes = new Map<string, Set<string>>();
  for (const { at, quote } of Array.isArray(evidence) ? evidence.filter(isObject) : []) {
    if (typeof at !== "string" || typeof quote !== "string") continue;
    const place = outermostList(at);
    quotes.set(place, (quotes.get(place) ?? new Set<string>()).add(quote));
  }
  return quotes;
}
