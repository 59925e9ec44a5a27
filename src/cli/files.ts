import { readFile } from "node:fs/promises";
import { resolve } from "node:path";
import { buffer } from "node:stream/consumers";
import { BelayError, messageOf } from "../base/errors.js";
import type { Site } from "../engine/site.js";

/** A file that was named on the command line, or standard input for `-`. */
export async function readArgument({ dir }: Site, file: string): Promise<string> {
  try {
    const bytes = file === "-" ? await buffer(process.stdin) : await readFile(resolve(dir, file));
    return new TextDecoder("utf-8", { fatal: true }).decode(bytes);
  } catch (cause) {
    throw new BelayError(
      "BAD_INPUT",
      `Cannot read ${file}: ${messageOf(cause)}. It must exist, and be saved as UTF-8.`,
      { cause },
    );
  }
}
