/** Claiming the ready tasks that this process can do. It runs inside a transaction, and starts nothing itself. */
import { messageOf } from "../base/errors.js";
import type { JsonObject } from "../base/json.js";
import { own } from "../base/json.js";
import { nextGate } from "../core/attempts.js";
import { reservation, shortfall } from "../core/budget.js";
import { CALL_LANE, COMMAND_LANE, HOST_LANE, PERSON_LANE, READ_LANE } from "../core/leases.js";
import { isStalled } from "../core/outages.js";
import type { Lease } from "../core/records.js";
import type { Candidate, Queue, Task } from "../core/state.js";
import type { Gate } from "../plan/plan.js";
import type { Notice, Worker } from "../workers/worker.js";
import { compute } from "./bindings.js";
import { requestOf } from "./briefs.js";
import { gateNames } from "./errands.js";
import { isPlansFault } from "./evaluate.js";
import { type Assignment, askModel, callFunction, readData, runCommand, runGate } from "./jobs.js";
import type { Run } from "./run.js";
import { shortEvent } from "./shortfall.js";
import type { Site, StepFunction } from "./site.js";
import { inputsOf } from "./task-inputs.js";

const TIMEOUT_MS = 10 * 60_000;

/** Commands, and reads, at once where the step sets no `concurrency`. */
const PROCESSES = 8;

type Model = { worker: Worker; model: string } | { failure: string } | "warming";

export function canServe({ functions, capabilities }: Site, { lane, capabilities: wanted }: Queue): boolean {
  if (lane === HOST_LANE || lane === PERSON_LANE || !wanted.every((name) => capabilities.includes(name))) return false;
  return !lane.startsWith(CALL_LANE) || own(functions, lane.slice(CALL_LANE.length)) !== undefined;
}

export interface Dispatch {
  driver: string;
  wants: (task: Task) => boolean;
  /** A dry run starts no command, and supposes that a command gate would pass. */
  rehearsing: boolean;
  wake: () => void;
  notify: (notice: Notice) => void;
  /** Ends the setting-up of workers. */
  signal: AbortSignal;
}

const passUnseen: Assignment["perform"] = async () => ({
  kind: "verdict",
  verdict: { gate: "command", result: "pass" },
});

export class Dispatcher {
  /** After `claim`: whether work was left that this process will be able to take without anyone's help. */
  expecting = false;
  readonly #run: Run;
  readonly #dispatch: Dispatch;
  readonly #models = new Map<string, Model>();
  #leases = 0;

  constructor(run: Run, dispatch: Dispatch) {
    this.#run = run;
    this.#dispatch = dispatch;
  }

  async claim(patient: boolean): Promise<Assignment[]> {
    const run = this.#run;
    const { state } = run;
    const assignments: Assignment[] = [];
    this.expecting = false;
    for (const queue of state.index.queues.values()) {
      const { lane, tasks } = queue;
      if (tasks.size === 0 || !canServe(run.site, queue)) continue;
      if (isStalled(state, lane, run.now)) {
        this.expecting ||= patient && state.stalls[lane]?.until !== undefined;
        continue;
      }
      for (const task of tasks) {
        if (!this.#dispatch.wants(task)) continue;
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
    const model = lane.startsWith(":") ? undefined : this.#model(lane);
    if (model === "warming") return "later";
    if (model && "failure" in model) {
      this.#models.delete(lane);
      run.emit({ type: "stalled", lane, cause: "setup", reason: run.reason(model.failure) });
      return undefined;
    }
    const limited = lane === COMMAND_LANE || lane === READ_LANE;
    const room =
      model?.worker.concurrency ?? (limited ? (task.step.loop?.concurrency ?? PROCESSES) : Number.POSITIVE_INFINITY);
    // After an outage one call goes first, since each that is lost keeps its reservation.
    if ((run.state.index.active.get(lane) ?? 0) >= (own(run.state.stalls, lane) ? 1 : room)) return "later";
    const lease: Lease = { token: `${this.#dispatch.driver}.${++this.#leases}`, actor: this.#dispatch.driver, lane };
    let assignment: Assignment;
    try {
      assignment = await this.#assign(task, lease, model);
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
    run.emit({ type: "claimed", path: task.path, lease, scripted: model?.worker.scripted || undefined });
    return assignment;
  }

  async #assign(task: Task, lease: Lease, model: { worker: Worker; model: string } | undefined): Promise<Assignment> {
    const run = this.#run;
    const { site } = run;
    const { action, schema, timeoutMs = model?.worker.timeoutMs ?? TIMEOUT_MS } = task.step;
    const assign = (manner: Assignment["manner"], perform: Assignment["perform"]): Assignment => {
      return { lease, step: task.path, attempt: task.attempt, timeoutMs, perform, manner };
    };
    if (task.candidate)
      return assign("gate", this.#dispatch.rehearsing ? passUnseen : await this.#gate(task, task.candidate));
    if (action.verb === "call") {
      const given = await inputsOf(run, task.inputs, true);
      return assign("function", callFunction(site.functions[action.name] as StepFunction, given.with ?? {}));
    }
    const inputs = await inputsOf(run, task.inputs);
    const holes = inputs.holes ?? {};
    if (action.verb === "read") return assign("plain", readData(site, action, holes));
    if (action.verb === "run") {
      const perform = runCommand(site, action.command, holes, JSON.stringify(inputs.with ?? {}), schema !== undefined);
      return assign(action.idempotent ? "plain" : "effect", perform);
    }
    const { worker, model: name } = model as NonNullable<typeof model>;
    const request = requestOf(run.state, task, inputs);
    lease.reserve = reservation(run.state, lease.lane, worker.ceiling(request));
    if (name !== lease.lane) lease.model = name;
    return assign("plain", askModel(worker, request, action.verb === "ask" ? action.scores : undefined));
  }

  async #gate(task: Task, candidate: Candidate): Promise<Assignment["perform"]> {
    const run = this.#run;
    const gate = task.step.gates[nextGate(task.step, candidate)] as Extract<Gate, { kind: "command" }>;
    const holes = gate.holes ? ((await compute(run, task, gate.holes, await gateNames(run, task))) as JsonObject) : {};
    return runGate(run.site, gate.command, holes, await run.values.text(candidate.output));
  }

  /** A worker is set up only once it has something to do, and outside the transaction. */
  #model(lane: string): Model {
    const known = this.#models.get(lane);
    if (known) return known;
    const { workers } = this.#run.site;
    const { notify, signal, wake } = this.#dispatch;
    const warm = async (): Promise<Model> => {
      const worker = await workers.open(lane);
      await worker.warm?.(notify, signal);
      return { worker, model: await workers.modelOf(lane) };
    };
    this.#models.set(lane, "warming");
    warm()
      .catch((error): Model => ({ failure: messageOf(error) }))
      .then((model) => this.#models.set(lane, model))
      .then(wake);
    return "warming";
  }
}
