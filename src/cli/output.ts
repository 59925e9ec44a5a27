/** Results go to stdout, and everything said about them to stderr. */
import { fstatSync, writeSync } from "node:fs";
import type { Json } from "../base/json.js";

export const EXIT = { done: 0, failed: 1, badInput: 2, paused: 3 } as const;

export interface JsonFlag {
  json?: boolean;
}

const opened = new Set<NodeJS.WriteStream>();

/** A reader that has seen enough, such as `head`, is no error, and must not stop a run. */
export function streamOf(name: "stdout" | "stderr"): NodeJS.WriteStream {
  const stream = process[name];
  if (!opened.has(stream)) {
    stream.on("error", (error: NodeJS.ErrnoException) => {
      if (error.code !== "EPIPE") throw error;
    });
  }
  opened.add(stream);
  return stream;
}

const onTerminal = (): boolean => fstatSync(1).isCharacterDevice();

/** Setting up a stream would be a tenth of the time of `belay status`, so a result goes without one if it can. */
function write(bytes: Buffer): void {
  let written = 0;
  try {
    if (opened.size === 0) written = writeSync(1, bytes);
  } catch {
    // The stream knows what to do about a pipe that is full or closed.
  }
  if (written < bytes.length) streamOf("stdout").write(bytes.subarray(written));
}

export function print(text: string): void {
  printExactly(Buffer.from(`${text}\n`));
}

/** A program gets the very bytes, and a terminal only text. */
export function printExactly(bytes: Buffer): void {
  write(onTerminal() ? Buffer.from(inert(bytes.toString())) : bytes);
}

export function printJson(value: unknown): void {
  write(Buffer.from(`${JSON.stringify(value, null, onTerminal() ? 2 : 0)}\n`));
}

export function say(text: string): void {
  streamOf("stderr").write(`${inert(text)}\n`);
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
