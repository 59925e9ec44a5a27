import { createReadStream } from "node:fs";
import { resolve } from "node:path";
import { BelayError, messageOf } from "../base/errors.js";
import { LIMITS } from "../base/limits.js";
import { requireText } from "../base/text.js";
import { megabytes } from "../base/words.js";
import type { Site } from "../engine/site.js";

/** A file that was named on the command line, which may be a pipe, or standard input for `-`. */
export async function readArgument({ dir }: Site, file: string): Promise<string> {
  const name = file === "-" ? "Standard input" : file;
  const chunks: Buffer[] = [];
  let bytes = 0;
  try {
    for await (const chunk of file === "-" ? process.stdin : createReadStream(resolve(dir, file))) {
      bytes += chunk.length;
      if (bytes > LIMITS.replyBytes) break;
      chunks.push(chunk);
    }
  } catch (cause) {
    const message = `Cannot read ${file}: ${messageOf(cause)}. Check its path and permissions.`;
    throw new BelayError("BAD_INPUT", message, { cause });
  }
  if (bytes > LIMITS.replyBytes) {
    const problem = `it is over ${megabytes(LIMITS.replyBytes)}, the most for a file on the command line`;
    throw new BelayError("BAD_INPUT", `${name}: ${problem}. Split it, or load it with a read step.`);
  }
  return requireText(Buffer.concat(chunks), name);
}
