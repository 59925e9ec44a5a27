/** The one place where the bytes of a file that somebody wrote become text, and what keeps text sound. */
import { BelayError, type ErrorCode } from "./errors.js";

/** Without a byte-order mark, and with LF for each line end. Undefined if the bytes are not UTF-8 text. */
export function decodeText(bytes: Uint8Array): string | undefined {
  // UTF-16 without a mark is valid UTF-8, with a zero for every other byte.
  if (bytes.includes(0)) return undefined;
  try {
    return decode(bytes, true);
  } catch {
    return undefined;
  }
}

/** The same, but it refuses what is not text. `name` is the file as its user calls it. */
export function requireText(bytes: Uint8Array, name: string, code: ErrorCode = "BAD_INPUT"): string {
  const text = decodeText(bytes);
  if (text !== undefined) return text;
  const fix = `Save it as UTF-8 (in Excel, "CSV UTF-8"); convert a PDF or an Office file to text first.`;
  throw new BelayError(code, `${name}: this is not UTF-8 text. ${fix}`);
}

/** For one file among many, which must not stop the rest. What is not UTF-8 becomes U+FFFD. */
export function decodeLeniently(bytes: Uint8Array): string {
  return decode(bytes, false);
}

function decode(bytes: Uint8Array, fatal: boolean): string {
  return new TextDecoder("utf-8", { fatal }).decode(bytes).replace(/\r\n?/g, "\n");
}

/** A cut can split a character in two, and providers refuse the half. */
export function wellFormed(text: string): string {
  return text.replace(/\p{Surrogate}/gu, "");
}
