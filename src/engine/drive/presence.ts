/** Which of a run's drivers are still there. */
import { hostname } from "node:os";
import type { Driver, State } from "../../core/state.js";
import { homesOf } from "../../journal/folder.js";
import { isDead, isNeighbour } from "../../workspace/holder.js";
import type { Run } from "../store/run.js";

/** Drivers of this process that ended without being able to say so in the journal. */
export const abandoned = new Set<string>();

export function deadDrivers(state: State, except?: string): string[] {
  const dead: string[] = [];
  const isSeenDead = ({ holder }: Driver): boolean => (!state.settings.fleet || isNeighbour(holder)) && isDead(holder);
  for (const id in state.drivers) {
    const driver = state.drivers[id];
    if (driver && id !== except && (abandoned.has(id) || isSeenDead(driver))) dead.push(id);
  }
  return dead;
}

/** One on another machine cannot be seen to die. If it was only idle, it joins again at its next turn. */
export function silentDrivers({ drivers, settings }: State, now: number): string[] {
  if (!settings.fleet) return [];
  return Object.entries(drivers).flatMap(([id, { expires, holder }]) =>
    expires <= now && !isNeighbour(holder) ? id : [],
  );
}

function presentDrivers({ state, site }: Run): Driver[] {
  const gone = [...deadDrivers(state), ...silentDrivers(state, site.clock())];
  return Object.entries(state.drivers).flatMap(([id, driver]) => (gone.includes(id) ? [] : driver));
}

/** Whether a process is seeing the run through. A fleet's workers are not, since each takes only some kinds of step. */
export function isDriven(run: Run): boolean {
  return presentDrivers(run).some(({ worker }) => !worker);
}

export function isWorkedOn(run: Run): boolean {
  return presentDrivers(run).length > 0;
}

/** Makes a fault of this machine's setup fit to be recorded. In a fleet, it would have to be looked for on all of them. */
export function setupReason(run: Run, text: string): string {
  return run.reason(run.state.settings.fleet ? `On ${hostname()}: ${text}` : text);
}

/** Whether the run began in another folder. */
export function isAway({ state, site }: Run): boolean {
  const { fleet } = state.settings;
  return fleet !== undefined && !homesOf(site.dir).includes(fleet.home);
}
