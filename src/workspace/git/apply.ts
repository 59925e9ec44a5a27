/** The one place that writes the user's files. */
import { chmodSync, cpSync, mkdirSync, mkdtempSync, readdirSync, renameSync, rmdirSync, rmSync } from "node:fs";
import { dirname, join } from "node:path";
import { BelayError, messageOf, orUndefined } from "../../base/errors.js";
import { lineage, lookAt, makeFolder, remove } from "./files.js";
import type { Git } from "./git.js";
import { type Difference, differences, MODES, parseRaw, RAW, type TreeEntry } from "./history.js";
import { fromWorkingFolder } from "./paths.js";
import { withIndex } from "./stage.js";

const nulEnded = (paths: string[]): string => paths.map((path) => `${path}\0`).join("");
const same = (a: TreeEntry, b: TreeEntry): boolean => a.mode === b.mode && a.object === b.object;

/**
 * Makes in the working files the change from `base` to `head`, all of it or none. A file that is as `head` has it
 * already is passed over, so a second call finishes one that was killed. `scratch` is a folder on the same disk.
 */
export async function apply(
  git: Git,
  { base, head }: { base: string; head: string },
  scratch: string,
): Promise<{ written: string[] } | { overlaps: string[] }> {
  const { top } = git.layout;
  const named = (list: Difference[]): string[] => list.map(({ path }) => fromWorkingFolder(git.layout, path));
  const changes = await differences(git, base, head);
  const draft = mkdtempSync(join(scratch, "apply-"));
  try {
    // Before the look at the user's files, so that little time passes between that and the writing.
    await withIndex(undefined, async (index) => {
      await git.bytes(["read-tree", head], { index });
      const input = nulEnded(changes.filter(({ mode }) => mode !== MODES.absent).map(({ path }) => path));
      await git.bytes(["checkout-index", `--prefix=${draft}/new/`, "-z", "--stdin"], { index, input });
    });
    const edits = await editsSince(git, base, changes);
    const due = changes.filter((change) => !same(edits.get(change.path) ?? change.before, change));
    const leaving = new Set(due.filter(({ mode }) => mode === MODES.absent).map(({ path }) => path));
    const overlaps = due.filter((change) => edits.has(change.path) || isBlocked(top, change, leaving));
    if (overlaps.length > 0) return { overlaps: named(overlaps) };
    install(git, due, draft);
    return { written: named(due) };
  } finally {
    await remove(draft);
  }
}

/** What the user now has at those of the paths where it is not what `base` has. Ignored files count too. */
function editsSince(git: Git, base: string, changes: Difference[]): Promise<Map<string, TreeEntry>> {
  const { top } = git.layout;
  const isFile = (path: string): boolean =>
    lineage(path).every((each) => lookAt(join(top, each))?.isDirectory() === (each !== path));
  const paths = changes.map(({ path }) => path);
  return withIndex(undefined, async (index) => {
    const update = (flags: string[], list: string[]): Promise<Buffer> =>
      git.bytes(["update-index", ...flags, "-z", "--stdin"], { index, input: nulEnded(list) });
    await git.bytes(["read-tree", base], { index });
    await update(
      ["--force-remove"],
      paths.filter((path) => !isFile(path)),
    );
    await update(["--add", "--replace", "--info-only"], paths.filter(isFile));
    const edits = parseRaw(await git.fields(["diff-index", "--cached", ...RAW, base], { index }));
    return new Map(edits.map((edit) => [edit.path, edit]));
  });
}

/** Whether something that is to stay stands where the file must go: a link or a file above it, or a folder. */
function isBlocked(top: string, { path, mode, before }: Difference, leaving: Set<string>): boolean {
  if (mode === MODES.submodule || before.mode === MODES.submodule) return true;
  if (before.mode !== MODES.absent) return false;
  const stays = (each: string): boolean => {
    const found = lookAt(join(top, each));
    if (!found?.isDirectory()) return found !== undefined && !leaving.has(each);
    const names = readdirSync(join(top, each));
    return names.length === 0 || names.some((name) => stays(`${each}/${name}`));
  };
  return stays(lineage(path).find((each) => !lookAt(join(top, each))?.isDirectory()) ?? path);
}

/** Each file changes by one rename. If any fails, those before it are undone. */
function install({ layout: { top, prefix } }: Git, changes: Difference[], draft: string): void {
  const prune = (path: string): void => {
    const folders = lineage(dirname(path)).filter((folder) => folder !== "." && !prefix.startsWith(`${folder}/`));
    for (const folder of folders.reverse()) orUndefined(() => rmdirSync(join(top, folder)));
  };
  const put = (path: string, source: string | undefined): void => {
    if (source === undefined) {
      rmSync(join(top, path), { force: true });
      prune(path);
    } else if (makeFolder(top, dirname(path))) renameSync(source, join(top, path));
    else throw new Error("a link or a file stands where its folder should be");
  };

  const deletes = ({ mode }: Difference): boolean => mode === MODES.absent;
  const undoing: (() => void)[] = [];
  mkdirSync(join(draft, "old"));
  for (const [n, change] of [...changes.filter(deletes), ...changes.filter((each) => !deletes(each))].entries()) {
    const { path, mode, before } = change;
    const source = deletes(change) ? undefined : join(draft, "new", path);
    const backup = before.mode === MODES.absent ? undefined : join(draft, "old", String(n));
    try {
      if (backup) cpSync(join(top, path), backup, { verbatimSymlinks: true, preserveTimestamps: true });
      const old = lookAt(join(top, path));
      if (source && old?.isFile() && mode === before.mode) chmodSync(source, old.mode);
      put(path, source);
      undoing.push(() => put(path, backup));
    } catch (cause) {
      prune(path);
      for (const undo of undoing.reverse()) undo();
      const message = `${path} cannot be written, so nothing was applied: ${messageOf(cause)}. Mend that, and apply again.`;
      throw new BelayError("REFUSED", message, { cause });
    }
  }
}
