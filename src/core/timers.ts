/** Time and processes: what ends when a clock runs out or a driver goes away. */
import { driversAtWork, revoke } from "./leases.js";
import type { State, Task } from "./state.js";
import { expire, interrupted, wake } from "./tasks.js";

/** A busy driver writes at least this often. */
export const BEAT_MS = 10_000;

/** A longer silence means that the computer slept or the process was dead, and neither is work. */
const SILENCE_MS = 3 * BEAT_MS;

export function passTime(state: State, now: number): void {
  state.workedMs = workedBy(state, now);
  state.now = now;
}

/** What `workedMs` will be after an event at this time. */
export function workedBy(state: State, now: number): number {
  const gap = now - state.now;
  const working = gap > 0 && gap <= SILENCE_MS && driversAtWork(state);
  return state.workedMs + (working ? gap : 0);
}

/** No timer is earlier than this, though there may be none at it. */
export function nextTimer(state: State, soonest = state.index.soonest): number {
  for (const id in state.drivers) {
    const driver = state.drivers[id];
    if (driver && driver.leases > 0) soonest = Math.min(soonest, driver.expires);
  }
  return soonest;
}

export function fireTimers(state: State): void {
  const { index, now } = state;
  for (const [id, driver] of Object.entries(state.drivers)) {
    if (driver.expires <= now) for (const task of tasksOf(state, id)) if (task.lease) expire(state, task, task.lease);
  }
  for (const task of inOrder(index.timed)) {
    // One timer can settle its plan, and take other tasks with it.
    if (!index.timed.has(task)) continue;
    if (task.wakeAt !== undefined && task.wakeAt <= now) wake(state, task);
    else if (task.lease?.expires !== undefined && task.lease.expires <= now) expire(state, task, task.lease);
  }
  index.soonest = soonestOf(state);
}

/** The first of the tasks' timers. `index.soonest` may still be one that was called off, unless it is from a snapshot. */
export function soonestOf({ index }: State): number {
  let soonest = Number.POSITIVE_INFINITY;
  for (const task of index.timed) soonest = Math.min(soonest, task.wakeAt ?? soonest, task.lease?.expires ?? soonest);
  return soonest;
}

/** A process that is gone frees its leases at once, and that is not held against the steps. */
export function leave(state: State, driver: string): void {
  interruptAll(state, tasksOf(state, driver));
  delete state.drivers[driver];
}

export function interruptAll(state: State, tasks: Iterable<Task>): void {
  for (const task of inOrder(tasks)) {
    if (!task.lease) continue;
    revoke(state, task, task.lease);
    interrupted(state, task);
  }
}

function tasksOf(state: State, driver: string): Task[] {
  return inOrder(state.index.leases.values()).filter(
    ({ lease }) => lease?.actor === driver && lease.expires === undefined,
  );
}

/** The order of an index depends on whether it was rebuilt from a snapshot, so nothing may be decided by it. */
export function inOrder(tasks: Iterable<Task>): Task[] {
  return [...tasks].sort((a, b) => (a.path < b.path ? -1 : 1));
}

/** Whether a `wait` step is under way. */
export function isWaiting({ index }: State): boolean {
  return [...index.timed].some((task) => task.step.action.verb === "wait");
}
