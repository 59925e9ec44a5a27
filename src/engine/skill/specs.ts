/** Which code a skill has, and whether it is what its specs call for. */
import { existsSync, readFileSync } from "node:fs";
import { basename, join, resolve } from "node:path";
import { globSync } from "tinyglobby";
import { orUndefined } from "../../base/errors.js";
import { sha256 } from "../../base/hash.js";
import { isObject, own, parseJson } from "../../base/json.js";
import type { Code, Home, TextFile } from "../../formats/skill/catalog.js";
import type { Warn } from "../../formats/skill/lists.js";
import { readText } from "../load/plans.js";

export const MANIFEST = "src/.generated.json";
const ENTRIES = ["src/index.mjs", "src/index.js"];
const MODULE = /\.[cm]?js$/;

/** What Belay last wrote: the hash of the specs, and of each file by its path from the skill's folder. */
export interface Manifest {
  specs: string;
  files: Record<string, string>;
  /** While files are being replaced: the hashes of the new ones. */
  coming?: Record<string, string>;
}

/** Line endings aside, which a checkout may change. */
export function hashOfText(text: string): string {
  return sha256(text.replaceAll("\r\n", "\n"));
}

export function manifestOf(folder: string): Manifest {
  const read = parseJson(orUndefined(() => readFileSync(join(folder, MANIFEST), "utf8")) ?? "");
  return isObject(read) && isObject(read.files) ? (read as unknown as Manifest) : { specs: "", files: {} };
}

/** Any file that Belay did not write, or that has been changed since. */
export function isHandwritten(folder: string, path: string, { files, coming }: Manifest): boolean {
  const file = join(folder, path);
  const hash = orUndefined(() => hashOfText(readFileSync(file, "utf8"))) ?? "";
  return existsSync(file) && own(files, path) !== hash && own(coming, path) !== hash;
}

export function testsIn(folder: string): string[] {
  return filesIn(folder, ["**/*.test.{js,mjs,cjs}", "{test,tests}/**/*.{js,mjs,cjs}"]);
}

function filesIn(folder: string, patterns: string[]): string[] {
  return globSync(patterns, { cwd: folder, ignore: "**/node_modules", caseSensitiveMatch: false }).sort();
}

/** The first of these files that exists. */
function moduleOf(dir: string, { folder, root }: Home, entries: string[]): Code | undefined {
  const entry = entries.find((path) => existsSync(resolve(dir, folder, path)));
  return entry === undefined ? undefined : { folder, root, entry };
}

export function namesakeOf(dir: string, home: Home): Code | undefined {
  const name = basename(resolve(dir, home.folder));
  return moduleOf(dir, home, [`${name}.mjs`, `${name}.js`]);
}

export function entryModuleOf(dir: string, home: Home): Code | undefined {
  return moduleOf(dir, home, ENTRIES);
}

/** Undefined for a skill with no `specs/`. */
export function specifiedOf(dir: string, home: Home & { description: string }, warn: Warn): Code | undefined {
  const folder = resolve(dir, home.folder);
  if (!existsSync(join(folder, "specs"))) return undefined;
  const read = (path: string): TextFile => ({
    path,
    text: readText(dir, join(home.folder, path)),
  });
  const specs = filesIn(folder, ["specs/**/*.{md,mds}"]).map(read);
  const existing = entryModuleOf(dir, home);
  if (specs.length === 0) return existing;
  const targets = specs.map(({ path }) => path.replace(/^specs/i, "src").replace(/\.mds?$/i, ""));
  const entry = ENTRIES.find((path) => targets.includes(path)) ?? existing?.entry ?? (ENTRIES[0] as string);
  const [manifest, hash] = [manifestOf(folder), sha256(JSON.stringify(specs))];
  const code: Code = { folder: home.folder, root: home.root, entry };
  const whole = [entry, ...Object.keys(manifest.files)].every((path) => existsSync(join(folder, path)));
  if (manifest.specs === hash && whole) return { ...code, hash };
  const isKept = (path: string): boolean => isHandwritten(folder, path, manifest);
  if ([entry, ...targets.filter((path) => MODULE.test(path))].every(isKept)) {
    warn(
      1,
      `${entry} was written or changed by hand, so it is used as it is, and specs/ is not.`,
      "Delete it to have it generated.",
    );
    return code;
  }
  const handwritten = [...new Set([...filesIn(folder, ["src/**/*.{js,mjs,cjs}"]), ...testsIn(folder)])].filter(isKept);
  const fromSpecs = specs.map(({ path, text }) => ({ path: path.slice("specs/".length), text }));
  return { ...code, hash, order: { about: home.description, specs: fromSpecs, handwritten: handwritten.map(read) } };
}
