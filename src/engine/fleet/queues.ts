/** A worker on Postgres fetches tickets: at once when one is announced, and otherwise at each look. */
import { randomUUID } from "node:crypto";
import { setTimeout as sleep } from "node:timers/promises";
import type { Database } from "../../journal/postgres/database.js";
import { SIGN_MS, signIn, signOut } from "../../journal/postgres/roster.js";
import { ticketsOf, type Waiting } from "../../journal/postgres/tickets.js";
import { FLEET_LEASE_MS, needIn, UPKEEP_LANE } from "./needs.js";
import type { Station } from "./station.js";
import type { Lookout } from "./work.js";

/** Of one queue, at one look. */
const UPKEEP_TICKETS = 50;
const LONGEST_REST_MS = 1_000;

export async function watchQueues(station: Station, database: Database, drain: AbortSignal): Promise<Lookout> {
  const tickets = await ticketsOf(database);
  const id = randomUUID();
  let signed = { at: Number.NEGATIVE_INFINITY, queues: 0 };

  const take = async (queue: string, most: number): Promise<number> => {
    const declined: string[] = [];
    let taken = 0;
    while (taken < most && !station.draining) {
      const run = await tickets.fetch(queue);
      if (run === undefined) break;
      // A driver that is new to a run knows of no outage, and would end the leases that ran out during it.
      if (!database.recovering && station.attend(run, queue)) taken++;
      else declined.push(run);
    }
    for (const run of declined) await tickets.putBack(run, queue);
    return taken;
  };
  const allowance = ({ queue, unknown }: Waiting): number => {
    if (needIn(queue).lane === UPKEEP_LANE) return UPKEEP_TICKETS;
    // With no room it still lets one more run in, which gets the next place that comes free.
    return station.crowded ? 0 : Math.max(Number(unknown), station.room);
  };

  /** The queues that it is answering, and whether each has been announced again since. */
  const called = new Map<string, boolean>();
  /** Every idle worker hears of a ticket and one gets it, so those that keep losing ask less and less often. */
  const answer = async (queue: string): Promise<void> => {
    const answering = called.has(queue);
    called.set(queue, true);
    if (answering) return;
    try {
      for (let restMs = 0; called.get(queue) && (await station.serves(queue)) && station.room > 0; ) {
        called.set(queue, false);
        restMs = (await take(queue, 1)) > 0 ? 0 : Math.min(2 * restMs + 5, LONGEST_REST_MS);
        if (restMs > 0) await sleep(restMs, undefined, { signal: drain });
      }
    } catch {
      // The next look finds the ticket, or the fault.
    }
    called.delete(queue);
  };

  database.notify = (message) => station.tell(message);
  database.patienceMs = Number.POSITIVE_INFINITY;
  // By then its leases have gone, and it has nothing left to wait for.
  drain.addEventListener("abort", () => {
    database.patienceMs = FLEET_LEASE_MS;
  });
  const stopListening = database.listen((payload) => needIn(payload).lane !== "" && void answer(payload));

  return {
    async look() {
      for (const waiting of await tickets.survey(station.runs)) {
        // Finding out can take minutes if a git remote hangs, which must not hold up the other queues.
        if (!station.isKnownToServe(waiting.queue)) void answer(waiting.queue);
        else if (waiting.due) await take(waiting.queue, allowance(waiting));
      }
      if (performance.now() - signed.at < SIGN_MS && signed.queues === station.queues.size) return;
      signed = { at: performance.now(), queues: station.queues.size };
      await signIn(database, id, [...station.queues]);
    },
    async close() {
      stopListening();
      await signOut(database, id);
    },
  };
}
