/** Where a skill's code runs. It never runs anywhere else. */
import { lstatSync, mkdirSync, readdirSync } from "node:fs";
import { dirname, join, resolve } from "node:path";
import { BelayError, orUndefined } from "../../base/errors.js";
import { libraryPath } from "../../base/library.js";
import type { Home } from "../../formats/skill/catalog.js";
import { type ProcessResult, printedBy, succeeded } from "../../workspace/ending.js";
import { isSecretFile } from "../../workspace/git/secret-files.js";
import type { Room } from "../../workspace/room.js";
import { within } from "../../workspace/sandbox/paths.js";
import { openRoom } from "../../workspace/sandbox/sandbox.js";
import type { Site } from "../site.js";
import { ancestorsOf, entriesOf, foldersOf, isRoot } from "./discover.js";

/** Loads a skill's module, and speaks for it. */
export const RUNNER = libraryPath("plans", "skill", "runner.mjs");

/** With no `home`, for code that belongs to no skill, nothing can be written. */
export function workingRoom({ dir, env }: Site, home: Home = { folder: "", root: "", writable: [] }): Room {
  const { writable: folders = ["."] } = home;
  const [folder, root] = [resolve(dir, home.folder), resolve(dir, home.root)];
  const own = [folder, ...(within(root, dir) ? [root] : [])].filter((path) => path !== dir);
  const { hidden, roots } = guardedIn(dir, own);
  const readable = [...own, ...roots, ...neededBy(folder)];
  const access = folders.includes(".") ? "write" : "read";
  const writable = folders.filter((path) => path !== ".").map((path) => madeIn(dir, path));
  const room = openRoom({ root: dir, dir, access, network: false, hidden, readable, env });
  return { ...room, run: (request) => room.run({ ...request, writable }) };
}

/**
 * What code must not see: the settings, what is hidden at the top, and keys at any depth. And the folders of skills,
 * which it must not change, since whoever changes those chooses what runs outside.
 */
function guardedIn(dir: string, own: string[]): { hidden: string[]; roots: string[] } {
  const top = readdirSync(dir).filter((name) => name.startsWith(".") || name === "belay.yaml");
  const hidden = new Set(top.map((name) => join(dir, name)));
  const folders = new Set([dir, ...own]);
  for (const folder of folders) {
    const entries = entriesOf(folder);
    for (const entry of entries) {
      const path = `${folder}/${entry.name}`;
      if (entry.name === ".git" || (!entry.isDirectory() && isSecretFile(path.slice(dir.length)))) hidden.add(path);
    }
    for (const below of foldersOf(folder, entries)) if (!hidden.has(below)) folders.add(below);
  }
  return { hidden: [...hidden], roots: [...folders].filter((folder) => folder !== dir && isRoot(folder)) };
}

function madeIn(dir: string, path: string): string {
  if (throughLink(dir, path))
    throw new BelayError("BAD_INPUT", `its writable folder ${path} is reached through a link, which may lead anywhere`);
  mkdirSync(join(dir, path), { recursive: true });
  return join(dir, path);
}

/** For trying out code that is not yet accepted: a copy of its folder, to which it can only add, and nothing of the user's. */
export function trialRoom({ dir, env }: Site, copy: string, folder: string): Room {
  const copied = entriesOf(copy).flatMap((entry) => (entry.isSymbolicLink() ? [] : join(copy, entry.name)));
  const readable = [...copied, ...neededBy(folder)];
  return openRoom({ root: copy, dir: copy, access: "write", network: false, hidden: [dir], readable, env });
}

/** Whether `path`, from `folder`, is a link or lies in one. */
export function throughLink(folder: string, path: string): boolean {
  if (path === ".") return false;
  return orUndefined(() => lstatSync(join(folder, path)).isSymbolicLink()) || throughLink(folder, dirname(path));
}

/** All that Node looks at to load a module from this folder. */
function neededBy(folder: string): string[] {
  const packages = [folder, ...ancestorsOf(folder)].flatMap((up) => [
    join(up, "package.json"),
    join(up, "node_modules"),
  ]);
  return [process.execPath, RUNNER, ...packages];
}

/** What a program printed. If it failed, throws with that, after the words `failure`. */
export function outputOf(result: ProcessResult, failure: string): string {
  if ("reason" in result) throw new BelayError("BAD_SETUP", result.reason);
  if (succeeded(result)) return result.stdout;
  const said = printedBy(result);
  throw new BelayError("BAD_INPUT", `${failure}${said && `: ${said}`}`);
}
