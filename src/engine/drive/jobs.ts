/** Doing the work of one lease in this process. A job reports what happened, and the core decides what it means. */
import { BelayError, messageOf } from "../../base/errors.js";
import type { JsonObject } from "../../base/json.js";
import type { Report } from "../../core/events.js";
import type { Change, GateVerdict, Lease, Usage } from "../../core/records.js";
import type { Action } from "../../plan/plan.js";
import { fill } from "../../plan/template.js";
import type { Turn } from "../../workers/tools/tool.js";
import type { CallContext, Site, StepFunction } from "../site.js";

export const TIMEOUT_MS = 10 * 60_000;

/** What a model's reply showed besides its output. */
export interface Workings {
  /** Of its tokens together, if the worker says. */
  probability?: number;
  /** The whole text of a reply whose output is only its scores. */
  reasoning?: string;
}

/** One part of an attempt's transcript. The journal stores these. */
export type Passage = Turn | { role: "log"; text: string };

export type Result = { usage?: Usage; change?: Change; transcript?: Passage[] } & (
  | { kind: "output"; value: unknown; workings?: Workings }
  | { kind: "failed"; reason: string; text?: string }
  | { kind: "turn"; turn: Turn; ms?: number }
  | Exclude<Report, { kind: "answer" | "failed" | "turn" }>
);

export type Perform = (job: Job) => Promise<Result>;

export interface Assignment {
  lease: Lease;
  step: string;
  attempt: number;
  timeoutMs: number;
  /** How much of that the attempt's earlier turns have taken. */
  spentMs: number;
  perform: Perform;
  /** A function cannot be made to stop, so it is not waited for. A command with an effect is not stopped lightly. */
  manner: "function" | "effect" | "gate" | "plain";
}

export class Job implements CallContext {
  readonly run: string;
  readonly step: string;
  readonly attempt: number;
  readonly assignment: Assignment;
  /** By the monotonic clock. */
  deadline = 0;
  stopped: "timeout" | "unwanted" | undefined;
  #controller: AbortController | undefined;

  constructor(run: string, assignment: Assignment) {
    this.run = run;
    this.step = assignment.step;
    this.attempt = assignment.attempt;
    this.assignment = assignment;
  }

  /** Made on demand, because making one costs as much as a quick function's whole step. */
  get signal(): AbortSignal {
    this.#controller ??= new AbortController();
    if (this.stopped) this.#controller.abort();
    return this.#controller.signal;
  }

  stop(why: "timeout" | "unwanted"): void {
    this.stopped ??= why;
    this.#controller?.abort();
  }
}

export function callFunction(fn: StepFunction, input: JsonObject): Perform {
  return async (job) => ({ kind: "output", value: await fn(input, job) });
}

export function readData(site: Site, action: Extract<Action, { verb: "read" }>, holes: JsonObject): Perform {
  return async () => {
    const { readFiles } = await import("../../workers/read/read.js");
    const patterns = action.paths.map((path) => fill(path, holes));
    return {
      kind: "output",
      value: await readFiles({ dir: site.dir, patterns, as: action.as, confined: !!action.confined }),
    };
  };
}

/** What a function throws where a model would answer `{ blocked }`. */
export class Blocked extends Error {}

export function failureOf(error: unknown): Result {
  if (error instanceof Blocked) return { kind: "blocked", reason: error.message };
  return {
    kind: "failed",
    reason:
      !(error instanceof Error) || error instanceof BelayError || error.name === "Error"
        ? messageOf(error)
        : `${error.name}: ${error.message}`,
  };
}

export function gateResult(gate: string, { result, reason }: Omit<GateVerdict, "gate">): Result {
  return { kind: "verdict", verdict: { gate, result, reason } };
}
