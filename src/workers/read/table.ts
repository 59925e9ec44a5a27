/** Turns the rows of a CSV file into records named by its header. */
import type { JsonObject } from "../../base/json.js";
import { count } from "../../base/words.js";
import { badFile } from "./refuse.js";
import { isBlank, type Row, rowsOf } from "./rows.js";

const TOTAL = /^(?:(?:grand |sub-?)?totals?|sum|summe|gesamt|totale|totaal|合计|总计|合計):?$/i;
const UNIT = /^(?:[-%\p{Sc}]|\([^\d()]{1,8}\)|\[[^\d[\]]{1,8}\])$/u;

export function parseTable(text: string, path: string): JsonObject[] {
  const rows = rowsOf(text, path).filter((row) => filledCells(row) > 0);
  const [header, ...body] = rows.slice(headerIndex(rows, path));
  if (!header) throw badFile(path, undefined, "the file is empty", "A CSV file begins with a row of column names.");
  const names = namesOf(header, path);
  refuseNonRecords(body, path);
  return body.map((row) => recordOf(row, header, names, path));
}

/** Rows that have a record's shape, but would spoil a count or double a sum. Their place is part of the evidence. */
function refuseNonRecords(body: Row[], path: string): void {
  const [first, last] = [body[0], body.at(-1)];
  if (!first || !last || first === last) return;
  const fix = "Remove it; if it is a record, move it among the others.";
  if (first.cells.every((cell) => isBlank(cell) || UNIT.test(cell))) {
    throw badFile(path, first.line, "the row under the header seems to hold units", fix);
  }
  if (TOTAL.test(last.cells.find((cell) => !isBlank(cell)) ?? "") && last.cells.some((cell) => /\d/.test(cell))) {
    throw badFile(path, last.line, "the last row seems to hold totals", fix);
  }
}

/**
 * Rows of one cell above a wider table are its title, but could also be the header of one column whose cells hold
 * bare commas. They are passed over only where a blank line, or a spreadsheet's padding, settles that.
 */
function headerIndex(rows: Row[], path: string): number {
  const index = rows.findIndex((row) => filledCells(row) > 1);
  const [title, header] = [rows[index - 1], rows[index]];
  if (!title || !header) return 0;
  const isPadded = title.cells.length === header.cells.length && filledCells(header) > 2;
  const isSetApart = header.line > title.line + 1;
  const isNames = !header.cells.some((cell) => /^[\d\s.,:/+-]+$/.test(cell));
  if (isNames && (isPadded || isSetApart) && index < rows.length - index) return index;
  const problem = `line ${rows[0]?.line} names one column, but this row has ${count(filledCells(header), "cell")}`;
  throw badFile(
    path,
    header.line,
    problem,
    "Remove any title above the header, name every column, and put quotes around a cell that holds the delimiter.",
  );
}

function namesOf({ line, cells }: Row, path: string): string[] {
  const names = cells.map((cell) => cell.trim().normalize());
  const seen = new Set<string>();
  for (const name of names.filter(Boolean)) {
    if (seen.has(name)) throw badFile(path, line, `two columns are named "${name}"`, "Rename one of them.");
    seen.add(name);
  }
  return names;
}

function recordOf({ line, cells }: Row, header: Row, names: string[], path: string): JsonObject {
  const width = names.findLastIndex(Boolean) + 1;
  const unnamed = cells.findIndex((cell, column) => !names[column] && !isBlank(cell));
  if (cells.length < width || unnamed >= names.length) {
    const problem = `this row has ${count(cells.length, "cell")}, but the header on line ${header.line} has ${width}`;
    throw badFile(
      path,
      line,
      problem,
      "Give every row a cell for each column, put quotes around a cell that holds the delimiter, and remove titles and notes.",
    );
  }
  if (unnamed >= 0) {
    const problem = `column ${unnamed + 1} has no name, but has a value on line ${line}`;
    throw badFile(path, header.line, problem, "Name the column; if this line is a title, remove it.");
  }
  if (width > 1 && names.every((name, column) => name === (cells[column] ?? ""))) {
    throw badFile(path, line, "this row repeats the header", "Remove it.");
  }
  return Object.fromEntries(names.flatMap((name, column) => (name ? [[name, cells[column] ?? ""]] : [])));
}

function filledCells({ cells }: Row): number {
  return cells.filter((cell) => !isBlank(cell)).length;
}
