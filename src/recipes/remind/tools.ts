import { z } from "zod";
import { BelayError } from "../../base/errors.js";
import { formatDuration, isoTime } from "../../base/words.js";
import { parseDateTime, parseDuration, parseWait } from "../../plan/time.js";
import { defineTool, type Tool } from "../tool.js";
import { cancel, list, type Reminder, retry, schedule } from "./reminders.js";

const SOONEST_MS = 500;
const NOTE_CHARACTERS = 10_000;

const id = z.strictObject({ id: z.string() });

export const scheduleReminder = defineTool({
  name: "schedule_reminder",
  description: "Sets a one-time reminder for this session, which survives restarts. Use it instead of polling.",
  input: z.strictObject({
    note: z.string().trim().min(1).max(NOTE_CHARACTERS).describe("What to do then; it must make sense alone"),
    delay_seconds: z.number().min(0).optional(),
    at: z.string().optional().describe("An ISO 8601 time, or local HH:MM[:SS]"),
    subject: z
      .string()
      .trim()
      .max(200)
      .optional()
      .describe("The id of a run, mission, task, subagent or job. If that settles first, the reminder is cancelled"),
  }),
  async run({ site, session }, { note, delay_seconds, at, subject }) {
    const now = site.clock();
    const dueMs = dueOf(delay_seconds, at, now);
    const { id } = await schedule(site, { note, dueMs, subject: subject || undefined, session });
    return `Reminder ${id} is set for ${isoTime(dueMs)}, in ${formatDuration(dueMs - now)}.`;
  },
});

function dueOf(delaySeconds: number | undefined, at: string | undefined, now: number): number {
  const refuse = (why: string): never => {
    throw new BelayError("BAD_INPUT", `No reminder was set. ${why}`);
  };
  const dueMs =
    delaySeconds !== undefined
      ? now + (parseDuration(delaySeconds) ?? refuse("The delay is over a thousand years. Give it in seconds."))
      : at === undefined
        ? refuse("Say when: give a delay, or a time in `at`.")
        : (timeOf(at.trim(), now) ?? refuse(`"${at}" is not a time. Write it like 14:30 or 2031-05-04T14:30:00Z.`));
  if (dueMs - now >= SOONEST_MS) return dueMs;
  return refuse(`That is now or in the past: it is ${isoTime(now)}. Give a later time, or do the thing now.`);
}

function timeOf(at: string, now: number): number | undefined {
  const [, clock, seconds = 0] = /^(\d\d?:\d\d)(?::([0-5]\d))?$/.exec(at) ?? [];
  if (clock === undefined) return parseDateTime(at, "local");
  const minute = parseWait(clock, now - Number(seconds) * 1_000);
  return minute && minute + Number(seconds) * 1_000;
}

export const listReminders = defineTool({
  name: "list_reminders",
  description: "Lists this session's reminders, the soonest first.",
  input: z.strictObject({}),
  async run({ site, session }) {
    return (await list(site, session)).map(describe).join("\n") || "No reminders.";
  },
});

function describe({ id, state, dueMs, attempts, subject, note, reason }: Reminder): string {
  const head = `${id} [${state}] due=${isoTime(dueMs)} attempts=${attempts}${subject ? ` subject=${subject}` : ""}`;
  return `${head}\n  ${note.replace(/\s+/g, " ")}${reason ? `\n  Parked: ${reason}. Retry it or cancel it.` : ""}`;
}

export const cancelReminder = defineTool({
  name: "cancel_reminder",
  description: "Removes one of this session's reminders.",
  input: id,
  async run({ site, session }, { id }) {
    const removed = await cancel(site, session, (reminder) => reminder.id === id);
    return removed.length > 0
      ? `Reminder ${id} is cancelled.`
      : `There is no reminder ${id}. It may have been delivered already.`;
  },
});

export const retryReminder = defineTool({
  name: "retry_reminder",
  description: "Makes one of this session's reminders due now. A parked one may then arrive twice.",
  input: id,
  async run({ site, session }, { id }) {
    await retry(site, session, id);
    return `Reminder ${id} is due now.`;
  },
});

export const REMIND_TOOLS: Tool[] = [scheduleReminder, listReminders, cancelReminder, retryReminder];
