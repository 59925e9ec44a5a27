/** How a task begins, and the ways that its lease can end. */
import { invariant } from "../base/errors.js";
import { addVerdict, beginTry, fail, judge, offer, refuse } from "./attempts.js";
import { addTurn, awaitsTools, endDialogue } from "./dialogues.js";
import type { Opened, Report, Submitted } from "./events.js";
import { finish } from "./flow.js";
import { type Cost, dequeue, endLease, isOpen, revoke, setTimer, workerOf } from "./leases.js";
import { CUT_SHORT, effectOf, landingId } from "./nodes.js";
import { backOff, recover, stall } from "./outages.js";
import type { Change, GateVerdict, Lease, Origin, Usage } from "./records.js";
import type { State, Task } from "./state.js";

const EXPIRIES = 3;

/** Reports which show that a worker is there. */
const ANSWERS: Report["kind"][] = ["answer", "turn", "failed"];

export function openTask(state: State, task: Task, { answer, wakeAt, unknown }: Opened): void {
  task.wakeAt = wakeAt;
  if (wakeAt !== undefined) setTimer(state, task, wakeAt);
  if (answer === undefined) {
    if (unknown) interrupted(state, task);
    else beginTry(state, task);
    return;
  }
  task.candidate = { ...answer, origin: answer.origin ?? {} };
  if (wakeAt === undefined) judge(state, task, task.candidate);
}

export function submit(state: State, task: Task, lease: Lease, event: Submitted): void {
  const { report, usage } = event;
  endLease(state, task, lease, costOf(report, usage));
  if (ANSWERS.includes(report.kind)) recover(state, lease.lane);
  switch (report.kind) {
    case "answer": {
      const { output, verdicts, evidence, ballot, opinion } = report;
      task.candidate = { output, verdicts, evidence, ballot, opinion, origin: endAttempt(state, task, lease, event) };
      judge(state, task, task.candidate);
      break;
    }
    case "turn":
      addTurn(task, report, event);
      offer(state, task);
      break;
    case "verdict":
      gateChecked(state, task, report.verdict, event.change);
      break;
    case "failed":
    case "unfit":
      refuse(state, task, report.kind === "failed" ? "attempt" : "unfit", {
        path: task.path,
        status: "rejected",
        reason: report.reason,
        output: report.kind === "failed" ? report.output : undefined,
        ...endAttempt(state, task, lease, event),
      });
      break;
    case "blocked":
      fail(state, task, "blocked", report.reason, endAttempt(state, task, lease, event));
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

function endAttempt(state: State, task: Task, lease: Lease, event: Submitted): Origin {
  const worker = awaitsTools(task) ? workerOf(state, task) : lease.lane;
  const { usage, change, transcript } = endDialogue(task, event);
  const origin: Origin = { attempt: task.attempt };
  if (task.step.action.verb === "ask") Object.assign(origin, { worker, model: lease.model, usage });
  if (lease.expires !== undefined) Object.assign(origin, { token: lease.token, actor: lease.actor });
  if (change || transcript) Object.assign(origin, { change, transcript });
  return origin;
}

/** A refusal by the server, which uses no tokens, is not a call. */
function costOf(report: Report, usage: Usage | undefined): Cost {
  if (usage === undefined) return report.kind === "released" ? "nothing" : "unknown";
  return ANSWERS.includes(report.kind) || usage.inputTokens + usage.outputTokens > 0 ? usage : "nothing";
}

/** `merged` is what the merge gate has put on the branch. */
function gateChecked(state: State, task: Task, verdict: GateVerdict, merged: Change | undefined): void {
  let { candidate } = task;
  invariant(candidate, `${task.path} has an output for its gate to check`);
  if (merged) {
    invariant(state.branch?.head === merged.base, `${task.path} was merged with the branch's head`);
    state.branch.head = merged.commit;
    const { origin } = candidate;
    const mark = origin.landed?.mark ?? Number.parseInt((origin.change as Change).commit.slice(0, 12), 16);
    candidate = { ...candidate, origin: { ...origin, change: merged, landed: { step: landingId(task.step), mark } } };
  }
  if (verdict.result !== "unchecked") {
    addVerdict(state, task, candidate, verdict);
  } else if (task.parent?.halted) {
    finish(state, task, CUT_SHORT);
  } else {
    // The output has been paid for and the fault is not the worker's, so it waits for the gate to be mended.
    task.hold = { cause: "gate", reason: verdict.reason ?? "" };
  }
}

/** Work was stopped midway. Anything may be done again, except what may already have had its effect. */
export function interrupted(state: State, task: Task): void {
  const effect = task.candidate ? undefined : effectOf(task.step);
  if (task.dialogue && awaitsTools(task)) task.dialogue.doubtful = true;
  if (effect === undefined) offer(state, task);
  else if (task.parent?.halted)
    fail(state, task, "failed", "it was interrupted, and whether it took effect is unknown");
  else task.hold = { cause: "unknown", reason: `\`${effect}\` was interrupted, so whether it took effect is unknown` };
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
