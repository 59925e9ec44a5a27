/** Turns what is in a worktree into a tree of git's. */
import { basename, join } from "node:path";
import { BelayError } from "../../base/errors.js";
import { copyMatcher } from "./copies.js";
import { fieldsOf } from "./execute.js";
import { isWithin, lookAt, remove } from "./files.js";
import type { Git } from "./git.js";
import { fromWorkingFolder, isState } from "./paths.js";
import type { Slot } from "./pool.js";
import { scopeOf, stage, withIndex } from "./stage.js";

/** Tools keep caches in these, and nobody means to commit them. */
const INSTALLED = /(^|\/)(node_modules|\.?venv|__pycache__)\//;

/**
 * Undefined if nothing was touched since the checkout. To `salvage` is to take what can be taken from work that would
 * be refused, because the worktree is about to be wiped.
 */
export async function record(git: Git, slot: Slot, touched: string[], salvage: boolean): Promise<string | undefined> {
  const { root } = slot;
  const { use, outputs } = slot.read();
  if (!use || touched.length === 0) return undefined;

  const layout = { ...git.layout, prefix: use.prefix };
  const refuse = (path: string, why: string): false => {
    if (salvage) return false;
    throw new BelayError("REFUSED", `${fromWorkingFolder(layout, path)} cannot be committed: ${why}`);
  };
  const made = new Set(outputs?.inodes.map(([path]) => path));
  if (salvage) {
    const nested = touched.filter((path) => basename(path) === ".git" && !isWithin(path, made));
    for (const path of nested) await remove(join(root, path));
  }
  const submodules = new Set(use.submodules);
  const edited = touched.filter((path) => isWithin(path, submodules) && !lookAt(join(root, path))?.isDirectory());
  const [inSubmodule] = await unignored(git, slot, edited);
  if (inSubmodule) refuse(inSubmodule, "it is in a submodule, which is another repository. Leave that as it was.");

  const strays = touched.filter(
    (path) => isWithin(path, made) && !INSTALLED.test(path) && lookAt(join(root, path))?.isFile(),
  );
  const [stray] = await unignored(git, slot, strays);
  if (stray) refuse(stray, "the setup makes it, or its folder. Leave it alone, or have git ignore it.");

  const isCopy = copyMatcher(layout, use.workspace.copy);
  const scope = scopeOf(touched.filter((path) => !isWithin(path, made)));
  return withIndex(slot.index, async (index) => {
    await stage(git, { tree: root, index, scope }, (path) => {
      if (isWithin(path, made)) return false;
      if (isCopy(path)) return refuse(path, "it is under workspace.copy, which is only for gates. Leave it alone.");
      if (isState(layout, path)) return refuse(path, ".belay holds Belay's own state. Put it elsewhere.");
      if (path.endsWith("/")) return refuse(path, "it is a git repository of its own. Remove its .git folder.");
      if (/(^|\/)(\.git[. ]*|git~1)(\/|$)/i.test(path)) return refuse(path, "git forbids that name. Choose another.");
      return true;
    });
    return git.line(["write-tree"], { tree: root, index });
  });
}

async function unignored(git: Git, { root }: Slot, paths: string[]): Promise<string[]> {
  if (paths.length === 0) return [];
  const input = paths.map((path) => `./${path}\0`).join("");
  const { stdout } = await git.ask(["check-ignore", "--no-index", "-z", "--stdin"], { tree: root, input });
  const ignored = new Set(fieldsOf(stdout));
  return paths.filter((path) => !ignored.has(`./${path}`));
}
