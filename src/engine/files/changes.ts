/** What becomes of a run's branch: looking at it, taking it, and clearing up. */
import { isUtf8 } from "node:buffer";
import { BelayError } from "../../base/errors.js";
import { abridged, count } from "../../base/words.js";
import { createStateFolder, stateFolder } from "../../journal/folder.js";
import { apply } from "../../workspace/git/apply.js";
import { branchOf } from "../../workspace/git/names.js";
import { deleteRefs, isCheckedOut, refsOf } from "../../workspace/git/refs.js";
import type { FileChange, Repository } from "../../workspace/git/repository.js";
import { type Tidied, tidy } from "../../workspace/git/tidy.js";
import { statusOf } from "../look/status.js";
import type { Site } from "../site.js";
import { openRun, type Run } from "../store/run.js";

export interface RunDiff {
  run: string;
  branch: string;
  base: string;
  head: string;
  files: FileChange[];
  /** A patch that `git apply` takes, or with `stat` a line for each file. */
  diff: string;
  /** Its exact bytes, if a file in it is not UTF-8, which text cannot hold. */
  base64?: string;
}

export interface Applied {
  run: string;
  /** All that the run changed. */
  files: string[];
  /** Those that were not so already. */
  written: string[];
}

export interface CleanOptions {
  /** Deletes this run's branch and side refs too, applied or not. */
  run?: string;
  dryRun?: boolean;
}

export interface Cleaned extends Tidied {
  /** The refs that were deleted, with the commit that each held. */
  refs: { ref: string; commit: string }[];
}

const NAMED_FILES = 20;

/** From the run's base, so that what the user had not committed is not put down to the run. */
export async function diffOf(run: Run, { stat = false } = {}): Promise<RunDiff> {
  const { repository, base, head } = await branchIn(run);
  const [files, patch] = await Promise.all([
    repository.changes(base, head),
    repository.diffBytes(base, head, stat ? "stat" : "binary"),
  ]);
  const exact = isUtf8(patch) ? {} : { base64: patch.toString("base64") };
  return { run: run.id, branch: branchOf(run.id), base, head, files, diff: patch.toString(), ...exact };
}

/** Changes the working files, and neither the index nor HEAD. `partial` takes what an unfinished run has accepted. */
export async function applyRun(run: Run, { partial = false } = {}): Promise<Applied> {
  const { id, site } = run;
  const { repository, base, head } = await branchIn(run);
  const { status, next } = await statusOf(run, false);
  if (status !== "done" && !partial) {
    const finish = next ? `Finish it with \`${next}\`` : "Wait for it";
    throw new BelayError(
      "REFUSED",
      `Run ${id} is not done (${status}), so nothing was applied. ${finish}, or take the steps that were accepted with \`belay apply ${id} --partial\`.`,
    );
  }
  createStateFolder(site.dir);
  const outcome = await apply(repository.git, { base, head }, stateFolder(site.dir));
  if ("overlaps" in outcome) {
    const { overlaps } = outcome;
    throw new BelayError(
      "REFUSED",
      [
        `Nothing was applied. Run ${id} changes ${count(overlaps.length, "path")} that you have changed since it began, or where you have a file of your own:`,
        ...abridged(overlaps, NAMED_FILES).map((line) => `  ${line}`),
        `Move yours aside and apply again. Or commit them and merge: git cherry-pick ${base.slice(0, 12)}..${branchOf(id)}`,
      ].join("\n"),
    );
  }
  return { run: id, files: (await repository.changes(base, head)).map(({ path }) => path), ...outcome };
}

/** Removes idle worktrees and cached setups. Work that was in them is saved on side refs first. */
export async function clean(site: Site, { run: id, dryRun = false }: CleanOptions = {}): Promise<Cleaned> {
  const { git, worktrees } = await site.repository();
  const named = id === undefined ? undefined : await openRun(site, id);
  if (named?.state.status === "running") {
    throw new BelayError("REFUSED", `Run ${named.id} has not ended. End it first: belay cancel ${named.id}`);
  }
  if (named && (await isCheckedOut(git, named.id))) {
    throw new BelayError("REFUSED", `${branchOf(named.id)} is checked out. Switch to another branch first.`);
  }
  const tidied = await tidy(worktrees, {
    dryRun,
    // Another working folder of this checkout has a journal of its own.
    isOver: async ({ run, prefix }) =>
      prefix === git.layout.prefix &&
      ((await site.journal.find(run)) !== run || (await openRun(site, run)).state.status !== "running"),
  });
  // If it has no branch, refs under its id are those of a run in another folder of the repository.
  const refs = named?.state.branch ? await refsOf(git, named.id) : [];
  if (refs.length > 0 && !dryRun) await deleteRefs(git, refs);
  return { ...tidied, refs };
}

async function branchIn({ id, site, state }: Run): Promise<{ repository: Repository; base: string; head: string }> {
  if (!state.branch) {
    throw new BelayError(
      "BAD_INPUT",
      `Run ${id} has no branch, since none of its steps has \`access\` or \`write\`. See its result with: belay status ${id}`,
    );
  }
  const repository = await site.repository();
  await repository.follow(id, state.branch.head);
  if (!(await repository.git.lookUp(`${state.branch.head}^{commit}`))) {
    throw new BelayError(
      "REFUSED",
      `The commits of run ${id} are no longer in this repository. Fetch ${branchOf(id)} from a copy, or run the plan again.`,
    );
  }
  return { repository, ...state.branch };
}
