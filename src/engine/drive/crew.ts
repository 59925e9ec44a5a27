/** The jobs that one driver has in flight: starting them, holding them to their deadlines, gathering their results. */
import { formatDuration } from "../../base/words.js";
import { type Assignment, failureOf, Job, type Result } from "./jobs.js";

/** If the process has not run for this long it was asleep or suspended, and the time is given back to its jobs. */
const ASLEEP_MS = 15_000;

export interface Finished {
  assignment: Assignment;
  result: Result;
}

export class Crew {
  /** Results that have yet to be journaled. */
  finished: Finished[] = [];
  readonly #jobs = new Map<string, Job>();
  readonly #run: string;
  readonly #wake: () => void;
  #sweptAt = performance.now();

  constructor(run: string, wake: () => void) {
    this.#run = run;
    this.#wake = wake;
  }

  /** Jobs in flight, and results not yet journaled. */
  get size(): number {
    return this.#jobs.size + this.finished.length;
  }

  start(assignment: Assignment): void {
    const job = new Job(this.#run, assignment);
    job.deadline = performance.now() + assignment.timeoutMs - assignment.spentMs;
    this.#jobs.set(assignment.lease.token, job);
    assignment.perform(job).then(
      (result) => this.#finish(job, result),
      (error) => this.#finish(job, failureOf(error)),
    );
  }

  /** Stops the jobs that are past their deadlines. */
  sweep(): void {
    const now = performance.now();
    const asleep = now - this.#sweptAt > ASLEEP_MS ? now - this.#sweptAt : 0;
    this.#sweptAt = now;
    for (const job of this.#jobs.values()) {
      job.deadline += asleep;
      if (job.deadline <= now) this.#stop(job, "timeout");
    }
  }

  stop(token: string): void {
    const job = this.#jobs.get(token);
    if (job) this.#stop(job, "unwanted");
  }

  /** Returns the steps that are left to finish because stopping them would leave their effect in doubt. */
  stopAll(sparingEffects: boolean): string[] {
    const spared: string[] = [];
    for (const job of this.#jobs.values()) {
      if (sparingEffects && job.assignment.manner === "effect") spared.push(job.step);
      else this.#stop(job, "unwanted");
    }
    return spared;
  }

  #stop(job: Job, why: "timeout" | "unwanted"): void {
    job.stop(why);
    if (job.assignment.manner === "function") this.#finish(job, { kind: "interrupted" });
  }

  #finish(job: Job, result: Result): void {
    const { assignment } = job;
    if (!this.#jobs.delete(assignment.lease.token)) return;
    // A function that never yields cannot be swept, and being late is not a pass.
    if (assignment.manner === "function" && performance.now() > job.deadline) job.stopped ??= "timeout";
    if (result.kind === "turn")
      result.ms = Math.round(assignment.timeoutMs - assignment.spentMs - (job.deadline - performance.now()));
    this.finished.push({ assignment, result: job.stopped ? afterStop(job, result) : result });
    this.#wake();
  }
}

function afterStop({ stopped, assignment }: Job, result: Result): Result {
  const { usage, change, transcript } = result;
  if (stopped === "unwanted")
    return ["output", "verdict", "turn", "released"].includes(result.kind) ? result : { kind: "interrupted", usage };
  // A server that never said a word is down, unless it was left too little time to.
  if (result.kind === "outage" && result.unreachable && assignment.spentMs < assignment.timeoutMs / 2) return result;
  const reason = `did not finish within its timeout of ${formatDuration(assignment.timeoutMs)}`;
  if (assignment.manner !== "gate")
    return { kind: "failed", reason: `the attempt ${reason}`, usage, change, transcript };
  return { kind: "verdict", verdict: { gate: "command", result: "fail", reason: `the gate's command ${reason}` } };
}
