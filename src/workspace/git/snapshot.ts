import { join } from "node:path";
import { copyMatcher } from "./copies.js";
import type { Git } from "./git.js";
import { parseRaw, RAW } from "./history.js";
import { fromWorkingFolder, isState } from "./paths.js";
import { isSecretFile } from "./secret-files.js";
import { stage, withIndex } from "./stage.js";

export interface Snapshot {
  commit: string;
  /** Secret files and nested repositories. One that HEAD has stays as HEAD has it. */
  leftOut: string[];
}

/** Works on a copy of the user's index, which knows what they have staged and what a sparse checkout leaves out. */
export function snapshot(git: Git, exclude: string[]): Promise<Snapshot> {
  const { layout } = git;
  const excluded = copyMatcher(layout, exclude);
  const leftOut = new Set<string>();
  const wanted = (path: string): boolean => {
    if (isState(layout, path) || excluded(path)) return false;
    if (isSecretFile(path) || path.endsWith("/")) leftOut.add(path);
    return !leftOut.has(path);
  };

  return withIndex(join(layout.gitDir, "index"), async (index) => {
    const [head] = await Promise.all([git.lookUp("HEAD^{commit}"), stage(git, { index }, wanted)]);
    const before = await git.line(head ? ["rev-parse", `${head}^{tree}`] : ["mktree"]);
    const staged = parseRaw(await git.fields(["diff-index", "--cached", ...RAW, before], { index }));
    const input = staged
      .filter(({ path }) => !wanted(path))
      .map(({ before: { mode, object, path } }) => `${mode} ${object}\t${path}\0`)
      .join("");
    if (input) await git.bytes(["update-index", "-z", "--index-info"], { index, input });
    const tree = await git.line(["write-tree"], { index });
    return {
      commit: head && tree === before ? head : await git.commitTree(tree, head, "Record the uncommitted work"),
      leftOut: [...leftOut].map((path) => fromWorkingFolder(layout, path)).sort(),
    };
  });
}
