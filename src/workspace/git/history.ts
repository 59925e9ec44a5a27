/** Reads and combines commits, with no worktree. Paths here are from the top of the repository. */
import { posix } from "node:path";
import { fieldsOf } from "./execute.js";
import type { Git } from "./git.js";

export const MODES = { absent: "000000", link: "120000", submodule: "160000" };

export interface TreeEntry {
  path: string;
  mode: string;
  object: string;
}

/** An entry as it is now, and as it was. */
export interface Difference extends TreeEntry {
  before: TreeEntry;
}

export async function treeEntries(git: Git, commit: string): Promise<TreeEntry[]> {
  return (await git.fields(["ls-tree", "-r", "-z", "--full-tree", commit])).map((field) => {
    const tab = field.indexOf("\t");
    const [mode = "", , object = ""] = field.slice(0, tab).split(" ");
    return { path: field.slice(tab + 1), mode, object };
  });
}

export const RAW = ["-z", "--raw", "--no-renames", "--ignore-submodules=none"];

export async function differences(git: Git, from: string, to: string): Promise<Difference[]> {
  return parseRaw(await git.fields(["diff-tree", "-r", ...RAW, from, to]));
}

export function parseRaw(fields: string[]): Difference[] {
  return Array.from({ length: fields.length / 2 }, (_, n) => {
    const [oldMode = "", mode = "", oldObject = "", object = ""] = fields[2 * n]?.slice(1).split(" ") ?? [];
    const path = fields[2 * n + 1] ?? "";
    return { path, mode, object, before: { path, mode: oldMode, object: oldObject } };
  });
}

export async function contains(git: Git, head: string, commit: string): Promise<boolean> {
  return head === commit || (await git.ask(["merge-base", "--is-ancestor", commit, head])).code === 0;
}

/** What `commit` changed since its ancestor `base`, done to `head`. */
export async function replay(
  git: Git,
  head: string,
  { base, commit }: { base: string; commit: string },
): Promise<{ tree: string } | { conflicts: string[] }> {
  // merge-tree finds the base for itself, so it is given head's files as a child of the right one.
  const ours = await git.commitTree(`${head}^{tree}`, base, "Stand in for the head");
  const args = ["merge-tree", "--write-tree", "--name-only", "--no-messages", "-z", ours, commit];
  const outcome = await git.ask(args);
  const [tree, ...conflicts] = fieldsOf(outcome.stdout);
  if (!tree) throw git.failure(args, outcome);
  if (outcome.code !== 0) return { conflicts };
  // Git follows renames, which would carry an edit to a file that the change's own gates never saw.
  const [meant, made] = await Promise.all([differences(git, base, commit), differences(git, head, tree)]);
  const paths = new Set(meant.map(({ path }) => path));
  const strays = made.map(({ path }) => path).filter((path) => !paths.has(path));
  return strays.length > 0 ? { conflicts: strays } : { tree };
}

/** As many as Linux follows. */
const MOST_LINKS = 40;

/** Whether the link at `path` leads out of the repository or into .git, by way of other links too. */
export async function leadsOutside(
  path: string,
  targetOf: (path: string) => Promise<string | undefined>,
): Promise<boolean> {
  const ahead = path.split("/");
  const place: string[] = [];
  let followed = 0;
  for (let name = ahead.shift(); name !== undefined; name = ahead.shift()) {
    if (name === "" || name === ".") continue;
    if (name.toLowerCase() === ".git") return true;
    if (name === "..") {
      if (place.pop() === undefined) return true;
      continue;
    }
    const target = await targetOf([...place, name].join("/"));
    if (target === undefined) place.push(name);
    else if (posix.isAbsolute(target) || ++followed > MOST_LINKS) return true;
    else ahead.unshift(...target.split("/"));
  }
  return false;
}
