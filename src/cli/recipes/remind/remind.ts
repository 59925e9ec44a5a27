/** `belay remind`. */
import { setTimeout as sleep } from "node:timers/promises";
import { BelayError } from "../../../base/errors.js";
import type { Site } from "../../../engine/site.js";
import { parseDuration } from "../../../plan/time.js";
import { deliverDue } from "../../../recipes/remind/deliver.js";
import { list as pending } from "../../../recipes/remind/reminders.js";
import { cancelReminder, listReminders, retryReminder, scheduleReminder } from "../../../recipes/remind/tools.js";
import { EXIT, type JsonFlag, print, printJson, say } from "../../output.js";
import { printCall } from "../call.js";

const POLL_MS = 500;

interface Flags extends JsonFlag {
  session?: string;
}

interface ScheduleFlags extends Flags {
  in?: string;
  delaySeconds?: number;
  at?: string;
  subject?: string;
}

export function schedule(site: Site, flags: ScheduleFlags, words: string[]): Promise<number> {
  const { session, at, subject } = flags;
  const ms = flags.in === undefined ? undefined : parseDuration(flags.in);
  if (flags.in !== undefined && ms === undefined)
    throw new BelayError("BAD_INPUT", `"${flags.in}" is not a duration. Write it like 90s, 20m or 1h30m.`);
  const delay_seconds = ms === undefined ? flags.delaySeconds : ms / 1_000;
  return printCall(scheduleReminder, { site, session }, { note: words.join(" "), delay_seconds, at, subject }, flags);
}

export async function list(site: Site, flags: Flags): Promise<number> {
  if (!flags.json) return printCall(listReminders, { site, session: flags.session }, {}, flags);
  printJson({ reminders: await pending(site, flags.session) });
  return EXIT.done;
}

export function cancel(site: Site, flags: Flags, id: string): Promise<number> {
  return printCall(cancelReminder, { site, session: flags.session }, { id }, flags);
}

export function retry(site: Site, flags: Flags, id: string): Promise<number> {
  return printCall(retryReminder, { site, session: flags.session }, { id }, flags);
}

/** Without `--session` it takes only those that no session set. */
export async function due(site: Site, { session, wait, json }: Flags & { wait?: boolean }): Promise<number> {
  const texts: string[] = [];
  const isMine = (owner: string | undefined): boolean => owner === session;
  const isComing = async (): Promise<boolean> =>
    (await pending(site, session)).some((reminder) => isMine(reminder.session) && reminder.state !== "parked");
  for (;;) {
    await deliverDue(site, isMine, (text) => {
      texts.push(text);
      if (!json) print(text);
    });
    if (texts.length > 0 || !wait || !(await isComing())) break;
    await sleep(POLL_MS);
  }
  if (json) printJson({ delivered: texts });
  else if (texts.length === 0) say(wait ? "There is no reminder to wait for." : "No reminder is due.");
  return EXIT.done;
}
