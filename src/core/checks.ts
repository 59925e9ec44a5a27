/** Gates that ask a model. Their calls go one at a time, and the first to disagree refuses the output. */
import type { AskingGate, Check } from "../plan/plan.js";
import { addVerdict, nextGate } from "./attempts.js";
import { giveUp, isHalted, sendErrand } from "./errands.js";
import type { Candidate, Errand, Outcome, State, Task } from "./state.js";

export function askCheck(state: State, task: Task, candidate: Candidate, gate: AskingGate): void {
  if (isHalted(task)) {
    giveUp(state, task);
    return;
  }
  const position = nextGate(task.step, candidate);
  const { origin, agreed } = candidate;
  const turn = (agreed ? undefined : origin.turns?.[position]) ?? task.asked?.[position] ?? task.errand?.turn ?? 0;
  task.asked = { ...task.asked, [position]: turn + 1 };
  const checkedAt = task.errand ? task.path : `${task.path}@${origin.from === undefined ? task.tries : 0}`;
  task.candidate = { ...candidate, origin: { ...origin, checkedAt, turns: { [position]: turn, ...origin.turns } } };
  const { step } = gate.checks[turn % gate.checks.length] as Check;
  const path = `${checkedAt}.${step.id}${agreed ? `#${agreed + 1}` : ""}`;
  sendErrand(state, task, path, step, { role: "check", turn });
}

/** The host whose output a task checks, and who therefore may not claim it. */
export function makerOf({ errand, parent }: Task): string | undefined {
  return errand?.role === "check" ? (parent as Task).candidate?.origin.actor : undefined;
}

/** The gate that a call is for, and the form of its question. */
export function checkOf(task: Task, call: Task): { gate: AskingGate; check: Check } {
  const gate = task.step.gates[nextGate(task.step, task.candidate as Candidate)] as AskingGate;
  return { gate, check: gate.checks[(call.errand as Errand).turn % gate.checks.length] as Check };
}

export function checkSettled(state: State, task: Task, call: Task, outcome: Outcome): void {
  const candidate = task.candidate as Candidate;
  const { gate } = checkOf(task, call);
  const opinion = outcome.status === "accepted" ? call.candidate?.opinion : undefined;
  // Every further try is one more chance for a wrong output to slip through, so later ones may need more agreement.
  const needed = gate.counts[Math.min(task.tries, gate.counts.length) - 1] as number;
  const agreed = (candidate.agreed ?? 0) + 1;
  if (opinion?.result === "pass" && agreed < needed) askCheck(state, task, { ...candidate, agreed }, gate);
  else
    addVerdict(
      state,
      task,
      candidate,
      opinion ?? { gate: gate.kind, result: "unchecked", reason: `could not check: ${outcome.reason}` },
    );
}
