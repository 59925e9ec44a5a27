/** What a run needs of workers, read off its state. Work that needs the same of a worker shares a queue. */
import { sha256 } from "../../base/hash.js";
import { own } from "../../base/json.js";
import { CALL_LANE, COMMAND_LANE, HOST_LANE, leaseMsOf, PERSON_LANE, READ_LANE } from "../../core/leases.js";
import type { Queue, State, Task } from "../../core/state.js";
import { nextTimer } from "../../core/timers.js";
import { SITE_FUNCTIONS } from "../../plan/functions.js";
import { thisProcess } from "../../workspace/holder.js";
import type { Site } from "../site.js";

/** With a beat every quarter of this and a look for tickets every second, a dead worker's steps move within 30 s. */
export const FLEET_LEASE_MS = 20_000;

/** Not a task's lane: the run's timers, its lapsed leases, and pure steps that a process left undone. */
export const UPKEEP_LANE = ":upkeep";

/** Pure steps are left this long to the process that made them due. */
const DUE_MS = 1_000;

const FOLDER_LANES = [READ_LANE, ...SITE_FUNCTIONS.map((name) => CALL_LANE + name)];

export interface Need {
  lane: string;
  capabilities: string[];
  /** The run has a branch, which any of its expressions may read. */
  files: boolean;
  /** The work is done in the folder where the run began. */
  home?: string;
}

export function homeOf({ dir }: Site): string {
  return sha256(`${thisProcess().machine} ${dir}`).slice(0, 16);
}

export function isModelLane(lane: string): boolean {
  return !lane.startsWith(":") && lane !== HOST_LANE;
}

/** Another folder would have other files, so a step that uses this one goes elsewhere only by naming capabilities. */
export function needOf(state: State, { lane, capabilities }: Queue, { step, dialogue }: Task): Need {
  const inFolder = lane === COMMAND_LANE ? !step.access && !dialogue : FOLDER_LANES.includes(lane);
  const home = inFolder && capabilities.length === 0 ? state.settings.fleet?.home : undefined;
  return { lane, capabilities, files: state.branch !== undefined, home };
}

export function queueOf({ lane, capabilities, files, home }: Need): string {
  const parts = [["lane", lane], ...capabilities.toSorted().map((name) => ["can", name])];
  if (files) parts.push(["files", "1"]);
  if (home) parts.push(["home", home]);
  return new URLSearchParams(parts as [string, string][]).toString();
}

export function needIn(queue: string): Need {
  const parts = new URLSearchParams(queue);
  const [lane, home] = [parts.get("lane") ?? "", parts.get("home") ?? undefined];
  return { lane, capabilities: parts.getAll("can"), files: parts.has("files"), home };
}

/** The queues that a run has work for, each with the time from which it can be done. */
export function queuesOf(state: State | undefined, now: number): Map<string, number> {
  const queues = new Map<string, number>();
  if (state?.status !== "running") return queues;
  for (const queue of state.index.queues.values()) {
    const { lane, tasks } = queue;
    const stall = own(state.stalls, lane);
    if (lane === HOST_LANE || lane === PERSON_LANE || (stall && stall.until === undefined)) continue;
    for (const task of tasks) {
      queues.set(queueOf(needOf(state, queue, task)), Math.max(now, stall?.until ?? 0));
      // Only among commands does it differ from task to task.
      if (lane !== COMMAND_LANE) break;
    }
  }
  const upkeep = Math.min(
    nextTimer(state),
    state.index.due.size > 0 ? now + DUE_MS : Number.POSITIVE_INFINITY,
    // A lease is about to begin, and this saves its commit a ticket.
    queues.size > 0 && Object.keys(state.drivers).length > 0 ? now + leaseMsOf(state) : Number.POSITIVE_INFINITY,
  );
  if (Number.isFinite(upkeep))
    queues.set(queueOf({ lane: UPKEEP_LANE, capabilities: [], files: state.branch !== undefined }), upkeep);
  return queues;
}
