/** Git names files from the top of the repository. Plans and people name them from the working folder. */
import { posix } from "node:path";
import picomatch from "picomatch";
import { isWithin } from "./files.js";
import type { Layout } from "./git.js";

export const fromWorkingFolder = ({ prefix }: Layout, path: string): string =>
  prefix === "" ? path : posix.relative(`/${prefix}`, `/${path}`);

export const fromTop = ({ prefix }: Layout, path: string): string => posix.join(prefix, path);

export const isState = ({ prefix }: Layout, path: string): boolean => path.startsWith(`${prefix}.belay/`);

/** Tests paths from the top against files, folders and globs in the working folder. */
export function matcher(layout: Layout, patterns: string[]): (path: string) => boolean {
  const globs = patterns.flatMap((pattern) => [posix.normalize(pattern), posix.join(pattern, "**")]);
  const matches = picomatch(globs, { dot: true });
  // As written too, since a name such as c++ is not the glob of itself.
  const names = new Set(patterns.map((pattern) => fromTop(layout, pattern).replace(/\/$/, "")));
  return (path) => isWithin(path, names) || matches(fromWorkingFolder(layout, path));
}
