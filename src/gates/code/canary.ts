/**
 * A command's exit code of 0 means something only if it could have been otherwise. In a canary run the existing tests
 * are made to fail at their end, in a checkout that is then thrown away, and the command has to fail with them.
 */
import { mkdtemp, readFile, realpath, rm, writeFile } from "node:fs/promises";
import { join } from "node:path";
import { pathToFileURL } from "node:url";
import type { Room } from "../../workspace/room.js";
import { JS_FRAMEWORK, type Main, type Mark, nodeWatcher, PYTHON } from "./canary-code.js";
import { belongsToTests, isNamedAsTest, isSupport } from "./paths.js";
import { plainFile } from "./plain-file.js";

/** Lends a clean checkout of one commit. */
export type Visit = <T>(use: (room: Room) => Promise<T>) => Promise<T>;

/** Runs the command with these further options for Node, and says whether it exited with 0. */
export type Succeeds = (room: Room, nodeOptions: string) => Promise<boolean>;

export interface Suspects {
  /** The tests, with their helpers. */
  tests: string[];
  /** Those of them that were there before the change, and so may end the process of another. */
  old: ReadonlySet<string>;
  /** Those of them that the command names. */
  named: ReadonlySet<string>;
}

export function suspectsAmong(paths: string[], named: ReadonlySet<string>): string[] {
  return paths.filter((path) => /\.([cm]?[jt]sx?|py)$/.test(path) && (belongsToTests(path) || named.has(path)));
}

/** The ways in which the tests could not fail, as sentences. */
export async function runCanary(visit: Visit, suspects: Suspects, succeeds: Succeeds): Promise<string[]> {
  const run = (mode: Mode) => visit((room) => runPlanted(room, suspects, succeeds, mode));
  const { succeeded, marks } = await run("canary");
  const faults = [...marks.disarmed].map((path) => `false assertions pass in ${path}`);
  for (const path of marks.began)
    if (!marks.failed.has(path))
      faults.push(
        marks.ended.has(path) ? `a failure in ${path} goes unreported` : `${path} exits before its tests end`,
      );
  if (faults.length > 0 || !succeeded) return faults;
  if (marks.ended.size > 0) return ["it exits with 0 even when a test fails"];
  // Either the tests were cut short, or this command runs none of those that a canary was written into.
  return (await run("probe")).marks.began.size > 0 ? ["it exits before the tests end"] : [];
}

type Mode = "canary" | "probe";

async function runPlanted(
  room: Room,
  suspects: Suspects,
  succeeds: Succeeds,
  mode: Mode,
): Promise<{ succeeded: boolean; marks: Record<Mark, Set<string>> }> {
  const folder = await mkdtemp(join(await realpath(room.root), ".canary-"));
  const [marksFile, watcher] = [join(folder, "marks"), join(folder, "watcher.cjs")];
  const marks: Record<Mark, Set<string>> = {
    began: new Set(),
    ended: new Set(),
    disarmed: new Set(),
    failed: new Set(),
  };
  try {
    const { mains, places, planted } = await plant(room, suspects, marksFile, mode);
    if (planted + Object.keys(mains).length === 0 || (mode === "probe" && planted === 0))
      return { succeeded: false, marks };
    await writeFile(watcher, nodeWatcher(marksFile, mains, places));
    const succeeded = await succeeds(room, mode === "canary" ? `--require ${JSON.stringify(watcher)}` : "");
    const written = await plainFile(room, marksFile);
    const lines = written ? await readFile(written, "utf8") : "";
    for (const [, event, path = ""] of lines.matchAll(/^(began|ended|disarmed|failed) (.*)/gm))
      marks[event as Mark].add(path);
    return { succeeded, marks };
  } finally {
    await rm(folder, { recursive: true, force: true });
  }
}

/** Rewrites the tests that a framework loads, and lists those that Node may run as programs. */
async function plant(
  room: Room,
  { tests, old, named }: Suspects,
  marks: string,
  mode: Mode,
): Promise<{ mains: Record<string, Main>; places: string[]; planted: number }> {
  const mains: Record<string, Main> = {};
  const places: string[] = [];
  let planted = 0;
  for (const path of tests) {
    const file = await plainFile(room, path);
    if (!file) continue;
    if (old.has(path)) places.push(file, pathToFileURL(file).href);
    const text = await readFile(file, "utf8");
    const looksLikeTest = /["'](node:test|(node:)?assert(\/strict)?)["']|^[ \t]*(describe\(|def test_)/m.test(text);
    if (!named.has(path) && (isSupport(path) || !(isNamedAsTest(path) || looksLikeTest))) continue;
    const language = [JS_FRAMEWORK, PYTHON].find(({ fits }) => fits(path, text));
    if (!path.endsWith(".py"))
      mains[file] = { path, url: pathToFileURL(file).href, reports: /["']node:test["']/.test(text) };
    if (!language) continue;
    // The file may be a hard link into a cache, which must not change with it.
    await rm(file);
    await writeFile(file, mode === "canary" ? language.withCanary(text, marks, path) : language.probe(marks, path), {
      mode: 0o755,
    });
    planted++;
  }
  return { mains, places, planted };
}
