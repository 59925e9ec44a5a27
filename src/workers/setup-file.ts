import { readFile } from "node:fs/promises";
import { resolve } from "node:path";
import { z } from "zod";
import { BelayError, messageOf } from "../base/errors.js";
import { parseDuration } from "../plan/time.js";

/** Gives milliseconds. */
export const duration: z.ZodType<number> = z.union([z.string(), z.number()]).transform((written, context) => {
  const ms = parseDuration(written);
  if (ms === undefined) context.addIssue(`"${written}" is not a duration, such as 500ms, 30s, 10m or 2h.`);
  return ms ?? z.NEVER;
});

export async function readSetupFile(dir: string, file: string): Promise<string> {
  try {
    return await readFile(resolve(dir, file), "utf8");
  } catch (cause) {
    throw new BelayError("BAD_SETUP", `Cannot read ${file} (${messageOf(cause)}). Check its path and permissions.`, {
      cause,
    });
  }
}
