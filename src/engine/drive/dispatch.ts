/** Claiming the ready tasks that this process can do. It runs inside a transaction, and starts nothing itself. */
import { messageOf } from "../../base/errors.js";
import { own } from "../../base/json.js";
import { shortfall } from "../../core/budget.js";
import { CALL_LANE, COMMAND_LANE, HOST_LANE, MERGE_LANE, PERSON_LANE } from "../../core/leases.js";
import { effectOf } from "../../core/nodes.js";
import { isStalled } from "../../core/outages.js";
import type { Lease } from "../../core/records.js";
import type { Queue, State, Task } from "../../core/state.js";
import type { Others } from "../../journal/postgres/lanes.js";
import { parseName } from "../../workers/name.js";
import type { Notice } from "../../workers/worker.js";
import { isPlansFault } from "../evaluate/evaluate.js";
import { isModelLane } from "../fleet/needs.js";
import type { Role } from "../fleet/role.js";
import type { Site } from "../site.js";
import type { Run } from "../store/run.js";
import { assign, type Means } from "./assign.js";
import { commandsOf } from "./command-rules.js";
import type { Assignment } from "./jobs.js";
import { setupReason } from "./presence.js";
import { shortEvent } from "./shortfall.js";

/** Commands, reads, and calls to one MCP server or one function with an effect at once, where the step sets no `concurrency`. */
const PROCESSES = 8;

type Prepared = Means | { failure: string } | "preparing";

export function canServe(
  { functions, capabilities }: Site,
  { lane, capabilities: wanted }: Pick<Queue, "lane" | "capabilities">,
): boolean {
  if (lane === HOST_LANE || lane === PERSON_LANE || !wanted.every((name) => capabilities.includes(name))) return false;
  return !lane.startsWith(CALL_LANE) || own(functions, lane.slice(CALL_LANE.length)) !== undefined;
}

export interface Dispatch {
  driver: string;
  wants: (task: Task) => boolean;
  role?: Role;
  rehearsing: boolean;
  wake: () => void;
  notify: (notice: Notice) => void;
  /** Ends the setting-up of workers. */
  signal: AbortSignal;
}

export class Dispatcher {
  /** After `claim`: whether work was left that this process will be able to take without anyone's help. */
  expecting = false;
  readonly #run: Run;
  readonly #dispatch: Dispatch;
  readonly #prepared = new Map<string, Prepared>();
  #leases = 0;
  /** In a fleet, for the turn under way: what other runs have of each model. */
  #others: Map<string, Others> | undefined;

  constructor(run: Run, dispatch: Dispatch) {
    this.#run = run;
    this.#dispatch = dispatch;
  }

  get preparing(): boolean {
    return [...this.#prepared.values()].includes("preparing");
  }

  async claim(patient: boolean): Promise<Assignment[]> {
    const run = this.#run;
    const { state } = run;
    const assignments: Assignment[] = [];
    const { role, wants } = this.#dispatch;
    this.expecting = false;
    this.#others = undefined;
    const queues = [...state.index.queues.values()].filter(({ tasks }) => tasks.size > 0);
    for (const queue of queues.sort((a, b) => Number(b.urgent) - Number(a.urgent))) {
      const { lane, tasks } = queue;
      if (!canServe(run.site, queue)) continue;
      if (isStalled(state, lane, run.now)) {
        this.expecting ||= patient && state.stalls[lane]?.until !== undefined;
        continue;
      }
      for (const task of tasks) {
        if (!wants(task) || role?.takes(queue, task) === false) continue;
        if (role?.hasRoom() === false) break;
        if (mustQueue(state, task, run.now)) break;
        const assignment = await this.#offer(task, lane);
        if (assignment === "later") {
          this.expecting = true;
          break;
        }
        if (assignment) assignments.push(assignment);
        else if (isStalled(state, lane, run.now)) break;
      }
    }
    return assignments;
  }

  /** Gives nothing if the task has failed, or its lane has stalled. */
  async #offer(task: Task, lane: string): Promise<Assignment | "later" | undefined> {
    const run = this.#run;
    const means = this.#prepare(task, lane);
    if (means === "preparing") return "later";
    if ("failure" in means) {
      run.emit({ type: "stalled", lane, cause: "setup", reason: setupReason(run, means.failure) });
      return undefined;
    }
    // After an outage one call goes first, since each that is lost keeps its reservation.
    const room = own(run.state.stalls, lane) ? 1 : roomIn(lane, task, means);
    const active = run.state.index.active.get(lane) ?? 0;
    if (run.post ? !(await this.#fitsFleet(lane, room, active, means)) : active >= room) return "later";
    const lease: Lease = { token: `${this.#dispatch.driver}.${++this.#leases}`, actor: this.#dispatch.driver, lane };
    let assignment: Assignment;
    try {
      assignment = await assign(run, task, lease, means);
    } catch (error) {
      if (!isPlansFault(error)) throw error;
      run.emit({ type: "faulted", path: task.path, reason: run.reason(error.message) });
      return undefined;
    }
    const short = shortfall(run.state, task, lease.reserve, run.now);
    if (short?.temporary) return "later";
    if (short) {
      run.emit(shortEvent(task, lane, short));
      return undefined;
    }
    // Another of the process's runs may have taken the place meanwhile.
    if (this.#dispatch.role?.hasRoom() === false) return "later";
    run.emit({ type: "claimed", path: task.path, lease, scripted: means.model?.worker.scripted || undefined });
    return assignment;
  }

  /** What uses this machine's processor is limited on each machine, and a provider's model over all workers and runs. */
  async #fitsFleet(lane: string, room: number, active: number, { model }: Means): Promise<boolean> {
    const { state, post, now } = this.#run;
    const { queues, leases } = state.index;
    const target = model && parseName(model.name);
    if (lane === COMMAND_LANE || (target && "kind" in target && target.kind === "local")) {
      const isMine = ({ lease }: Task): boolean => lease?.lane === lane && lease.actor === this.#dispatch.driver;
      return [...leases.values()].filter(isMine).length < room;
    }
    if (!model || active >= room) return active < room;
    this.#others ??= await post?.others([
      ...new Set([...queues.values()].flatMap(({ lane, tasks }) => (isModelLane(lane) && tasks.size > 0 ? lane : []))),
    ]);
    const { active: taken = 0, asking = 0, until } = this.#others?.get(lane) ?? {};
    const { concurrency } = model.worker;
    return (until ?? 0) <= now && active < Math.min(concurrency - taken, Math.ceil(concurrency / (asking + 1)));
  }

  /** A worker or an MCP server is set up only once it has something to do, and outside the transaction. */
  #prepare({ step, candidate }: Task, lane: string): Prepared {
    const hasTools = step.action.verb === "ask" && !candidate && (step.access ?? step.tools) !== undefined;
    if (lane.startsWith(":") && !hasTools) return this.#dispatch;
    const key = hasTools ? `${lane} ${step.access} ${step.tools} ${commandsOf(step)?.allow?.length}` : lane;
    const known = this.#prepared.get(key);
    if (typeof known === "object" && "failure" in known) this.#prepared.delete(key);
    if (known) return known;
    const { site } = this.#run;
    const { notify, signal, wake, rehearsing } = this.#dispatch;
    const prepare = async (): Promise<Means> => {
      const worker = lane.startsWith(":") ? undefined : await site.workers.open(lane);
      await worker?.warm?.(notify, signal);
      const tools = hasTools ? await (await import("./tools.js")).toolsOf(site, step, !!worker?.agent) : undefined;
      return { model: worker && { worker, name: await site.workers.modelOf(lane) }, tools, rehearsing };
    };
    this.#prepared.set(key, "preparing");
    prepare()
      .catch((error): Prepared => ({ failure: messageOf(error) }))
      .then((prepared) => this.#prepared.set(key, prepared))
      .then(wake);
    return "preparing";
  }
}

/** Whether the plan's `concurrency` is taken up. An attempt with tools holds its place between turns, unless it is stalled. */
function mustQueue(state: State, task: Task, now: number): boolean {
  const { concurrency } = state.root.plan;
  const asks = ({ step, candidate }: Task): boolean => step.action.verb === "ask" && !candidate;
  if (concurrency === undefined || !asks(task) || task.dialogue) return false;
  const { leases, queues } = state.index;
  const between = [...queues.values()]
    .filter(({ urgent, lane }) => urgent && !isStalled(state, lane, now))
    .flatMap(({ tasks }) => [...tasks].filter(({ dialogue }) => dialogue));
  return [...leases.values()].filter(asks).length + between.length >= concurrency;
}

/** How many leases a lane has at once. */
function roomIn(lane: string, { step }: Task, { model }: Means): number {
  if (model) return model.worker.concurrency;
  if (lane === MERGE_LANE) return 1;
  const light = lane.startsWith(CALL_LANE) && effectOf(step) === undefined;
  return light ? Number.POSITIVE_INFINITY : (step.loop?.concurrency ?? PROCESSES);
}
