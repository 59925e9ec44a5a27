/** Doing the work of one lease in this process. A job reports what happened, and the core decides what it means. */
import { BelayError, messageOf } from "../base/errors.js";
import { asText, type JsonObject } from "../base/json.js";
import type { Report } from "../core/events.js";
import type { Lease, Usage } from "../core/records.js";
import type { Action, Command } from "../plan/plan.js";
import { fill } from "../plan/template.js";
import { readScores } from "../workers/scores.js";
import type { Request, Worker } from "../workers/worker.js";
import type { ProcessResult } from "../workspace/process.js";
import type { CallContext, Site, StepFunction } from "./site.js";

/** What a model's reply showed besides its output. */
export interface Workings {
  /** Of its tokens together, if the worker says. */
  probability?: number;
  /** The whole text of a reply whose output is only its scores. */
  reasoning?: string;
}

export type Result = { usage?: Usage } & (
  | { kind: "output"; value: unknown; workings?: Workings }
  | { kind: "failed"; reason: string; text?: string }
  | Exclude<Report, { kind: "answer" | "failed" }>
);

export type Perform = (job: Job) => Promise<Result>;

export interface Assignment {
  lease: Lease;
  step: string;
  attempt: number;
  timeoutMs: number;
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

export function askModel(worker: Worker, request: Request, scores: string[] | undefined): Perform {
  return async (job) => {
    let reply = await worker.ask(request, job.signal);
    const reasoning = reply.kind === "answer" && scores ? asText(reply.output) : undefined;
    if (reply.kind === "answer" && scores)
      reply = { ...readScores(asText(reply.output), reply.tokens, scores), usage: reply.usage };
    if (reply.kind === "answer") {
      const probability = reply.tokens?.length
        ? reply.tokens.reduce((product, token) => product * token.probability, 1)
        : undefined;
      return { kind: "output", value: reply.output, workings: { probability, reasoning }, usage: reply.usage };
    }
    if (reply.kind === "calls") return { kind: "failed", reason: "it called a tool", usage: reply.usage };
    if (reply.kind === "unusable") return { ...reply, kind: "failed" };
    return reply.kind === "outage" ? { ...reply, patienceMs: worker.patienceMs } : reply;
  };
}

export function readData(site: Site, action: Extract<Action, { verb: "read" }>, holes: JsonObject): Perform {
  return async () => {
    const { readFiles } = await import("../workers/read/read.js");
    const patterns = action.paths.map((path) => fill(path, holes));
    return {
      kind: "output",
      value: await readFiles({ dir: site.dir, patterns, as: action.as, confined: !!action.confined }),
    };
  };
}

export function runCommand(site: Site, command: Command, holes: JsonObject, stdin: string, parse: boolean): Perform {
  return async (job) => {
    const result = await spawn(site, job, command, holes, stdin);
    if (result.kind === "aborted") return { kind: "interrupted" };
    if (result.kind !== "exited" || result.code !== 0) return { kind: "failed", reason: describe(command, result) };
    const { stdout, stderr } = result;
    if (!parse) return { kind: "output", value: { stdout, stderr } };
    try {
      return { kind: "output", value: JSON.parse(stdout) };
    } catch {
      return {
        kind: "failed",
        reason: `the step has a shape, so \`${command.written}\` must print JSON, and it did not`,
        text: stdout,
      };
    }
  };
}

/** What a shell exits with when it cannot find or start the program. */
const UNSTARTABLE = [126, 127];

export function runGate(site: Site, command: Command, holes: JsonObject, stdin: string): Perform {
  return async (job) => {
    const result = await spawn(site, job, command, holes, stdin);
    if (result.kind === "aborted") return { kind: "interrupted" };
    const code = result.kind === "exited" ? result.code : undefined;
    if (code === 0) return { kind: "verdict", verdict: { gate: "command", result: "pass" } };
    const unchecked = result.kind === "unstartable" || UNSTARTABLE.includes(code ?? 0);
    return {
      kind: "verdict",
      verdict: { gate: "command", result: unchecked ? "unchecked" : "fail", reason: describe(command, result) },
    };
  };
}

async function spawn(site: Site, job: Job, command: Command, holes: JsonObject, stdin: string): Promise<ProcessResult> {
  const { runProcess } = await import("../workspace/process.js");
  const env = { ...site.env, BELAY_RUN: job.run, BELAY_STEP: job.step, BELAY_ATTEMPT: String(job.attempt) };
  for (const [name, value] of Object.entries(command.env)) Object.assign(env, { [name]: fill(value, holes) });
  return runProcess({
    argv: command.argv.map((part) => fill(part, holes)),
    env,
    cwd: site.dir,
    stdin,
    signal: job.signal,
  });
}

function describe({ written }: Command, result: ProcessResult): string {
  if ("reason" in result) return `\`${written}\`: ${result.reason}`;
  const ending =
    result.kind === "exited"
      ? `exited with ${result.code}`
      : `was ended by ${"signal" in result ? result.signal : "Belay"}`;
  const said = [result.stdout.trim(), result.stderr.trim()].filter(Boolean).join("\n");
  return `\`${written}\` ${ending}${said && `: ${said}`}`;
}

export function failureOf(error: unknown): Result {
  return {
    kind: "failed",
    reason:
      !(error instanceof Error) || error instanceof BelayError || error.name === "Error"
        ? messageOf(error)
        : `${error.name}: ${error.message}`,
  };
}
