/** From an output to an outcome: its gates one after another, then acceptance, another try, escalation or failure. */
import type { Gate, Step } from "../plan/plan.js";
import { askCheck } from "./checks.js";
import { finish } from "./flow.js";
import { enqueue } from "./leases.js";
import { briefId, CUT_SHORT, record } from "./nodes.js";
import { openPoll } from "./polls.js";
import type { Entry, GateVerdict, Origin } from "./records.js";
import type { Candidate, Outcome, State, Task } from "./state.js";

/** The position in `step.gates` of the gate that a candidate has to pass next. */
export function nextGate(step: Step, candidate: Candidate): number {
  return candidate.verdicts.length - (step.schema ? 1 : 0);
}

/** Samples pass every gate but the merge, which only the one that is chosen goes through. */
export function gateAhead({ step, errand }: Task, candidate: Candidate): Gate | undefined {
  const gate = step.gates[nextGate(step, candidate)];
  return errand && gate?.kind === "merge" ? undefined : gate;
}

export function beginTry(state: State, task: Task): void {
  if ((task.step.vote || task.step.bestOf) && !task.errand) openPoll(state, task);
  else offer(state, task);
}

export function offer(state: State, task: Task): void {
  if (task.parent?.halted && !task.candidate) finish(state, task, CUT_SHORT);
  else enqueue(state, task);
}

export function addVerdict(state: State, task: Task, candidate: Candidate, verdict: GateVerdict): void {
  task.candidate = { ...candidate, verdicts: [...candidate.verdicts, verdict], agreed: undefined };
  judge(state, task, task.candidate);
}

/** Accepts a candidate that has passed every gate, refuses one that has not passed one, and sends the rest on. */
export function judge(state: State, task: Task, candidate: Candidate): void {
  const { output, verdicts, evidence, ballot, opinion, origin } = candidate;
  const refused = verdicts.find((verdict) => verdict.result !== "pass");
  const gate = refused ? undefined : gateAhead(task, candidate);
  if (gate) {
    if ("checks" in gate) askCheck(state, task, candidate, gate);
    else enqueue(state, task);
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
    ballot,
    opinion,
  };
  Object.assign(entry, origin);
  if (refused) {
    const last = task.step.gates[nextGate(task.step, candidate) - 1];
    task.candidate = undefined;
    refuse(state, task, refused.gate, entry, last?.kind === "crosscheck" && last.message === undefined);
    return;
  }
  if (task.parent?.kind !== "task") {
    state.tally.accepted++;
    if (origin.from !== undefined) state.tally.kept++;
  }
  if (origin.landed) task.mark = origin.landed.mark;
  finish(state, task, { status: "accepted", artifact: output, inputs: task.inputs }, entry);
}

/** Refusals that another try by the same worker would not mend, and that are nothing the next worker can act on. */
const FINAL = ["unfit", "vote", "best_of"];

/** `gate` says what refused it. A `quiet` refusal is not passed on to the next try. */
export function refuse(state: State, task: Task, gate: string, entry: Entry, quiet = false): void {
  const { step } = task;
  const reason = entry.reason ?? "";
  entry.brief = briefId(step);
  entry.inputs = task.inputs;
  state.tally.refusals[gate] = (state.tally.refusals[gate] ?? 0) + 1;
  state.tally.lastRefusal = { path: task.path, reason };
  if (task.errand?.role === "sample") {
    finish(state, task, { status: "failed", reason }, entry);
    return;
  }
  record(state, task, entry);
  const final = FINAL.includes(gate);
  if (!final) task.refusal = quiet ? undefined : reason;
  // A computed value would only come out the same again, and a kept one has not used an attempt.
  const repeatable = step.action.verb !== "value";
  if (entry.from !== undefined && repeatable) {
    beginTry(state, task);
  } else if (task.attempt < step.attempts && repeatable && !final) {
    task.attempt++;
    task.tries++;
    beginTry(state, task);
  } else if (task.tier < step.escalate.length) {
    Object.assign(task, {
      tier: task.tier + 1,
      attempt: 1,
      tries: task.tries + (gate === "vote" || gate === "best_of" ? 0 : 1),
      asked: undefined,
    });
    state.tally.escalations++;
    beginTry(state, task);
  } else {
    fail(state, task, "failed", reason, { token: entry.token });
  }
}

export function fail(state: State, task: Task, status: "failed" | "blocked", reason: string, origin?: Origin): void {
  const outcome: Outcome = { status, reason, root: task.path };
  if (task.parent?.kind !== "task") state.tally.failed++;
  task.candidate = undefined;
  finish(state, task, outcome, { path: task.path, status, reason, inputs: task.inputs, ...origin });
}
