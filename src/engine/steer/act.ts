/** The frame around every command that writes. */
import { leaseMsOf } from "../../core/leases.js";
import type { Driver } from "../../core/state.js";
import { BEAT_MS, nextTimer } from "../../core/timers.js";
import { deadDrivers, silentDrivers } from "../drive/presence.js";
import { evaluateDue, isDue } from "../evaluate/evaluate.js";
import type { Rehearsal } from "../evaluate/rehearsal.js";
import { writeArtifacts } from "../store/artifacts.js";
import type { Run } from "../store/run.js";

/** Frees the leases of processes that have died. */
export function reap(run: Run, except?: string): void {
  for (const driver of deadDrivers(run.state, except)) run.emit({ type: "left", driver });
  // Leases are left to run out, which is counted against a step that kills each worker in turn.
  for (const driver of silentDrivers(run.state, run.now))
    if (driver !== except && run.state.drivers[driver]?.leases === 0) run.emit({ type: "left", driver });
}

/** Joins the run, or renews the driver's leases if that is due. */
export function showAlive(run: Run, driver: string, holder: Driver["holder"], worker?: Driver["worker"]): void {
  const [me, leaseMs] = [run.state.drivers[driver], leaseMsOf(run.state)];
  if (me === undefined) run.emit({ type: "joined", driver, holder, worker });
  else if (me.leases > 0 && me.expires - run.now <= leaseMs - Math.min(BEAT_MS, leaseMs / 4))
    run.emit({ type: "beat", driver });
}

/** Fires overdue timers, and evaluates what is due. */
export function bringUpToDate(run: Run, rehearsal?: Rehearsal): Promise<void> {
  if (run.state.status === "running" && nextTimer(run.state) <= run.now) run.emit({ type: "ticked" });
  return evaluateDue(run, rehearsal);
}

/** Brings the run up to the present, commits `decide`, and takes every pure step that follows from it. */
export async function act<T>(run: Run, decide: () => T | Promise<T>): Promise<T> {
  const result = await run.transact(async () => {
    reap(run);
    await bringUpToDate(run);
    const decided = await decide();
    await evaluateDue(run);
    return decided;
  });
  while (isDue(run)) await run.transact(() => evaluateDue(run));
  await writeArtifacts(run);
  return result;
}
