/** Splits CSV text into rows of cells, finding the delimiter. */
import { CsvError, type Options, parse } from "csv-parse/sync";
import { badFile } from "./refuse.js";

export interface Row {
  /** Where it begins, from 1. */
  line: number;
  cells: string[];
}

const DELIMITERS = [",", ";", "\t", "|"];
const SAMPLE_ROWS = 50;

export function rowsOf(text: string, path: string): Row[] {
  const [hint = "", named] = /^"?sep=(.)"?[,;\t|]*\n/i.exec(text) ?? [];
  const body = hint ? `\n${text.slice(hint.length)}` : text;
  const delimiter = named ?? delimiterOf(body, path);
  const { rows, faultLine } = split(body, delimiter);
  if (faultLine === undefined) return rows;
  const fix = 'Put the whole cell in quotes, and write each quote inside it twice ("").';
  throw badFile(path, faultLine, "a quoted cell is not closed, or goes on after its closing quote", fix);
}

export function isBlank(cell: string): boolean {
  return cell.trim() === "";
}

/** The delimiter that gives the most rows of one width. */
function delimiterOf(text: string, path: string): string {
  const [best, second] = DELIMITERS.map((delimiter) => {
    const { rows } = split(text, delimiter, { to: SAMPLE_ROWS, skip_empty_lines: true });
    const widths = rows.map(({ cells }) => cells.length);
    const wide = widths.filter((width) => width > 1);
    const agreeing = Math.max(0, ...wide.map((width) => wide.filter((other) => other === width).length));
    const firstWide = widths.findIndex((width) => width > 1);
    // Commas in amounts can be as regular as the true delimiter, but they are not in the header.
    if (firstWide === 0) return { delimiter, score: agreeing + 1.5 };
    // Either a table under a title, or one column with the odd semicolon in it.
    return { delimiter, score: agreeing > 1 && 2 * agreeing > widths.length - firstWide ? agreeing : 0 };
  }).sort((a, b) => b.score - a.score);
  if (!best || best.score === 0) return ",";
  if (second?.score === best.score && ![best, second].some(({ delimiter }) => delimiter === "\t")) {
    const problem = `its cells could be separated by "${best.delimiter}" or by "${second.delimiter}"`;
    throw badFile(path, undefined, problem, `Add a first line that says which, such as sep=${second.delimiter}`);
  }
  return second?.score === best.score && second.delimiter === "\t" ? "\t" : best.delimiter;
}

function split(text: string, delimiter: string, options: Options = {}): { rows: Row[]; faultLine?: number } {
  const rows: Row[] = [];
  let line = 1;
  try {
    parse(text, {
      ...options,
      delimiter,
      record_delimiter: "\n",
      relax_column_count: true,
      trim: true,
      on_record: (cells: string[], { lines }) => {
        rows.push({ line, cells });
        line = lines + 1;
        return null;
      },
    });
    return { rows };
  } catch (error) {
    if (!(error instanceof CsvError)) throw error;
    if (error.code !== "INVALID_OPENING_QUOTE" || options.relax_quotes) return { rows, faultLine: line };
  }
  // A quote inside a bare cell, as in 5" disk, is harmless. But the option that allows it also lets a quote that was
  // never closed swallow the rows after it.
  const relaxed = split(text, delimiter, { ...options, relax_quotes: true });
  const swallowing = relaxed.rows.find(({ cells }) => cells.some((cell) => /^".*\n/.test(cell)));
  return swallowing ? { rows: relaxed.rows, faultLine: swallowing.line } : relaxed;
}
