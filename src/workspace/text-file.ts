import { existsSync, mkdirSync, readFileSync, renameSync, rmSync, statSync, writeFileSync } from "node:fs";
import { dirname } from "node:path";
import { BelayError, type ErrorCode, messageOf } from "../base/errors.js";
import { LIMITS } from "../base/limits.js";
import { requireText } from "../base/text.js";
import { megabytes } from "../base/words.js";

export interface TextFileOptions {
  /** The file as its user calls it. By default its path. */
  name?: string;
  /** By default that of a plan. */
  mostBytes?: number;
  code?: ErrorCode;
}

/** The text of a file that somebody wrote, or an error that says why not. */
export function readTextFile(path: string, options: TextFileOptions = {}): string {
  const { name = path, mostBytes = LIMITS.planBytes, code = "BAD_INPUT" } = options;
  const refuse = (problem: string): BelayError => new BelayError(code, `${name}: ${problem}`);
  try {
    const facts = statSync(path);
    // Reading a pipe or a device might never end.
    if (!facts.isFile()) throw refuse("this is not a file. Give the path of one.");
    if (facts.size > mostBytes) throw refuse(`it is over ${megabytes(mostBytes)}, the most for such a file. Split it.`);
    return requireText(readFileSync(path), name, code);
  } catch (error) {
    if (error instanceof BelayError) throw error;
    const message = `Cannot read ${name} (${messageOf(error)}). Check its path and permissions.`;
    throw new BelayError(code, message, { cause: error });
  }
}

/** Replaces a file whole or not at all, and makes its folder if need be. */
export function replaceFile(file: string, text: string | Uint8Array): void {
  const draft = `${file}.${process.pid}.part`;
  mkdirSync(dirname(file), { recursive: true });
  try {
    writeFileSync(draft, text);
    renameSync(draft, file);
  } finally {
    if (existsSync(draft)) rmSync(draft);
  }
}
