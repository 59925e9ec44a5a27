import { BelayError } from "../../base/errors.js";

/** The error for a file that cannot be read as asked. */
export function badFile(path: string, line: number | undefined, problem: string, fix: string): BelayError {
  return new BelayError("BAD_INPUT", `${path}${line === undefined ? "" : `:${line}`}: ${problem}. ${fix}`);
}
