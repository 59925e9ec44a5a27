/** A dry run: the real engine on a journal in memory, with every worker but `read` left out. */
import { book, noSpend } from "../../core/budget.js";
import { HOST_LANE, workerOf } from "../../core/leases.js";
import { nameOf } from "../../core/paths.js";
import { SqliteJournal } from "../../journal/sqlite.js";
import type { Action } from "../../plan/plan.js";
import { requestOf } from "../drive/briefs.js";
import { drive } from "../drive/driver.js";
import type { Rehearsal } from "../evaluate/rehearsal.js";
import type { Loaded } from "../load/plans.js";
import type { Site } from "../site.js";
import { type StartOptions, startRun } from "../steer/start.js";
import { type RunUsage, statusOf, usageOf } from "./status.js";

export interface Preview {
  /** What would be given to a worker, as far as is known before any of it is done. */
  calls: { step: string; verb: Action["verb"]; worker?: string }[];
  /** How many answers `reuse` would keep. */
  kept: number;
  /** Steps that are decided by what those calls give. With `reuse`, they are kept if their inputs come out the same. */
  later: string[];
  /** The most that the first attempts of the listed model calls can use. */
  ceiling: RunUsage;
  /** Why the run would fail or pause at once, if it would. */
  problems: string[];
}

export async function previewRun(site: Site, loaded: Loaded, options: StartOptions): Promise<Preview> {
  const journal = new SqliteJournal(undefined);
  const run = await startRun(
    { ...site, tracing: undefined },
    loaded,
    { ...options, id: "dry-run" },
    journal.log("dry-run"),
  );
  const calls: Preview["calls"] = [];
  const later = new Set<string>();
  const problems = new Set<string>();
  const ceiling = noSpend();
  const rehearsal: Rehearsal = async (task, inputs) => {
    const { verb } = task.step.action;
    const name = verb === "ask" ? workerOf(run.state, task) : undefined;
    calls.push({ step: task.path, verb, worker: name });
    if (name === undefined || name === HOST_LANE) return;
    const worker = await site.workers.open(name).catch((error: Error) => void problems.add(error.message));
    if (worker) book(ceiling, worker.ceiling(requestOf(run.state, task, inputs)), 1);
  };
  await drive(run, { rehearsal });
  const { status, reason, steps, tally } = await statusOf(run, false);
  await journal.close();
  const begun = new Set(calls.map((call) => nameOf(call.step).split(".")[0]));
  for (const { step } of steps) {
    const { outcome } = run.state.root.slots.get(step) ?? {};
    if (outcome?.status === "skipped" && outcome.redo && !begun.has(step)) later.add(step);
  }
  // A result that names what has not been done is no fault.
  if (status === "failed" && run.state.root.failure?.root !== "result") problems.add(reason as string);
  return { calls, kept: tally.kept, later: [...later], ceiling: usageOf(ceiling), problems: [...problems] };
}
