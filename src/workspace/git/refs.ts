/** A run's branch and its side refs. */
import { BelayError } from "../../base/errors.js";
import type { Git } from "./git.js";
import { contains } from "./history.js";
import { branchOf } from "./names.js";

const branchRef = (run: string): string => `refs/heads/${branchOf(run)}`;
const sideRefs = (run: string): string => `refs/${branchOf(run)}/`;

/** The ref ends with the start of the commit's id, so a name that is used twice loses nothing. */
export async function keep(git: Git, run: string, name: string, commit: string, supersedes = commit): Promise<string> {
  const words = name.match(/\w+/g)?.join("-").slice(0, 100) ?? "work";
  const refOf = (id: string): string => `${sideRefs(run)}${words}-${id.slice(0, 10)}`;
  const input = `update ${refOf(commit)} ${commit}\n${supersedes === commit ? "" : `delete ${refOf(supersedes)}\n`}`;
  await git.bytes(["update-ref", "--stdin"], { input });
  return refOf(commit);
}

export async function createBranch(git: Git, run: string, commit: string): Promise<void> {
  const { code, stderr } = await git.ask(["update-ref", "--no-deref", branchRef(run), commit, ""]);
  if (code === 0) return;
  const name = branchOf(run);
  if (await git.lookUp(branchRef(run))) {
    throw new BelayError("REFUSED", `The branch ${name} exists already. Give this run another id, or rename that.`);
  }
  const fix = (await git.lookUp("refs/heads/belay")) ? '\nRename your branch "belay": git branch -m belay NAME' : "";
  throw new BelayError("REFUSED", `The branch ${name} cannot be made: ${stderr}${fix}`);
}

export async function moveBranch(git: Git, run: string, commit: string, expected: string): Promise<boolean> {
  const ref = branchRef(run);
  const [tip, checkedOut] = await Promise.all([git.lookUp(ref), isCheckedOut(git, run)]);
  if (tip === commit) return true;
  if (checkedOut) {
    await keep(git, run, "head", commit);
    return false;
  }
  if (tip && tip !== expected && !(await contains(git, commit, tip))) await keep(git, run, "displaced", tip);
  const args = ["update-ref", "--no-deref", ref, commit, tip ?? ""];
  const outcome = await git.ask(args);
  if (outcome.code === 0) return true;
  if ((await git.lookUp(ref)) === tip) throw git.failure(args, outcome);
  return moveBranch(git, run, commit, expected);
}

/** The run's branch and side refs, with their commits. */
export async function refsOf(git: Git, run: string): Promise<{ ref: string; commit: string }[]> {
  const lines = await git.line(["for-each-ref", "--format=%(refname) %(objectname)", branchRef(run), sideRefs(run)]);
  return [...lines.matchAll(/^(\S+) (\S+)$/gm)].map(([, ref = "", commit = ""]) => ({ ref, commit }));
}

export async function deleteRefs(git: Git, refs: { ref: string; commit: string }[]): Promise<void> {
  const input = refs.map(({ ref, commit }) => `delete ${ref} ${commit}\n`).join("");
  await git.bytes(["update-ref", "--no-deref", "--stdin"], { input });
}

export async function isCheckedOut(git: Git, run: string): Promise<boolean> {
  return (await git.fields(["worktree", "list", "--porcelain", "-z"])).includes(`branch ${branchRef(run)}`);
}
