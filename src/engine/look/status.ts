import type { Json } from "../../base/json.js";
import { isOpen } from "../../core/leases.js";
import type { Node, Outcome, Slot, Spend, State, Tally } from "../../core/state.js";
import type { Budget } from "../../plan/plan.js";
import { branchOf } from "../../workspace/git/names.js";
import { isWorkedOn } from "../drive/presence.js";
import type { Site } from "../site.js";
import { openRun, type Run, recentRuns } from "../store/run.js";
import { hasWork, type Wait, waitsOf } from "./waits.js";

export interface RunUsage {
  /** Calls to models. */
  calls: number;
  inputTokens: number;
  outputTokens: number;
  /** The part of the input that was read from a cache. */
  cachedTokens: number;
  /** Null if the price of any call is unknown. */
  usd: number | null;
  /** An agent left some of its calls out of these counts. */
  incomplete?: true;
}

export interface StepStatus {
  step: string;
  status: Outcome["status"] | "waiting" | "open" | "active" | "needs_review";
  round: number;
  reason?: string;
  /** For a loop under way. */
  items?: { done: number; failed: number; total: number };
}

export interface RunStatus {
  run: string;
  status: "running" | "done" | "failed" | "paused" | "cancelled";
  /** The plan's `result`, once it is done. */
  result: Json;
  /** Why it failed or is paused. */
  reason: string | null;
  usage: RunUsage;
  /** The command that moves it on. */
  next: string | null;
  name: string;
  /** A scripted worker took part, so its answers say nothing of any model. */
  scripted: boolean;
  /** Each outermost `each` took at most this many items. */
  limit: number | null;
  /** The items were a forecast's sample, and not the first ones. */
  sampled: boolean;
  /** What an amendment gives as its `base`. */
  revision: number;
  /** If any step has access. `base` and `head` are commits. */
  branch: { name: string; base: string; head: string } | null;
  startedAt: string;
  workedMs: number;
  budget: Budget;
  /** The most that calls which never reported back can have used. The budget counts it. */
  unconfirmed: RunUsage;
  workers: Record<string, RunUsage>;
  tally: Tally;
  waiting: Wait[];
  /** The plan's top-level steps. */
  steps: StepStatus[];
}

/** Without `withResult`, the result is left null and unread. */
export async function statusOf(run: Run, withResult = true): Promise<RunStatus> {
  const { state, id } = run;
  const { failure, plan } = state.root;
  const live = state.status === "running";
  const staff =
    live && run.site.database && state.settings.fleet
      ? await (await import("../fleet/staff.js")).staffOf(run)
      : undefined;
  const driven = live && (isWorkedOn(run) || staff?.staffed === true);
  const waiting = live ? await waitsOf(run, driven, staff?.waits) : [];
  const status = live && !(driven && hasWork(state)) ? "paused" : state.status;
  const redo =
    status === "failed" ||
    (status === "done" && !state.settings.keeper && [...state.root.slots.values()].some((slot) => slot.outcome?.redo));
  const first = status === "paused" ? waiting[0] : undefined;
  const failed = status === "failed" && failure ? describeFailure(failure) : null;
  return {
    run: id,
    status,
    result: withResult && state.result ? JSON.parse(await run.values.text(state.result)) : null,
    reason: first ? first.reason + (first.until ? ` (until ${first.until})` : "") : failed,
    usage: usageOf(state.account.spent),
    next: first?.next ?? (redo ? retryCommand(run) : status === "cancelled" ? `belay resume ${id}` : null),
    name: plan.name,
    scripted: state.scripted ?? false,
    limit: state.settings.limit ?? null,
    sampled: state.settings.sample !== undefined,
    revision: state.revision,
    branch: state.branch ? { name: branchOf(id), ...state.branch } : null,
    startedAt: new Date(state.startedAt).toISOString(),
    workedMs: state.workedMs,
    budget: { ...state.account.budget },
    unconfirmed: usageOf(state.account.unconfirmed),
    workers: Object.fromEntries(Object.entries(state.workers).map(([worker, spend]) => [worker, usageOf(spend)])),
    tally: structuredClone(state.tally),
    waiting,
    steps: stepsOf(state),
  };
}

export async function listRuns(site: Site, limit: number): Promise<RunStatus[]> {
  const statuses: RunStatus[] = [];
  for (const id of await recentRuns(site, limit)) statuses.push(await statusOf(await openRun(site, id), false));
  return statuses;
}

/** Where every step is accepted and only the `result` failed, nothing but another plan can help. */
export function retryCommand({ id, state }: Run): string {
  const rerunnable = [...state.root.slots.values()].some((slot) => slot.outcome?.redo);
  return `belay retry ${id}${rerunnable ? "" : " --plan EDITED-PLAN"}`;
}

function describeFailure({ root = "", reason = "" }: Outcome): string {
  return reason.includes(` at ${root}: `) ? reason : `${root}: ${reason}`;
}

export function usageOf({ usd, unpricedTokens, ...counts }: Spend): RunUsage {
  return { ...counts, usd: unpricedTokens > 0 ? null : Number(usd.toFixed(10)) };
}

function stepsOf(state: State): StepStatus[] {
  return state.root.plan.steps.map(({ id }) => stepStatus(id, state.root.slots.get(id) as Slot));
}

export function stepStatus(step: string, { round, node, outcome }: Slot): StepStatus {
  if (node === undefined) return { step, status: outcome?.status ?? "waiting", round, reason: outcome?.reason };
  const items =
    node.kind === "loop" ? { done: node.next - node.items.size, failed: node.failed, total: node.count } : undefined;
  return { step, status: liveStatus(node), round, items };
}

export function liveStatus(node: Node): StepStatus["status"] {
  if (node.kind !== "task" || node.step.action.verb === "wait") return "active";
  return node.candidate ? "needs_review" : isOpen(node) || node.hold ? "open" : "active";
}
