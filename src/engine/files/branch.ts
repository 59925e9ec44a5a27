/** A run's branch: beginning it, and what expressions see of it. */
import { BelayError } from "../../base/errors.js";
import type { Json, JsonObject } from "../../base/json.js";
import type { Event } from "../../core/events.js";
import { allSteps } from "../../core/graph.js";
import type { Change } from "../../core/records.js";
import type { Task } from "../../core/state.js";
import type { Expression, Plan } from "../../plan/plan.js";
import { fill } from "../../plan/template.js";
import type { Notice } from "../../workers/worker.js";
import { branchOf, REMOTE_VARIABLE } from "../../workspace/git/names.js";
import type { Repository } from "../../workspace/git/repository.js";
import type { Run } from "../store/run.js";

export function needsBranch(plan: Plan): boolean {
  return allSteps(plan).some((step) => step.access !== undefined);
}

/** Commits for a branch to begin with. `base` counts as the user's own code, and what follows it as the run's work. */
export interface Start {
  base: string;
  head: string;
}

/** Gives the event that records it. Without `notify` it is a rehearsal, which runs nothing and makes no branch. */
export async function beginBranch(
  run: Run,
  plan: Plan,
  notify?: (notice: Notice) => void,
  from?: Start,
): Promise<Event> {
  const repository = await run.site.repository();
  const { commit, leftOut } = from
    ? { commit: from.base, leftOut: [] }
    : await repository.snapshot({ exclude: plan.workspace?.copy ?? [] });
  const branched = { type: "branched", base: commit, head: from?.head } as const;
  if (notify === undefined) return branched;
  if (run.site.database && !repository.remote) {
    throw new BelayError(
      "BAD_SETUP",
      `The plan works on files, which reach the workers through a git remote. Name one in ${REMOTE_VARIABLE}, such as origin. Your uncommitted work is pushed there too.`,
    );
  }
  const problem = await (await import("../../workspace/sandbox/sandbox.js")).sandboxProblem();
  if (problem) throw new BelayError("BAD_SETUP", problem);
  if (leftOut.length > 0) notify({ message: `Left out of the run's branch, as secret: ${leftOut.join(", ")}.` });
  const { workshopOf } = await import("./workshop.js");
  await (await import("./trial.js")).tryGates(await workshopOf(run, plan, commit), plan, notify);
  await repository.keep(run.id, "base", commit);
  await repository.createBranch(run.id, from?.head ?? commit);
  return { ...branched, clone: await repository.remote?.nameClone(commit) };
}

/** In a fleet, a commit that was made without the remote would be named in the journal and found by nobody else. */
export async function repositoryOf(run: Run): Promise<Repository> {
  if (!run.post?.lacksClone) return run.site.repository();
  throw new BelayError(
    "BAD_SETUP",
    `Run ${run.id} works on files. Do this in a clone of its repository, with ${REMOTE_VARIABLE} set.`,
  );
}

/** Where an attempt stands: at the branch's head, or where its earlier turns have brought it. */
export function startingPoint({ state }: Run, { dialogue }: Task): Change {
  const head = state.branch?.head as string;
  return dialogue?.change ?? { base: head, commit: head };
}

/** Whose work a commit is. */
export interface Author {
  step: string;
  /** The number of the try, which names its side ref. */
  tries: number;
  /** One line that says what was asked. */
  subject: string;
}

const SUBJECT_CHARACTERS = 60;

export function authorOf({ path, tries, step: { action } }: Task, holes: JsonObject): Author {
  const task = action.verb === "ask" ? fill(action.text, holes) : action.verb === "run" ? action.command.written : "";
  const [line = ""] = task.trim().split("\n");
  const subject =
    line.length > SUBJECT_CHARACTERS ? `${line.slice(0, SUBJECT_CHARACTERS).replace(/\s+\S*$/, "")}…` : line;
  return { step: path, tries, subject };
}

/** The value of `change`. */
export async function describeChange(run: Run, { base, commit }: Change): Promise<{ files: string[]; diff: string }> {
  const repository = await repositoryOf(run);
  const [changes, diff] = await Promise.all([repository.changes(base, commit), repository.diff(base, commit)]);
  return { files: changes.map(({ path }) => path), diff };
}

/** The value of `branch`, which is null in a run with no files. An expression that needs no more gets only its commits. */
export async function describeBranch(run: Run, { source }: Expression): Promise<Json> {
  const { branch } = run.state;
  if (!branch) return null;
  const whole = /\bbranch\b(?!\.\??(name|base|head)\b)/.test(JSON.stringify(source));
  const changed = whole && (await describeChange(run, { base: branch.base, commit: branch.head }));
  return { name: branchOf(run.id), ...branch, ...changed };
}
