/** Worktrees for a host agent. Each is named by its lease's token, since it outlives the process that made it. */
import type { Lease } from "../../core/records.js";
import type { Task } from "../../core/state.js";
import type { Result } from "../drive/jobs.js";
import { inputsOf } from "../evaluate/task-inputs.js";
import type { ClaimedStep } from "../steer/protocol.js";
import type { Run } from "../store/run.js";
import { authorOf } from "./branch.js";
import { SETUP_MS, workshopOf } from "./workshop.js";

export async function lendWorktrees(run: Run, steps: ClaimedStep[]): Promise<void> {
  const workshop = await workshopOf(run);
  for (const step of steps) {
    const base = run.state.index.leases.get(step.token)?.lease?.base;
    if (base === undefined) continue;
    const { dir } = await workshop.repository.lend(step.token, workshop.wish(base, AbortSignal.timeout(SETUP_MS)));
    step.workspace = dir;
    step.prompt = `Work in the folder ${dir}, and nowhere else.\n\n${step.prompt}`;
  }
}

/** Adds what the host has done in its worktree to what it has answered. */
export async function collect(run: Run, task: Task, result: Result): Promise<Result> {
  const { token, base } = task.lease as Required<Lease>;
  if (task.step.access === "read") return { ...result, change: { base, commit: base } };
  const workshop = await workshopOf(run);
  const worktree = await workshop.repository.reclaim(token);
  if (!worktree) return { kind: "failed", reason: "its worktree is gone; claim the step again" };
  const { holes = {} } = await inputsOf(run, task.inputs);
  return workshop.save(authorOf(task, holes), worktree, { base, commit: base }, result);
}

/**
 * Saves and removes the worktree of the host that has just handed in `token`, and once the run is over all that it has lent.
 * Until then the others stay, since a host whose lease has run out may well be at work there still.
 */
export async function takeBack(run: Run, token?: string): Promise<void> {
  const lent = (await run.site.repository()).worktrees.lentBy(run.id);
  // A lease is committed before its worktree is made, so this knows the lease of each that was found.
  if (lent.length > 0) await run.catchUp();
  const { status, index } = run.state;
  const over = status === "done" || status === "failed";
  for (const worktree of lent)
    if (over || (token !== undefined && worktree.isNamed(token) && !index.leases.has(token))) await worktree.release();
}
