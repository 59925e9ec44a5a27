/** The life of a task: attempts, gates, escalation, and the ways that a lease can end. */
import { invariant } from "../base/errors.js";
import type { Step } from "../plan/plan.js";
import type { Opened, Report } from "./events.js";
import { finish } from "./flow.js";
import { type Cost, dequeue, endLease, enqueue, isOpen, revoke, setTimer } from "./leases.js";
import { CUT_SHORT, record } from "./nodes.js";
import { backOff, recover, stall } from "./outages.js";
import type { Candidate, Entry, GateVerdict, Lease, Origin, Outcome, State, Task, Usage } from "./state.js";

const EXPIRIES = 3;

export function briefId(step: Step): string {
  return step.briefHash.slice(0, 16);
}

/** The position in `step.gates` of the gate that a candidate has to pass next. */
export function nextGate(step: Step, candidate: Candidate): number {
  return candidate.verdicts.length - (step.schema ? 1 : 0);
}

export function openTask(state: State, task: Task, { answer, wakeAt }: Opened): void {
  task.wakeAt = wakeAt;
  if (wakeAt !== undefined) setTimer(state, task, wakeAt);
  if (answer === undefined) {
    enqueue(state, task);
    return;
  }
  task.candidate = { ...answer, origin: answer.origin ?? {} };
  if (wakeAt === undefined) judge(state, task, task.candidate);
}

export function submit(state: State, task: Task, lease: Lease, report: Report, usage: Usage | undefined): void {
  endLease(state, task, lease, costOf(report, usage));
  const origin: Origin = { attempt: task.attempt };
  if (task.step.action.verb === "ask") Object.assign(origin, { worker: lease.lane, model: lease.model, usage });
  if (lease.expires !== undefined) origin.token = lease.token;
  if (report.kind === "answer" || report.kind === "failed") recover(state, lease.lane);
  switch (report.kind) {
    case "answer":
      task.candidate = { output: report.output, verdicts: report.verdicts, evidence: report.evidence, origin };
      judge(state, task, task.candidate);
      break;
    case "verdict":
      gateChecked(state, task, report.verdict);
      break;
    case "failed":
      refuse(state, task, "attempt", {
        path: task.path,
        status: "rejected",
        reason: report.reason,
        output: report.output,
        ...origin,
      });
      break;
    case "unfit":
      task.attempt = task.step.attempts;
      refuse(state, task, "unfit", { path: task.path, status: "rejected", reason: report.reason, ...origin });
      break;
    case "blocked":
      fail(state, task, "blocked", report.reason, origin);
      break;
    case "outage":
      backOff(state, lease.lane, report);
      offer(state, task);
      break;
    case "misconfigured":
      stall(state, lease.lane, { cause: "setup", reason: report.reason, tries: 0, waitedMs: 0 });
      offer(state, task);
      break;
    case "released":
      offer(state, task);
      break;
    case "interrupted":
      interrupted(state, task);
      break;
  }
}

/** A refusal by the server, which uses no tokens, is not a call. */
function costOf(report: Report, usage: Usage | undefined): Cost {
  if (usage === undefined) return report.kind === "released" ? "nothing" : "unknown";
  const answered = report.kind === "answer" || report.kind === "failed";
  return answered || usage.inputTokens + usage.outputTokens > 0 ? usage : "nothing";
}

/** Accepts a candidate that has passed every gate, refuses one that has not passed one, and sends the rest on. */
function judge(state: State, task: Task, candidate: Candidate): void {
  const { output, verdicts, evidence, origin } = candidate;
  const refused = verdicts.find((verdict) => verdict.result !== "pass");
  if (!refused && nextGate(task.step, candidate) < task.step.gates.length) {
    enqueue(state, task);
    return;
  }
  const entry: Entry = {
    path: task.path,
    status: refused ? "rejected" : "accepted",
    reason: refused?.reason,
    brief: briefId(task.step),
    inputs: task.inputs,
    output,
    verdicts: verdicts.length > 0 ? verdicts : undefined,
    evidence,
  };
  Object.assign(entry, origin);
  task.candidate = undefined;
  if (refused) {
    refuse(state, task, refused.gate, entry);
    return;
  }
  state.tally.accepted++;
  if (origin.from !== undefined) state.tally.kept++;
  finish(state, task, { status: "accepted", artifact: output, inputs: task.inputs }, entry);
}

function gateChecked(state: State, task: Task, verdict: GateVerdict): void {
  const { candidate } = task;
  invariant(candidate, `${task.path} has an output for its gate to check`);
  if (verdict.result !== "unchecked") {
    task.candidate = { ...candidate, verdicts: [...candidate.verdicts, verdict] };
    judge(state, task, task.candidate);
  } else if (task.parent?.halted) {
    finish(state, task, CUT_SHORT);
  } else {
    // The output has been paid for and the fault is not the worker's, so it waits for the gate to be mended.
    task.hold = { cause: "gate", reason: verdict.reason ?? "" };
  }
}

function refuse(state: State, task: Task, gate: string, entry: Entry): void {
  const reason = entry.reason ?? "";
  entry.brief = briefId(task.step);
  entry.inputs = task.inputs;
  record(state, task, entry);
  state.tally.refusals[gate] = (state.tally.refusals[gate] ?? 0) + 1;
  state.tally.lastRefusal = { path: task.path, reason };
  // That a brief did not fit one worker is nothing that the next can act on.
  if (gate !== "unfit") task.refusal = reason;
  if (entry.from !== undefined && task.step.action.verb !== "value") {
    offer(state, task);
  } else if (task.attempt < task.step.attempts && task.step.action.verb !== "value") {
    task.attempt++;
    offer(state, task);
  } else if (task.tier < task.step.escalate.length) {
    task.tier++;
    task.attempt = 1;
    state.tally.escalations++;
    offer(state, task);
  } else {
    fail(state, task, "failed", reason, { token: entry.token });
  }
}

export function offer(state: State, task: Task): void {
  if (task.parent?.halted && !task.candidate) finish(state, task, CUT_SHORT);
  else enqueue(state, task);
}

export function fail(state: State, task: Task, status: "failed" | "blocked", reason: string, origin?: Origin): void {
  const outcome: Outcome = { status, reason, root: task.path };
  state.tally.failed++;
  task.candidate = undefined;
  finish(state, task, outcome, { path: task.path, status, reason, inputs: task.inputs, ...origin });
}

/** Work was stopped midway. Anything may be done again, except a command that may already have had its effect. */
export function interrupted(state: State, task: Task): void {
  const { action } = task.step;
  if (action.verb !== "run" || action.idempotent || task.candidate) offer(state, task);
  else if (task.parent?.halted)
    fail(state, task, "failed", "it was interrupted, and whether it took effect is unknown");
  else
    task.hold = {
      cause: "unknown",
      reason: `\`${action.command.written}\` was interrupted, so whether it took effect is unknown`,
    };
}

export function expire(state: State, task: Task, lease: Lease): void {
  revoke(state, task, lease);
  if (++task.expiries < EXPIRIES) interrupted(state, task);
  else fail(state, task, "blocked", `its lease ran out ${EXPIRIES} times`);
}

export function wake(state: State, task: Task): void {
  state.index.timed.delete(task);
  task.wakeAt = undefined;
  if (task.candidate) {
    judge(state, task, task.candidate);
    return;
  }
  if (task.lease) revoke(state, task, task.lease);
  else if (isOpen(task)) dequeue(state, task);
  fail(state, task, "failed", "nobody answered before its timeout");
}
