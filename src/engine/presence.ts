/** Which of a run's drivers are still there. */
import type { State } from "../core/state.js";
import { isDead } from "../workspace/holder.js";

/** Drivers of this process that ended without being able to say so in the journal. */
export const abandoned = new Set<string>();

export function deadDrivers(state: State, except?: string): string[] {
  const dead: string[] = [];
  for (const id in state.drivers) {
    const driver = state.drivers[id];
    if (driver && id !== except && (abandoned.has(id) || isDead(driver.holder))) dead.push(id);
  }
  return dead;
}

/** One on another machine cannot be seen to die. If it was only idle, it joins again at its next turn. */
export function silentDrivers({ drivers, settings }: State, now: number): string[] {
  if (!settings.fleet) return [];
  return Object.entries(drivers).flatMap(([id, { expires }]) => (expires <= now ? id : []));
}

export function isDriven(state: State, now = Date.now()): boolean {
  return Object.keys(state.drivers).length > new Set([...deadDrivers(state), ...silentDrivers(state, now)]).size;
}
