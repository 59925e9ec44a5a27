/** Handing over the reminders that are due. Each is leased first, so that two processes never both deliver it. */
import { messageOf } from "../../base/errors.js";
import { formatDuration } from "../../base/words.js";
import { HOST_LANE, isOpen } from "../../core/leases.js";
import type { Lease } from "../../core/records.js";
import { report } from "../../engine/drive/reports.js";
import type { Site } from "../../engine/site.js";
import { act } from "../../engine/steer/act.js";
import { lease } from "../../engine/steer/protocol.js";
import { deliveryOf, drop, dropSettled, type Reminder, seenBy } from "./reminders.js";
import { type Noted, withReminders } from "./run.js";

const DELIVERY_MS = 60_000;
const LATE_MS = 5_000;

/** Gives `send` each due reminder whose session `isMine`. One that it throws on is parked. */
export async function deliverDue(
  site: Site,
  isMine: (session: string | undefined) => boolean,
  send: (text: string, reminder: Noted) => unknown,
): Promise<void> {
  for (let taken = await take(site, isMine); taken; taken = await take(site, isMine)) {
    const { reminder, held } = taken;
    let reason: string | undefined;
    try {
      await send(textOf(reminder, site.clock()), reminder);
    } catch (error) {
      reason = messageOf(error);
    }
    await withReminders(site, async ({ run }) => {
      if (reason === undefined) await drop(run, [reminder]);
      else await act(run, () => report(run, held, { kind: "failed", reason }));
    });
  }
}

function take(
  site: Site,
  isMine: (session: string | undefined) => boolean,
): Promise<{ reminder: Noted; held: Lease } | undefined> {
  return withReminders(site, async (reminders) => {
    const { run } = reminders;
    const due = async (): Promise<Reminder[]> =>
      (await seenBy(reminders, undefined)).filter(({ state, session }) => state === "due" && isMine(session));
    await dropSettled(reminders, await due());
    if (!run.exists || run.state.status !== "running" || (await due()).length === 0) return undefined;
    return act(run, async () => {
      for (const reminder of await due()) {
        const task = deliveryOf(run, reminder.id);
        if (task && isOpen(task))
          return { reminder, held: lease(run, task, HOST_LANE, reminder.session ?? HOST_LANE, run.now + DELIVERY_MS) };
      }
      return undefined;
    });
  });
}

function textOf({ id, note, subject, dueMs }: Noted, now: number): string {
  const missed = now - dueMs > LATE_MS ? ` (missed: it was due ${formatDuration(now - dueMs)} ago)` : "";
  return `Reminder ${id}${subject ? ` about ${subject}` : ""}${missed}: ${note}`;
}
