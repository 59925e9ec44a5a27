import { copyFile, readFile } from "node:fs/promises";
import { dirname, join, posix } from "node:path";
import { parseEnv } from "node:util";
import { glob, isDynamicPattern } from "tinyglobby";
import { BelayError } from "../../base/errors.js";
import { literal, type Matcher, matcher, negated, plain, selection } from "../../base/globs.js";
import { makeFolder, remove } from "./files.js";
import type { Layout } from "./git.js";
import { fromTop, fromWorkingFolder, isState } from "./paths.js";

/** Copies the files of `workspace.copy` from the user's checkout, and returns their paths from the top. */
export async function bringCopies(layout: Layout, patterns: string[], root: string): Promise<string[]> {
  const cwd = join(layout.top, layout.prefix);
  const refusal = (why: string): BelayError => new BelayError("BAD_SETUP", `workspace.copy names ${why}`);
  const copies: string[] = [];
  for (const pattern of plain(patterns)) {
    const files = await find(cwd, [pattern], patterns);
    if (files.length === 0 && !isDynamicPattern(pattern)) {
      throw refusal(`${pattern}, which is not in ${cwd}. Create it, or take it off the list.`);
    }
    for (const file of files) {
      const path = fromTop(layout, file);
      if (isState(layout, path)) continue;
      if (path.startsWith("../")) throw refusal(`${file}, which is outside the repository. Link to it from inside.`);
      if (!makeFolder(root, dirname(path))) {
        throw refusal(`${file}, but a link or a file stands where its folder should be. Name it by its real path.`);
      }
      await remove(join(root, path));
      await copyFile(join(cwd, file), join(root, path));
      copies.push(path);
    }
  }
  return copies;
}

/** What those files hold, by name: their variables, and each word for files of any other kind. */
export async function valuesOfCopies(layout: Layout, patterns: string[]): Promise<[name: string, value: string][]> {
  const cwd = join(layout.top, layout.prefix);
  const values: [string, string][] = [];
  for (const file of await find(cwd, plain(patterns), patterns)) {
    const text = await readFile(join(cwd, file), "utf8");
    for (const word of text.split(/\\n|[\s"',=]+/)) values.push([file, word]);
    values.push(...(Object.entries(parseEnv(text)) as [string, string][]));
  }
  return values;
}

/** Tests paths from the top. */
export function copyMatcher(layout: Layout, patterns: string[]): Matcher {
  // As written too, since a name such as app/(shop) is not the glob of itself.
  const names = plain(patterns).map((pattern) => posix.normalize(pattern));
  const isCopy = selection([...patterns, ...names, ...names.map(literal)]);
  return (path) => isCopy(fromWorkingFolder(layout, path));
}

async function find(cwd: string, wanted: string[], patterns: string[]): Promise<string[]> {
  const isLeftOut = matcher(negated(patterns));
  const files = wanted.length > 0 ? await glob(wanted, { cwd, dot: true, ignore: ["**/.git/**"] }) : [];
  return files.filter((file) => !isLeftOut(file));
}
