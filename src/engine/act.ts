/** The frame around every command that writes. */
import { nextTimer } from "../core/timers.js";
import { writeArtifacts } from "./artifacts.js";
import { evaluateDue } from "./evaluate.js";
import { deadDrivers, silentDrivers } from "./presence.js";
import type { Run } from "./run.js";

/** Frees the leases of processes that have died. */
export function reap(run: Run, except?: string): void {
  for (const driver of deadDrivers(run.state, except)) run.emit({ type: "left", driver });
  // Leases are left to run out, which is counted against a step that kills each worker in turn.
  for (const driver of silentDrivers(run.state, run.now))
    if (driver !== except && run.state.drivers[driver]?.leases === 0) run.emit({ type: "left", driver });
}

export function fireOverdue(run: Run): void {
  if (run.state.status === "running" && nextTimer(run.state) <= run.now) run.emit({ type: "ticked" });
}

/** Brings the run up to the present, commits `decide`, and takes every pure step that follows from it. */
export async function act<T>(run: Run, decide: () => T | Promise<T>): Promise<T> {
  const result = await run.transact(async () => {
    reap(run);
    fireOverdue(run);
    await evaluateDue(run);
    const decided = await decide();
    await evaluateDue(run);
    return decided;
  });
  while (run.state.status === "running" && run.state.index.due.size > 0) await run.transact(() => evaluateDue(run));
  await writeArtifacts(run);
  return result;
}
