import { openRun } from "../../engine/run.js";
import type { Site } from "../../engine/site.js";
import type { Noted } from "./run.js";

/** Whether a reminder's subject is a run, a mission or a task that is over. A host reports on subjects of its own. */
export async function hasEnded(site: Site, { subject, session }: Pick<Noted, "subject" | "session">): Promise<boolean> {
  if (subject === undefined) return false;
  const run = await site.journal.find(subject);
  if (run !== undefined) return (await openRun(site, run)).state.status !== "running";
  return (await (await import("../mission/view.js")).hasSettled(site, subject, session)) === true;
}
