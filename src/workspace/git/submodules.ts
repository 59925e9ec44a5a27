import { existsSync } from "node:fs";
import { join } from "node:path";
import { makeFolder } from "./files.js";
import { type Git, openGit } from "./git.js";
import { MODES, type TreeEntry, treeEntries } from "./history.js";
import { withIndex } from "./stage.js";

/** The submodules among these entries that the user has checked out. */
export function submodulesIn(git: Git, entries: TreeEntry[]): TreeEntry[] {
  return entries.filter(({ mode, path }) => mode === MODES.submodule && existsSync(join(git.layout.top, path, ".git")));
}

/** Writes their files under `root`, from the user's own clones. */
export async function fillSubmodules(git: Git, submodules: TreeEntry[], root: string): Promise<void> {
  for (const { path, object } of submodules) {
    if (!makeFolder(root, path)) continue;
    const inner = await openGit(join(git.layout.top, path), git.env);
    const tree = join(root, path);
    await withIndex(undefined, (index) => inner.bytes(["read-tree", "--reset", "-u", object], { tree, index }));
    await fillSubmodules(inner, submodulesIn(inner, await treeEntries(inner, object)), tree);
  }
}
