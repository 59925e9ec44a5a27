import { existsSync, mkdirSync, readFileSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { orUndefined } from "../../base/errors.js";
import {
  clear,
  copyIndex,
  isUtf8,
  isWithin,
  lookAt,
  makeFolder,
  mayBeMoved,
  remove,
  stamp,
  touchedSince,
} from "./files.js";
import type { Git } from "./git.js";
import { type Outputs, restoreOutputs } from "./outputs.js";
import type { Slot } from "./pool.js";
import { scopeOf } from "./stage.js";

/**
 * Leaves exactly the commit and the outputs in the slot, whatever was done there, and writes only what differs.
 * `known` is what was touched, if the caller has just looked.
 */
export async function checkOut(
  git: Git,
  slot: Slot,
  commit: string,
  outputs?: Outputs,
  known?: string[],
): Promise<void> {
  const { root, index } = slot;
  const before = slot.read();
  let touched = known ?? (await touchedIn(slot));
  if (!touched?.every(isUtf8)) {
    await Promise.all([remove(root), remove(index)]);
    mkdirSync(root, { recursive: true });
    slot.write({ outputs: undefined });
    touched = ["."];
  }

  const sameOutputs = before.outputs?.folder === outputs?.folder;
  const kept = new Set(sameOutputs ? outputs?.paths : []);
  await sweep(git, slot, touched, kept);
  if (!sameOutputs) {
    for (const [path] of before.outputs?.inodes ?? []) await clear(root, path);
    slot.write({ outputs: undefined });
  }
  const disturbed = touched.length > 0 || !sameOutputs;
  if (disturbed && outputs) await restoreOutputs(slot, outputs, touched);
  if (disturbed || commit !== before.commit) {
    await git.bytes(["read-tree", "--reset", "-u", "--no-sparse-checkout", commit], { tree: root, index });
  }
  makeFolder(root, git.layout.prefix);
  await giveOwnGit(git, slot, commit, outputs?.paths ?? []);
  await stamp(slot.stamp);
  slot.write({ commit });
}

/** Removes what git does not know, and every touched file too: git goes by whole seconds, and could miss a change. */
async function sweep(git: Git, slot: Slot, touched: string[], kept: Set<string>): Promise<void> {
  const all = new Set(touched);
  const doubtful: string[] = [];
  for (const path of touched.filter((each) => each !== "." && !isWithin(each, kept))) {
    const found = lookAt(join(slot.root, path));
    if (!found?.isDirectory() || /(^|\/)\.git$/i.test(path)) await remove(join(slot.root, path));
    else if (mayBeMoved(path, all)) doubtful.push(path);
  }
  const strays = doubtful.length > 0 ? await untracked(git, slot, doubtful) : [];
  for (const path of strays) if (!isWithin(path, kept)) await remove(join(slot.root, path));
}

/** Since the last checkout. Undefined if there has been none. */
export async function touchedIn(slot: Slot): Promise<string[] | undefined> {
  return slot.read().commit && existsSync(slot.root) ? touchedSince(slot.root, slot.stamp) : undefined;
}

/** Ignored or not. A folder in which git knows nothing stands for all that it holds. */
export async function untracked(git: Git, { root, index }: Slot, within: string[] = []): Promise<string[]> {
  const paths = await git.fields(["ls-files", "-z", "--others", "--directory", ...scopeOf(within)], {
    tree: root,
    index,
  });
  return paths.map((path) => path.replace(/\/$/, ""));
}

/** A repository for the worker alone, which borrows the user's objects. Belay never reads it. */
async function giveOwnGit(git: Git, slot: Slot, commit: string, outputs: string[]): Promise<void> {
  const { commonDir } = git.layout;
  const folder = join(slot.root, ".git");
  const inherited = (name: string): string => orUndefined(() => readFileSync(join(commonDir, name), "utf8")) ?? "";
  const flags = ["autocrlf", "eol", "filemode", "symlinks", "ignorecase"].flatMap((key) => {
    const value = git.config.get(`core.${key}`);
    return value ? [`${key} = ${value}`] : [];
  });
  const config = [
    "[core]\nrepositoryformatversion = 1",
    ...flags,
    `[extensions]\nobjectformat = ${git.config.get("extensions.objectformat") ?? "sha1"}`,
    "[user]\nname = Belay\nemail = belay@localhost",
    "[gc]\nauto = 0",
  ];
  const excluded = outputs.map((path) => `/${path.replace(/[\\*?[ ]/g, "\\$&")}`);
  const files = {
    HEAD: "ref: refs/heads/work",
    "refs/heads/work": commit,
    config: config.join("\n"),
    "objects/info/alternates": join(commonDir, "objects"),
    "info/exclude": [inherited("info/exclude"), ...excluded].join("\n"),
    shallow: inherited("shallow").trim(),
  };
  await remove(folder);
  for (const [name, text] of Object.entries(files).filter(([, each]) => each !== "")) {
    mkdirSync(dirname(join(folder, name)), { recursive: true });
    writeFileSync(join(folder, name), `${text}\n`);
  }
  await copyIndex(slot.index, join(folder, "index"));
}
