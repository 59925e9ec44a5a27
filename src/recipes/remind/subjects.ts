import type { Site } from "../../engine/site.js";
import { openRun } from "../../engine/store/run.js";
import type { Noted } from "./run.js";

/** Every mission has a `t-01`, so which one is meant is settled when the reminder is set. */
export async function taskOf(site: Site, { subject, session }: Omit<Noted, "id">): Promise<string | undefined> {
  if (subject === undefined || (await site.journal.find(subject)) !== undefined) return undefined;
  return (await (await import("../mission/view.js")).findTask(site, subject, session))?.name;
}

/** Whether a reminder's subject is a run, a mission or a task that is over. A host reports on subjects of its own. */
export async function hasEnded(site: Site, { subject, task }: Noted): Promise<boolean> {
  if (task) return (await (await import("../mission/view.js")).findTask(site, task))?.settled === true;
  const run = subject && (await site.journal.find(subject));
  return !!run && (await openRun(site, run)).state.status !== "running";
}
