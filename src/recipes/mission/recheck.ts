/** A check that passed when its task was submitted says nothing of the work done since, so the audit runs it again. */
import { COMMAND_LANE } from "../../core/leases.js";
import type { Task } from "../../core/state.js";
import { commandGate } from "../../formats/goal/assemble.js";
import type { Audit } from "../../formats/mission/record.js";
import type { Mission } from "./mission.js";

/** An unattended task's check ran on the run's branch, which nothing else changes. */
export function checksOf({ ledger }: Mission, mapping: Audit["mapping"]): string[] {
  const tasks = mapping.flatMap(({ taskId }) => ledger.task(taskId) ?? []);
  return [...new Set(tasks.flatMap((task) => (!task.unattended && task.verificationPlan.checkCommand) || []))];
}

/** Inside a transaction, as is the next. Gives the step that runs these checks on the mission as it now is. */
export async function requestRecheck(mission: Mission, commands: string[]): Promise<string> {
  const { recheck } = mission.ledger;
  if (recheck && !recheck.outdated && JSON.stringify(recheck.commands) === JSON.stringify(commands))
    return recheck.step;
  await dropRecheck(mission);
  const step = `audit_${mission.run.state.revision}`;
  await mission.amend({ add: { [step]: { value: true, gates: commands.map(commandGate), tolerate: true } } });
  await mission.note({ event: "audit-checks-requested", step, commands });
  return step;
}

/** Stops checks that nobody waits for any more. */
export async function dropRecheck(mission: Mission): Promise<void> {
  const step = mission.ledger.recheck?.step;
  if (step && mission.run.state.root.slots.get(step)?.node) await mission.amend({ drop: [step] });
}

/** Nothing while they are running. */
export function recheckGaps({ run: { state } }: Mission, step: string): string[] | undefined {
  const { node, outcome } = state.root.slots.get(step) ?? {};
  if (outcome?.status === "accepted") return [];
  if (outcome) return [`a checkCommand of these tasks no longer passes. Add a task that mends this: ${outcome.reason}`];
  const obstacle = (node as Task | undefined)?.hold ?? state.stalls[COMMAND_LANE];
  return obstacle && [`a checkCommand of these tasks could not run: ${obstacle.reason}`];
}
