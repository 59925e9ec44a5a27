/** Only a refused answer uses an attempt, a task gets all its attempts and no more, and each hears of the last. */
import { books, type Check, hasFailed, inFailedPlan } from "../moment.js";
import { broken } from "../violation.js";

const EXPIRIES = 3;

export function checkAttempts(): Check {
  const bookOf = books(() => ({ used: 0, refusal: undefined, expiries: 0, deadline: undefined }));
  return (moment) => {
    const { event, state, nodes, subject, entries, revoked } = moment;
    if (event.type === "opened" && event.wakeAt) bookOf(subject).deadline = event.wakeAt;
    if (event.type === "ticked") for (const { task } of revoked) bookOf(task).expiries++;
    for (const { entry, node } of entries) {
      if (node?.kind !== "task") continue;
      if (entry.status === "rejected") noteRefusal(node, bookOf(node), entry, moment);
      else if (hasFailed(entry) && !mayFail(node, bookOf(node), moment))
        broken("attempts", `${node.path} is ${entry.status} with attempts left: ${entry.reason}`);
    }
    for (const task of nodes.values()) if (task.kind === "task" && !task.due) compare(task, bookOf(task));
    if (event.type === "claimed" && subject.step.action.verb === "ask" && !subject.candidate && !subject.errand) {
      const { worker = state.settings.worker, escalate } = subject.step;
      const due = [worker, ...escalate][subject.tier];
      if (event.lease.lane !== due) broken("attempts", `${subject.path} went to ${event.lease.lane}, not ${due}`);
    }
  };
}

function allowance({ step: { action, attempts, escalate }, errand }): number {
  return action.verb === "value" || errand?.role === "sample" ? 1 : attempts * (1 + escalate.length);
}

function noteRefusal(task, book, entry, { event, subject, entries }): void {
  const kind = task === subject ? event.report?.kind : undefined;
  const judged =
    event.answer || ["answer", "failed", "unfit"].includes(kind) || event.report?.verdict?.result === "fail";
  const byErrand = entries.some(({ node }) => node?.parent === task);
  if (!byErrand && !(task === subject && judged))
    broken("attempts", `${task.path} was refused on ${kind ?? event.type}`);
  const { attempts } = task.step;
  // A brief that does not fit a worker, or a poll that it cannot decide, uses all of that worker's attempts.
  const final = kind === "unfit" || entry.votes !== undefined;
  // An answer kept from earlier was no attempt.
  if (entry.from === undefined) book.used += final ? attempts - (book.used % attempts) : 1;
  if (!final) book.refusal = isQuiet(task, entry) ? undefined : entry.reason;
}

/** A cross-check may itself be wrong, so the worker hears of it only if the gate has a message. */
function isQuiet({ step }, { verdicts = [] }): boolean {
  const gate = step.gates[verdicts.length - (step.schema ? 2 : 1)];
  return gate?.kind === "crosscheck" && gate.message === undefined;
}

function mayFail(task, book, { event, at, subject, lease, revoked, entries }): boolean {
  if (entries.some(({ node, entry }) => node?.parent === task && node.kind !== "task" && hasFailed(entry))) return true;
  if (book.used === allowance(task) || book.expiries === EXPIRIES || book.deadline <= at) return true;
  if (task === subject && (["faulted", "routed"].includes(event.type) || event.report?.kind === "blocked")) return true;
  const stopped = [...revoked, ...(event.report?.kind === "interrupted" ? [lease] : [])];
  const inDoubt = task.hold?.cause === "unknown" || stopped.some((ended) => ended.task === task);
  return inDoubt && task.step.action.idempotent === false && inFailedPlan(task);
}

function compare(task, { used, expiries, refusal: last }): void {
  const { path, step, tier, attempt, refusal } = task;
  if (used >= allowance(task) || expiries >= EXPIRIES) broken("attempts", `${path} goes on past its last attempt`);
  if (tier * step.attempts + attempt !== used + 1 || attempt > step.attempts)
    broken("attempts", `${path} is at attempt ${attempt} of worker ${tier + 1}, after ${used} refusals`);
  if (refusal !== last) broken("refusals", `${path} would be told "${refusal}", and was last refused with "${last}"`);
}
