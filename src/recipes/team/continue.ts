/** Where a team's branch begins, when it is not at the user's files. */
import { BelayError } from "../../base/errors.js";
import type { Start } from "../../engine/files/branch.js";
import type { Site } from "../../engine/site.js";
import { openRun } from "../../engine/store/run.js";
import { branchOf } from "../../workspace/git/names.js";
import type { Repository } from "../../workspace/git/repository.js";

export async function startOf(site: Site, worktreePath?: string, baseCommit?: string): Promise<Start | undefined> {
  if (worktreePath === undefined && baseCommit === undefined) return undefined;
  const repository = await site.repository();
  const earlier = worktreePath === undefined ? undefined : await workOf(site, repository, worktreePath);
  if (baseCommit === undefined) return earlier;
  const commit = await repository.git.lookUp(`${baseCommit}^{commit}`);
  if (!commit) throw new BelayError("BAD_INPUT", `--baseCommit names "${baseCommit}", and git knows no such commit.`);
  if (earlier && !(await repository.contains(earlier.head, commit))) {
    const message = `The work in ${worktreePath} does not build on ${baseCommit}. Leave out --baseCommit, or give ${earlier.base}.`;
    throw new BelayError("BAD_INPUT", message);
  }
  return { base: await usersOwn(repository, commit), head: earlier?.head ?? commit };
}

async function workOf(site: Site, repository: Repository, path: string): Promise<Start> {
  const { git } = repository;
  const run = await openRun(site, path.replace(/^belay\//, "").replaceAll("%2E", ".")).catch((error) => {
    if (!(error instanceof BelayError) || error.code !== "UNKNOWN_RUN") throw error;
  });
  if (!run?.state.branch) {
    throw new BelayError(
      "REFUSED",
      `--worktreePath names "${path}", which is not the work of a run in this folder. Belay writes only in worktrees of its own, so that it can never damage yours.\nGive the WORKTREE PATH of an earlier record, such as belay/RUN, or start from a commit with --baseCommit.`,
    );
  }
  const { base, head } = run.state.branch;
  // The user may have added commits to the branch.
  const tip = await git.lookUp(`refs/heads/${branchOf(run.id)}`);
  if (!(await git.lookUp(`${head}^{commit}`)))
    throw new BelayError("BAD_INPUT", `The commits of run ${run.id} are no longer in the repository.`);
  return { base, head: tip && (await repository.contains(tip, head)) ? tip : head };
}

/** A base is set up outside the sandbox, so a commit that a model wrote and the user has not taken cannot be one. */
async function usersOwn(repository: Repository, commit: string): Promise<string> {
  const { git } = repository;
  const taken = await git.lookUp("HEAD^{commit}");
  const range = [commit, ...(taken ? [`^${taken}`] : [])];
  const [oldest] = (await git.line(["rev-list", "--reverse", "--topo-order", "--grep=^Belay-Run: ", ...range])).split(
    "\n",
  );
  return (oldest && (await git.lookUp(`${oldest}^`))) || commit;
}
