/** Setting, listing, cancelling and retrying reminders. A `session` sees only its own, and none sees all. */
import { randomBytes } from "node:crypto";
import { BelayError } from "../../base/errors.js";
import { isoTime } from "../../base/words.js";
import type { Task } from "../../core/state.js";
import type { Site } from "../../engine/site.js";
import { act } from "../../engine/steer/act.js";
import { stageAmendment } from "../../engine/steer/steer.js";
import { addNote } from "../../engine/store/notes.js";
import type { Run } from "../../engine/store/run.js";
import { type Noted, type Reminders, stepOf, withReminders } from "./run.js";
import { hasEnded, taskOf } from "./subjects.js";

const MOST_PENDING = 1_000;

export interface Reminder extends Noted {
  /** `due` waits for its session to take it, and `parked` for a retry. */
  state: "pending" | "due" | "delivering" | "parked";
  /** How often delivery was begun. */
  attempts: number;
  /** Why it is parked. */
  reason?: string;
}

export async function schedule(site: Site, wish: Omit<Noted, "id">): Promise<Noted> {
  const noted = { id: `sched-${randomBytes(5).toString("hex")}`, ...wish, task: await taskOf(site, wish) };
  if (await hasEnded(site, noted))
    throw new BelayError(
      "REFUSED",
      `${wish.subject} has already settled, so no reminder was set. Look at its outcome now.`,
    );
  return withReminders(site, async (reminders) => {
    await reminders.begin();
    await act(reminders.run, async () => {
      if ((await reminders.pending()).length >= MOST_PENDING)
        throw new BelayError(
          "REFUSED",
          `This folder has ${MOST_PENDING} reminders, so this one was not set. Cancel some first.`,
        );
      await stage(reminders.run, "add", noted);
    });
    return noted;
  });
}

export function list(site: Site, session?: string): Promise<Reminder[]> {
  return withReminders(site, async (reminders) => {
    await dropSettled(reminders, await seenBy(reminders, session));
    return seenBy(reminders, session);
  });
}

/** Returns those that it has removed. */
export function cancel(site: Site, session: string | undefined, which: (noted: Noted) => boolean): Promise<Noted[]> {
  return withReminders(site, async (reminders) =>
    drop(reminders.run, (await seenBy(reminders, session)).filter(which)),
  );
}

/** Makes it due now, whatever became of an earlier delivery. */
export function retry(site: Site, session: string | undefined, id: string): Promise<void> {
  return withReminders(site, async (reminders) => {
    const find = async (): Promise<Noted> => {
      const found = (await seenBy(reminders, session)).find((reminder) => reminder.id === id);
      if (found) return found;
      throw new BelayError("BAD_INPUT", `There is no reminder ${id}. List them for their ids, or set a new one.`);
    };
    await find();
    await act(reminders.run, async () => {
      const { note, subject, task, session } = await find();
      await stage(reminders.run, "replace", { id, note, subject, task, session, dueMs: reminders.run.now });
    });
  });
}

export async function seenBy(reminders: Reminders, session: string | undefined): Promise<Reminder[]> {
  return (await reminders.pending())
    .filter((noted) => session === undefined || noted.session === session)
    .map((noted) => ({ ...noted, ...progressOf(reminders.run, noted) }));
}

export async function dropSettled({ run, site }: Reminders, candidates: Noted[]): Promise<void> {
  const settled: Noted[] = [];
  for (const noted of candidates) if (await hasEnded(site, noted)) settled.push(noted);
  await drop(run, settled);
}

export async function drop(run: Run, unwanted: Noted[]): Promise<Noted[]> {
  if (unwanted.length === 0) return [];
  return act(run, async () => {
    const present = unwanted.filter(({ id }) => run.state.root.slots.has(stepOf(id)));
    if (present.length > 0)
      await stageAmendment(run, { base: run.state.revision, drop: present.map(({ id }) => stepOf(id)) });
    return present;
  });
}

/** The host step of library/plans/remind.yaml, once its wait is over. */
export function deliveryOf({ state }: Run, id: string): Task | undefined {
  const scope = state.root.slots.get(stepOf(id))?.node;
  return scope?.kind === "scope" ? (scope.slots.get("deliver")?.node as Task | undefined) : undefined;
}

async function stage(run: Run, verb: "add" | "replace", noted: Noted): Promise<void> {
  if (run.state.status === "cancelled") run.emit({ type: "resumed" });
  const step = { use: "belay:remind", with: { at: `"${isoTime(noted.dueMs)}"` }, tolerate: true };
  await stageAmendment(run, { base: run.state.revision, [verb]: { [stepOf(noted.id)]: step } });
  addNote(run, noted);
}

/** It goes by the clock, so that looking writes nothing. */
function progressOf(run: Run, { id, dueMs }: Noted): Pick<Reminder, "state" | "attempts" | "reason"> {
  const { round = 1, outcome } = run.state.root.slots.get(stepOf(id)) ?? {};
  const { lease, expiries = 0 } = deliveryOf(run, id) ?? {};
  const now = run.site.clock();
  if (outcome) return { state: "parked", attempts: round, reason: outcome.reason };
  if (lease?.expires !== undefined && lease.expires > now) return { state: "delivering", attempts: round };
  if (lease || expiries > 0)
    return {
      state: "parked",
      attempts: round,
      reason: "its delivery was cut short, so it may or may not have arrived",
    };
  return { state: dueMs <= now ? "due" : "pending", attempts: round - 1 };
}
