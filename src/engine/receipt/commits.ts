/** The git commits that a run accepted must be there, whole, and be all that is on its branch. */
import { BelayError } from "../../base/errors.js";
import type { Change } from "../../core/records.js";
import { branchOf } from "../../workspace/git/names.js";
import type { Repository } from "../../workspace/git/repository.js";
import type { Run } from "../store/run.js";
import { complain, type Verification } from "./findings.js";

export type Landing = Change & { step: string };

/** An `exported` receipt may be checked where the repository is not, or where the branch has another name. */
export async function checkCommits(
  run: Run,
  landings: Landing[],
  exported: boolean,
  found: Verification,
): Promise<void> {
  const { branch, drivers, status } = run.state;
  if (!branch) return;
  found.branch = { name: branchOf(run.id), ...branch, commits: 0 };
  const repository = await run.site.repository().catch((error) => {
    if (!(error instanceof BelayError)) throw error;
  });
  if (!repository || (exported && !(await isWhole(repository, { base: branch.head, commit: branch.head })))) {
    const absent = `The git commits are not here. Fetch ${branch.head}, and verify from inside that repository.`;
    if (exported) found.unchecked.push(absent);
    else complain(found, absent);
    return;
  }
  if (!exported) await repository.follow(run.id, branch.head);
  const allWhole = await isWhole(repository, { base: branch.base, commit: branch.head });
  for (const landing of landings) {
    if (allWhole || (await isWhole(repository, landing))) found.branch.commits++;
    else complain(found, `The commit ${landing.commit} of ${landing.step} is missing or damaged, or a file in it is.`);
  }
  // A merge moves the branch before it is journaled.
  if (exported || (status === "running" && Object.keys(drivers).length > 0)) return;
  const tip = await repository.git.lookUp(`refs/heads/${found.branch.name}`);
  if (!tip) found.unchecked.push(`The branch ${found.branch.name} has been deleted.`);
  else if (tip !== branch.head)
    complain(
      found,
      `The branch ${found.branch.name} is at ${tip}, and not at ${branch.head}, where the run left it.${await firstLost(repository, tip, landings)}`,
    );
}

/** Git hashes every object of the change again. Of one that does not match, it only complains. */
async function isWhole({ git }: Repository, { base, commit }: Change): Promise<boolean> {
  const { code, stderr } = await git.ask(["rev-list", "--quiet", "--verify-objects", commit, `^${base}`]);
  return code === 0 && !stderr.toString().includes("error:");
}

async function firstLost({ git }: Repository, tip: string, landings: Landing[]): Promise<string> {
  const last = landings.at(-1);
  const absent = new Set(
    last ? (await git.ask(["rev-list", last.commit, `^${tip}`])).stdout.toString().split("\n") : [],
  );
  const lost = landings.find(({ commit }) => absent.has(commit));
  return lost ? ` The commit of ${lost.step} is not on it.` : " It has commits that no gate has seen.";
}
