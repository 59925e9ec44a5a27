/** Results go to stdout, and everything said about them to stderr. */
import type { Json } from "../base/json.js";

export const EXIT = { done: 0, failed: 1, badInput: 2, paused: 3 } as const;

export interface JsonFlag {
  json?: boolean;
}

export function print(text: string): void {
  process.stdout.write(`${process.stdout.isTTY ? inert(text) : text}\n`);
}

export function printJson(value: unknown): void {
  process.stdout.write(`${JSON.stringify(value, null, process.stdout.isTTY ? 2 : 0)}\n`);
}

export function say(text: string): void {
  process.stderr.write(`${inert(text)}\n`);
}

export function readable(value: Json): string {
  return typeof value === "string" ? value : JSON.stringify(value, null, 2);
}

/** Text from a model or a file must not be able to steer the terminal. */
export function inert(text: string): string {
  return text.replace(/[^\P{Cc}\n\t]/gu, (character) => (character === "\r" ? "" : "\uFFFD"));
}

export function oneLine(text: string, width: number): string {
  const line = inert(text).replace(/\s+/g, " ");
  return line.length > width ? `${line.slice(0, Math.max(0, width - 1))}…` : line;
}

export function indent(text: string): string {
  return text.replace(/^/gm, "  ");
}

export function table(rows: string[][]): string {
  const widths: number[] = [];
  for (const row of rows) for (const [at, cell] of row.entries()) widths[at] = Math.max(widths[at] ?? 0, cell.length);
  const line = (row: string[]): string => row.map((cell, at) => cell.padEnd(widths[at] as number)).join("  ");
  return rows.map((row) => line(row).trimEnd()).join("\n");
}
