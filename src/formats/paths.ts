import { isAbsolute, posix, relative } from "node:path";
import { BelayError } from "../base/errors.js";

/** A path or a glob that was typed after a flag, as it is written from the working folder. */
export function typedPath(dir: string, entry: string, flag: string): string {
  const path = posix.normalize(isAbsolute(entry) ? relative(dir, entry) : entry);
  if (!/^(\.\.|~)(\/|$)/.test(path)) return path;
  throw new BelayError(
    "BAD_INPUT",
    `${flag} names ${entry}, which is outside ${dir}. Write paths from there, as in src/.`,
  );
}
