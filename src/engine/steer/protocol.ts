/** Claim and submit for actors outside the engine, such as a host agent. */
import { randomBytes } from "node:crypto";
import { BelayError } from "../../base/errors.js";
import type { Json } from "../../base/json.js";
import { shortfall } from "../../core/budget.js";
import { makerOf } from "../../core/checks.js";
import { HOST_LANE } from "../../core/leases.js";
import { isStalled } from "../../core/outages.js";
import { nameOf } from "../../core/paths.js";
import type { Entry, Lease } from "../../core/records.js";
import type { Task } from "../../core/state.js";
import { renderPrompt } from "../../workers/prompt.js";
import { readScores } from "../../workers/scores.js";
import type { Brief } from "../../workers/worker.js";
import { givesUp } from "../drive/asking.js";
import { nextBrief } from "../drive/briefs.js";
import type { Result } from "../drive/jobs.js";
import { report } from "../drive/reports.js";
import { shortEvent } from "../drive/shortfall.js";
import { inputsOf } from "../evaluate/task-inputs.js";
import { historyOf } from "../store/history.js";
import type { Run } from "../store/run.js";
import { toJson } from "../store/values.js";
import { act } from "./act.js";
import { handOut } from "./hand-out.js";
import { checkCount } from "./options.js";
import { refuseIfKept } from "./steer.js";

/** How long a host has for a step that sets no `timeout`. */
const HOST_LEASE_MS = 30 * 60_000;

export interface ClaimOptions {
  actor?: string;
  /** How many steps to take. One by default. */
  limit?: number;
  capabilities?: readonly string[];
  /** Also writes each prompt to a file, and gives `dispatch`. */
  files?: boolean;
}

export interface ClaimedStep {
  step: string;
  token: string;
  /** When the lease runs out unless it is renewed, as an ISO time. */
  expires: string;
  brief: Brief;
  /** The brief as one text. */
  prompt: string;
  /** One line that points to a file which holds the prompt. */
  dispatch?: string;
  /** For a step with access: the folder to work in. Files changed anywhere else are no part of the answer. */
  workspace?: string;
}

export interface Submitted {
  step: string;
  /** `rejected` means that the step can be claimed again, and `needs_review` that it has gates still to pass. */
  status: "accepted" | "needs_review" | "rejected" | "failed" | "blocked" | "skipped";
  reason: string | null;
}

export async function claim(
  run: Run,
  { actor = HOST_LANE, limit = 1, capabilities = [], files = true }: ClaimOptions,
): Promise<ClaimedStep[]> {
  checkCount("limit", limit);
  refuseIfKept(run);
  const claimed = await act(run, async () => {
    const { state } = run;
    const steps: ClaimedStep[] = [];
    for (const { lane, capabilities: wanted, tasks } of state.index.queues.values()) {
      if (lane !== HOST_LANE || !wanted.every((name) => capabilities.includes(name))) continue;
      for (const task of tasks) {
        if (steps.length === limit || state.status !== "running" || isStalled(state, lane, run.now)) return steps;
        if (makerOf(task) === actor) continue;
        const short = shortfall(state, task, undefined, run.now);
        if (short) {
          run.emit(shortEvent(task, lane, short));
          continue;
        }
        const { token, expires } = lease(run, task, lane, actor);
        const brief = nextBrief(state, task, await inputsOf(run, task.inputs));
        steps.push({
          step: task.path,
          token,
          expires: isoTime(expires),
          brief: structuredClone(brief),
          prompt: renderPrompt(brief),
        });
      }
    }
    return steps;
  });
  try {
    if (run.state.branch) await (await import("../files/hosts.js")).lendWorktrees(run, claimed);
    return files ? claimed.map((step) => ({ ...step, dispatch: handOut(run, step) })) : claimed;
  } catch (error) {
    // The host will never hear these tokens, so the steps would be stuck until their leases ran out.
    for (const { step, token } of claimed) await release(run, step, token).catch(() => {});
    throw error;
  }
}

/** Submitting again with the same token changes nothing, and says what became of the first time. */
export async function submit(
  run: Run,
  path: string,
  token: string,
  output: unknown,
  force?: AbortSignal,
): Promise<Submitted> {
  const value = JSON.parse(toJson(output)) as Json;
  await act(run, async () => {
    const task = run.state.index.leases.get(token);
    if (task?.path !== path || task.lease?.lane !== HOST_LANE) return;
    const result = resultOf(task, value);
    const { access } = task.step;
    await report(
      run,
      task.lease,
      access ? await (await import("../files/hosts.js")).collect(run, task, result) : result,
    );
  });
  await takeBack(run, token);
  const submitted = await verdictOn(run, path, token);
  if (submitted.status !== "needs_review") return submitted;
  // The gates are leased work like any other. If this process dies, whichever comes next runs them.
  const { drive } = await import("../drive/driver.js");
  await drive(run, {
    only: (task) => (task.path === path ? task.candidate !== undefined : task.parent?.path === path),
    impatient: true,
    force,
  });
  return verdictOn(run, path, token);
}

async function verdictOn(run: Run, path: string, token: string): Promise<Submitted> {
  const node = run.state.index.nodes.get(path);
  if (node?.kind === "task" && node.candidate?.origin.token === token) {
    return { step: path, status: "needs_review", reason: node.hold?.reason ?? null };
  }
  const said = (entry: Entry): boolean => entry.token === token && entry.path === path;
  const entry = run.recent.get(nameOf(path))?.findLast(said) ?? (await historyOf(run, path)).findLast(said);
  if (entry === undefined) throw stale(run, path, token);
  return { step: path, status: entry.status, reason: entry.reason ?? null };
}

/** Returns when the lease now runs out. */
export function renew(run: Run, path: string, token: string): Promise<string> {
  return act(run, () => {
    const task = heldTask(run, path, token);
    if (!task) throw stale(run, path, token);
    const expires = expiryOf(run, task);
    run.emit({ type: "renewed", token, expires });
    return isoTime(expires);
  });
}

export async function release(run: Run, path: string, token: string): Promise<void> {
  const released = await act(run, async () => {
    const task = heldTask(run, path, token);
    if (task) await report(run, task.lease as Lease, { kind: "released" });
    return task !== undefined;
  });
  await takeBack(run, token);
  if (!released) throw stale(run, path, token);
}

async function takeBack(run: Run, token: string): Promise<void> {
  if (run.state.branch) await (await import("../files/hosts.js")).takeBack(run, token);
}

/** Inside a transaction. */
export function lease(
  run: Run,
  task: Task,
  lane: string,
  actor: string,
  expires = expiryOf(run, task),
): Lease & { expires: number } {
  const base = task.step.access && run.state.branch?.head;
  const taken = { token: randomBytes(12).toString("hex"), actor, lane, expires, base };
  run.emit({ type: "claimed", path: task.path, lease: taken });
  return taken;
}

export function resultOf({ step }: Task, value: Json): Result {
  if (givesUp(step, value)) return { kind: "blocked", reason: value.blocked };
  if (step.action.verb === "ask" && step.action.scores && typeof value === "string") {
    const read = readScores(value, undefined, step.action.scores);
    return read.kind === "answer" ? { kind: "output", value: read.output } : { ...read, kind: "failed" };
  }
  if (step.schema || (typeof value === "string" && value.trim() !== "")) return { kind: "output", value };
  return { kind: "failed", reason: "the answer must be text, and not blank" };
}

function heldTask(run: Run, path: string, token: string): Task | undefined {
  const task = run.state.index.leases.get(token);
  return task?.path === path && task.lease?.lane === HOST_LANE ? task : undefined;
}

function expiryOf({ now }: Run, { step }: Task): number {
  return now + (step.timeoutMs ?? HOST_LEASE_MS);
}

function stale(run: Run, path: string, token: string): BelayError {
  const other = run.state.index.leases.get(token)?.path;
  const why =
    other === undefined || other === path
      ? "it has run out, or the step was reopened or taken by another"
      : `it is for ${other}`;
  return new BelayError(
    "STALE_LEASE",
    `That token does not hold ${path}: ${why}. Nothing was saved. Claim a step with \`belay next ${run.id}\`.`,
  );
}

function isoTime(time: number): string {
  return new Date(time).toISOString();
}
