/** What a mission must satisfy, as far as its record alone can show. Each rule gives what is wrong, in sentences. */
import { basename } from "node:path";
import type { Ledger } from "./ledger.js";
import { type Audit, CHECKER, isUrl, type MissionTask } from "./record.js";

/** The names under `requiredEvidence` that no file of the last attempt has. */
export function missingEvidence({ verificationPlan, attempts }: MissionTask): string[] {
  if (!verificationPlan.requiredEvidence) return [];
  const files = (attempts.at(-1)?.evidence ?? []).flatMap(({ path }) => (isUrl(path) ? [] : basename(path)));
  return verificationPlan.requiredEvidence.filter((name) => !files.includes(basename(name)));
}

export function unmappedCriteria(ledger: Ledger, mapping: Audit["mapping"]): string[] {
  const mapped = mapping.filter(({ taskId }) => ledger.task(taskId)?.status === "accepted");
  return ledger.head.successCriteria.flatMap((_, index) =>
    mapped.some(({ criterionIndex }) => criterionIndex === index)
      ? []
      : `success_criteria[${index}] has no accepted task mapping`,
  );
}

/** Under `budget-or-success`, a spent budget ends a mission as it stands. */
export function isOutOfBudget(ledger: Ledger, now: number): boolean {
  return ledger.head.terminationPolicy === "budget-or-success" && ledger.spent(now) !== undefined;
}

/** The audit's tasks that did not report `success`. */
export function unsuccessful(ledger: Ledger): string[] {
  const ids = new Set(ledger.head.finalAudit?.mapping.map(({ taskId }) => taskId));
  return [...ids].flatMap((id) => {
    const outcome = ledger.task(id)?.outcome ?? "not given";
    return outcome === "success" ? [] : `${id} is in the audit, and its outcome is ${outcome}, not success`;
  });
}

/** A check can be wrong, so a follow-up may have another. The user is told of each that was never passed. */
export function changedChecks(ledger: Ledger): string[] {
  return [...ledger.byStatus.rejected].flatMap(({ id, review, supersededBy, verificationPlan: { checkCommand } }) => {
    const other = supersededBy && ledger.task(supersededBy)?.verificationPlan.checkCommand;
    return review?.reviewer === CHECKER && other && other !== checkCommand
      ? `${id} failed \`${checkCommand}\`, and its follow-up ${supersededBy} was held to \`${other}\` instead`
      : [];
  });
}

/** With `final`, a mission that has yet to pass its audit is at fault too. */
export function inconsistencies(ledger: Ledger, final: boolean): string[] {
  const { successCriteria, finalAudit, status, completedAt, updatedAt } = ledger.head;
  const [completed, outOfBudget] = [status === "completed", isOutOfBudget(ledger, completedAt ?? updatedAt)];
  const found = successCriteria.length === 0 ? ["the mission has no success criteria"] : [];
  for (const task of ledger.tasks.values())
    if (task.review || task.status === "accepted") found.push(...inconsistenciesOf(task));
  if (!outOfBudget) for (const { id } of ledger.unreplaced) found.push(`${id} was rejected, and has no follow-up`);
  if (finalAudit) found.push(...unmappedCriteria(ledger, finalAudit.mapping));
  if ((completed || final) && !finalAudit?.passed) found.push("the final audit has not passed");
  if (completed && !outOfBudget) found.push(...unsuccessful(ledger));
  return found;
}

export function inconsistenciesOf(task: MissionTask): string[] {
  const { id, status, review, attempts } = task;
  const passed = review?.verdict === "pass";
  if (status !== "accepted") return passed ? [`${id} has a pass review, and is ${status}`] : [];
  return [
    ...(passed ? [] : [`${id} is accepted without a pass review`]),
    ...(attempts.at(-1)?.evidence.length ? [] : [`${id} is accepted without evidence`]),
    ...missingEvidence(task).map((name) => `${id} is accepted without the required evidence ${name}`),
  ];
}
