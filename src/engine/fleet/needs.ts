/** What a run needs of workers, read off its state. Work that needs the same of a worker shares a queue. */
import { own } from "../../base/json.js";
import { CALL_LANE, COMMAND_LANE, HOST_LANE, leaseMsOf, PERSON_LANE, READ_LANE, TOOL_LANE } from "../../core/leases.js";
import type { Queue, State, Task } from "../../core/state.js";
import { nextTimer, soonestOf } from "../../core/timers.js";
import { PRIVATE } from "../../journal/postgres/schema.js";
import { SITE_FUNCTIONS, SKILL_FUNCTIONS } from "../../plan/functions.js";

/** With a beat every quarter of this and a look for tickets every second, a dead worker's steps move within 30 s. */
export const FLEET_LEASE_MS = 20_000;

/** Not a task's lane: the run's timers, its lapsed leases, and pure steps that a process left undone. */
export const UPKEEP_LANE = ":upkeep";

/** Pure steps are left this long to the process that made them due. */
const DUE_MS = 1_000;

const FOLDER_LANES = [READ_LANE, ...[...SITE_FUNCTIONS, ...SKILL_FUNCTIONS].map((name) => CALL_LANE + name)];

const HOME = `${PRIVATE}home`;

export interface Need {
  lane: string;
  capabilities: string[];
  /** MCP servers. */
  servers: string[];
  /** The clone that it takes to work on the run's branch, which any of its expressions may read. */
  clone?: string;
  /** The work is done in the folder where the run began. */
  home?: string;
}

export function isModelLane(lane: string): boolean {
  return !lane.startsWith(":") && lane !== HOST_LANE;
}

/** Another folder would have other files, so a step that uses this one goes elsewhere only by naming capabilities. */
export function needOf(state: State, { lane, capabilities }: Queue, { step, dialogue, candidate }: Task): Need {
  const { home, clone } = state.settings.fleet ?? {};
  const inFolder = lane === COMMAND_LANE ? !step.access && !dialogue : FOLDER_LANES.includes(lane);
  const tools = lane.startsWith(TOOL_LANE) ? [lane.slice(TOOL_LANE.length)] : candidate ? [] : (step.tools ?? []);
  const servers = [...new Set(tools.map((tool) => tool.split("/")[0] as string))];
  return { lane, capabilities, servers, clone, home: inFolder && capabilities.length === 0 ? home : undefined };
}

export function queueOf({ lane, capabilities, servers, clone, home }: Need): string {
  const parts = new URLSearchParams(home ? { [HOME]: home, lane } : { lane });
  for (const name of capabilities.toSorted()) parts.append("can", name);
  for (const name of servers.toSorted()) parts.append("mcp", name);
  if (clone) parts.append("clone", clone);
  return parts.toString();
}

export function needIn(queue: string): Need {
  const parts = new URLSearchParams(queue);
  const [lane = "", clone, home] = ["lane", "clone", HOME].map((name) => parts.get(name) ?? undefined);
  return { lane, capabilities: parts.getAll("can"), servers: parts.getAll("mcp"), clone, home };
}

/** The items of a step need the same, so a row of them is asked only once. */
function* needsIn(state: State, queue: Queue): Iterable<Need> {
  let last: Task | undefined;
  for (const task of queue.tasks) {
    if (task.step !== last?.step || !task.candidate !== !last.candidate) yield needOf(state, queue, task);
    last = task;
  }
}

/** The queues that a run has work for, each with the time from which it can be done. */
export function queuesOf(state: State | undefined, now: number): Map<string, number> {
  const queues = new Map<string, number>();
  if (state?.status !== "running") return queues;
  for (const queue of state.index.queues.values()) {
    const { lane } = queue;
    const stall = own(state.stalls, lane);
    if (lane === HOST_LANE || lane === PERSON_LANE || (stall && stall.until === undefined)) continue;
    for (const need of needsIn(state, queue)) queues.set(queueOf(need), Math.max(now, stall?.until ?? 0));
  }
  const upkeep = Math.min(
    // Every process must find the same time, since each takes the ticket that another sent to be there.
    nextTimer(state, soonestOf(state)),
    state.index.due.size > 0 ? now + DUE_MS : Number.POSITIVE_INFINITY,
    // A lease is about to begin, and this saves its commit a ticket.
    queues.size > 0 && Object.keys(state.drivers).length > 0 ? now + leaseMsOf(state) : Number.POSITIVE_INFINITY,
  );
  if (Number.isFinite(upkeep)) queues.set(upkeepOf(state), upkeep);
  return queues;
}

export function upkeepOf({ settings }: State): string {
  return queueOf({ lane: UPKEEP_LANE, capabilities: [], servers: [], clone: settings.fleet?.clone });
}
