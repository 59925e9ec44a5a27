/** What a setup made, kept where no attempt can reach it. Worktrees get copies, which are mended from here. */
import { chmodSync, mkdirSync, readdirSync, readFileSync, renameSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { BelayError, orUndefined } from "../../base/errors.js";
import { clear, isWithin, lookAt, mayBeMoved, remove, tool } from "./files.js";
import type { Slot } from "./pool.js";

export interface Outputs {
  folder: string;
  /** Files and folders, from the top of the worktree. */
  paths: string[];
}

export function findOutputs(folder: string): Outputs | undefined {
  return orUndefined(() => ({ folder, paths: JSON.parse(readFileSync(join(folder, "paths.json"), "utf8")) }));
}

/**
 * Moves the outputs out of the slot, to the first folder if any worktree can use them and otherwise to the second.
 * Even this worktree gets a copy, since pnpm and uv make hard links into the user's own store.
 */
export async function storeOutputs(slot: Slot, paths: string[], [shared, own]: [string, string]): Promise<Outputs> {
  const draft = join(slot.folder, "draft");
  mkdirSync(join(draft, "files"), { recursive: true });
  for (const path of paths) {
    mkdirSync(dirname(join(draft, "files", path)), { recursive: true });
    renameSync(join(slot.root, path), join(draft, "files", path));
  }
  const folder = (await mentions(draft, slot.root)) ? own : shared;
  writeFileSync(join(draft, "paths.json"), JSON.stringify(paths));
  mkdirSync(dirname(folder), { recursive: true });
  // What is there without its list was half removed.
  if (lookAt(folder) && !findOutputs(folder)) await remove(folder);
  try {
    renameSync(draft, folder);
    return { folder, paths };
  } catch (error) {
    const fromAnotherProcess = findOutputs(folder);
    if (!fromAnotherProcess) throw error;
    await remove(draft);
    return fromAnotherProcess;
  }
}

/** Removes a folder of them. Each list goes first, so that outputs that are half removed are never found. */
export async function discardOutputs(setups: string): Promise<void> {
  for (const key of orUndefined(() => readdirSync(setups)) ?? []) await remove(join(setups, key, "paths.json"));
  await remove(setups);
}

async function mentions(folder: string, root: string): Promise<boolean> {
  const pattern = `*${root.replace(/[\\*?[]/g, "\\$&")}*`;
  const found = await Promise.all([
    tool(["grep", "-rlF", "-D", "skip", "-e", root, folder], "/", 2),
    tool(["find", folder, "-type", "l", "-lname", pattern]),
  ]);
  return found.some((list) => list.length > 0);
}

/** Makes the slot's outputs equal to these. Of those that it has already, only what was touched is copied again. */
export async function restoreOutputs(slot: Slot, { folder, paths }: Outputs, touched: string[]): Promise<void> {
  const { outputs } = slot.read();
  const inodes = new Map(outputs?.folder === folder ? outputs.inodes : []);
  const inodeOf = (path: string): number => lookAt(join(slot.root, path))?.ino ?? -1;
  const original = (path: string): string => join(folder, "files", path);
  const replaced = new Set<string>();
  const replace = async (path: string): Promise<void> => {
    replaced.add(path);
    await clear(slot.root, path);
    if (lookAt(original(path))) await tool(["cp", "-RPp", original(path), join(slot.root, path)]);
  };

  for (const path of paths) if (inodes.get(path) !== inodeOf(path)) await replace(path);
  const [tops, all] = [new Set(paths), new Set(touched)];
  for (const path of touched) {
    if (!isWithin(path, tops) || isWithin(path, replaced)) continue;
    const [is, was] = [lookAt(join(slot.root, path)), lookAt(original(path))];
    const unmoved = tops.has(path) || !mayBeMoved(path, all);
    if (is?.isDirectory() && was?.isDirectory() && unmoved) {
      const present = new Set(readdirSync(join(slot.root, path)));
      for (const name of readdirSync(original(path))) if (!present.has(name)) await replace(`${path}/${name}`);
      chmodSync(join(slot.root, path), was.mode | 0o700);
    } else await replace(path);
  }
  if (!findOutputs(folder)) throw new BelayError("BAD_SETUP", `${folder} was removed while in use. Try again.`);
  slot.write({ outputs: { folder, inodes: paths.map((path) => [path, inodeOf(path)]) } });
}
