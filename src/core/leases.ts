/** Where a task waits for an actor, and the bookkeeping of the lease that takes it from there. */
import { own } from "../base/json.js";
import { gateAhead } from "./attempts.js";
import { accountsOf, book, noSpend } from "./budget.js";
import { awaitsTools } from "./dialogues.js";
import type { Lease, Usage } from "./records.js";
import type { Driver, Queue, Spend, State, Task } from "./state.js";

const DRIVER_LEASE_MS = 60_000;

/** A driver that holds leases and has been silent for this long has lost them. */
export function leaseMsOf({ settings }: State): number {
  return settings.fleet?.leaseMs ?? DRIVER_LEASE_MS;
}

/** Lanes that are not a worker's name. `CALL_LANE` is followed by a function's name, and `TOOL_LANE` by a server's. */
export const HOST_LANE = "host";
export const PERSON_LANE = ":person";
export const COMMAND_LANE = ":command";
export const READ_LANE = ":read";
export const CALL_LANE = ":call:";
export const TOOL_LANE = ":tool:";
/** It has one lease at a time, and only that lease can move the branch. */
export const MERGE_LANE = ":merge";

export function workerOf(state: State, task: Task): string {
  const { step, errand, tier } = task;
  if (errand === undefined)
    return tier === 0 ? (step.worker ?? state.settings.worker) : (step.escalate[tier - 1] as string);
  const owner = task.parent as Task;
  if (errand.role === "sample") {
    const workers = owner.tier === 0 ? step.vote?.workers : undefined;
    return workers?.[errand.turn % workers.length] ?? workerOf(state, owner);
  }
  // A check goes to the model that made the output, so that a step which escalates has its checks escalate too.
  const maker = owner.step.action.verb === "ask" ? workerOf(state, owner) : HOST_LANE;
  return step.worker ?? (maker === HOST_LANE ? state.settings.worker : maker);
}

/** The kind of actor that a task needs next. */
function laneOf(state: State, task: Task): string {
  if (task.candidate) return gateAhead(task, task.candidate)?.kind === "merge" ? MERGE_LANE : COMMAND_LANE;
  if (awaitsTools(task)) return COMMAND_LANE;
  const { action } = task.step;
  switch (action.verb) {
    case "call":
      return CALL_LANE + action.name;
    case "run":
      return COMMAND_LANE;
    case "tool":
      return TOOL_LANE + action.name.slice(0, action.name.indexOf("/"));
    case "read":
      return READ_LANE;
    case "approve":
      return PERSON_LANE;
    default:
      return workerOf(state, task);
  }
}

function queueOf(state: State, task: Task): Queue {
  const lane = laneOf(state, task);
  const capabilities = task.candidate ? [] : task.step.capabilities;
  const urgent = (task.candidate ?? task.dialogue) !== undefined || task.errand?.role === "check";
  const key = capabilities.length === 0 && !urgent ? lane : JSON.stringify([lane, capabilities, urgent]);
  let queue = state.index.queues.get(key);
  if (queue === undefined) {
    queue = { lane, capabilities, urgent, tasks: new Set() };
    state.index.queues.set(key, queue);
  }
  return queue;
}

export function enqueue(state: State, task: Task): void {
  queueOf(state, task).tasks.add(task);
}

export function dequeue(state: State, task: Task): void {
  queueOf(state, task).tasks.delete(task);
}

/** Whether a task belongs in a queue. */
export function isOpen(task: Task): boolean {
  return (
    !task.due && !task.lease && !task.hold && !task.poll && !task.errands?.size && task.step.action.verb !== "wait"
  );
}

export function setTimer(state: State, task: Task, at: number): void {
  state.index.timed.add(task);
  state.index.soonest = Math.min(state.index.soonest, at);
}

export function indexLease(state: State, task: Task, lease: Lease): void {
  const { leases, active } = state.index;
  leases.set(lease.token, task);
  active.set(lease.lane, (active.get(lease.lane) ?? 0) + 1);
  if (lease.expires !== undefined) setTimer(state, task, lease.expires);
}

/** A host's lease has none, whatever name the host gave. */
function driverOf(state: State, { actor, expires }: Lease): Driver | undefined {
  return expires === undefined ? state.drivers[actor] : undefined;
}

export function driversAtWork({ drivers }: State): boolean {
  return Object.values(drivers).some((driver) => driver.leases > 0);
}

export function beginLease(state: State, task: Task, lease: Lease): void {
  dequeue(state, task);
  task.lease = lease;
  indexLease(state, task, lease);
  const driver = driverOf(state, lease);
  if (driver) {
    driver.leases++;
    driver.expires = state.now + leaseMsOf(state);
  }
  if (lease.reserve) for (const account of accountsOf(state, task)) book(account.reserved, lease.reserve, 1);
}

/** What a lease's call cost: its usage, nothing because no call was made, or unknown. */
export type Cost = Usage | "nothing" | "unknown";

export function endLease(state: State, task: Task, lease: Lease, cost: Cost): void {
  const { leases, active, timed } = state.index;
  task.lease = undefined;
  leases.delete(lease.token);
  active.set(lease.lane, (active.get(lease.lane) as number) - 1);
  const driver = driverOf(state, lease);
  if (driver) driver.leases--;
  else if (task.wakeAt === undefined) timed.delete(task);
  if (!lease.reserve) return;
  for (const account of accountsOf(state, task)) {
    book(account.reserved, lease.reserve, -1);
    if (cost === "unknown") book(account.unconfirmed, lease.reserve, 1);
    else if (cost !== "nothing") book(account.spent, cost, 1);
  }
  if (typeof cost !== "object") return;
  chargeWorker(state, lease.lane, cost, lease.reserve);
  charge(state.steps, task.name, cost);
}

function charge(totals: Record<string, Spend>, key: string, usage: Usage): void {
  const spend = own(totals, key) ?? noSpend();
  book(spend, usage, 1);
  totals[key] = spend;
}

export function chargeWorker(state: State, lane: string, usage: Usage, reserve: Usage): void {
  charge(state.workers, lane, usage);
  if (usage.usd === null || usage.usd <= (reserve.usd ?? Number.POSITIVE_INFINITY)) return;
  const rate = usage.usd / Math.max(1, usage.inputTokens + usage.outputTokens);
  state.overruns[lane] = Math.max(own(state.overruns, lane) ?? 0, rate);
}

/** Ends a lease against its holder's will. */
export function revoke(state: State, task: Task, lease: Lease): void {
  endLease(state, task, lease, "unknown");
  state.index.effects.push({ type: "revoke", token: lease.token });
}
