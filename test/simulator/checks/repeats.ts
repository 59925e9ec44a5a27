/**
 * The same work is not done twice: neither a call whose answer is recorded and was not refused, nor, unless a person
 * says so, a command that may already have had its effect. Work is the same if its path, step and inputs are.
 */
import type { Node } from "../../../src/core/state.js";
import { type Check, hasFailed } from "../moment.js";
import { broken } from "../violation.js";

export function checkRepeats(): Check {
  const answered = new Map<string, string>();
  const inDoubt = new Map<string, string>();
  const executions = new Map<Node, number>();
  // A sample or a check belongs to one execution of its step. If that is reopened unfinished, it starts them afresh.
  const workOf = (task): string => {
    let owner = task.parent;
    while (owner && owner.kind !== "task") owner = owner.parent;
    if (owner && !executions.has(owner)) executions.set(owner, executions.size);
    return `${task.step.hash} ${task.inputs?.hash ?? task.inputs?.json} ${executions.get(owner)}`;
  };
  return ({ event, subject, lease, entries, revoked }) => {
    if (event.type === "claimed" && !subject.candidate) {
      const { path } = subject;
      if (answered.get(path) === workOf(subject)) broken("answers kept", `${path} has an answer, and is done again`);
      if (inDoubt.get(path) === workOf(subject) && event.lease.lane !== ":person")
        broken("unknown outcomes", `${path} may have taken effect, and is run again unasked`);
      inDoubt.delete(path);
    }
    if (event.type === "freed") inDoubt.delete(event.path);
    if (event.report?.kind === "answer" || event.answer) answered.set(subject.path, workOf(subject));
    for (const { task, gate } of event.report?.kind === "interrupted" ? [lease, ...revoked] : revoked) {
      if (task.step.action.idempotent === false && !gate) inDoubt.set(task.path, workOf(task));
    }
    for (const { entry } of entries) {
      if (entry.status === "rejected" || hasFailed(entry)) answered.delete(entry.path);
      // It is reported as failed, with the doubt as its reason, so whoever retries it has asked.
      if (hasFailed(entry)) inDoubt.delete(entry.path);
    }
  };
}
