/** What is worth telling of a skill's run: its own calls, and not the steps that carry them out. */
import type { RunEvent } from "../../../engine/look/events.js";

/** Where a call lies that a model or code has planned. */
const PLANNED = /^attempt\.(?:turns\[\d+\]\.)?work(?:#\d+)?\./;
const PLUMBING = /^(?:attempt|files|itinerary|unmet)(?:#\d+)?$|\./;

export function retell(event: RunEvent): RunEvent[] {
  if (event.type !== "step") return [event];
  if (event.status === "rejected") return event.worker === undefined ? [] : [event];
  const step = event.step.replace(PLANNED, "");
  if (PLUMBING.test(step)) return [];
  return [{ ...event, step, reason: event.status === "accepted" ? undefined : event.reason }];
}
