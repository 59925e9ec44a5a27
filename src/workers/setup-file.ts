import { resolve } from "node:path";
import { z } from "zod";
import { parseDuration } from "../plan/time.js";
import { readTextFile } from "../workspace/text-file.js";

/** Gives milliseconds. */
export const duration: z.ZodType<number> = z.union([z.string(), z.number()]).transform((written, context) => {
  const ms = parseDuration(written);
  if (ms === undefined) context.addIssue(`"${written}" is not a duration, such as 500ms, 30s, 10m or 2h.`);
  return ms ?? z.NEVER;
});

export function readSetupFile(dir: string, file: string): string {
  return readTextFile(resolve(dir, file), { name: file, code: "BAD_SETUP" });
}
