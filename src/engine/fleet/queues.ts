/** A worker on Postgres fetches tickets: at once when one is announced, and otherwise at each look. */
import { randomUUID } from "node:crypto";
import type { Database } from "../../journal/postgres/database.js";
import { SIGN_MS, signIn, signOut } from "../../journal/postgres/roster.js";
import { ticketsOf } from "../../journal/postgres/tickets.js";
import { FLEET_LEASE_MS, needIn, UPKEEP_LANE } from "./needs.js";
import type { Station } from "./station.js";
import type { Lookout } from "./work.js";

/** After an outage, those who hold leases get this long to show that they are still there. */
const GRACE_MS = 3_000;
/** Of one queue, at one look. */
const UPKEEP_TICKETS = 50;

export async function watchQueues(station: Station, database: Database, drain: AbortSignal): Promise<Lookout> {
  const tickets = await ticketsOf(database);
  const id = randomUUID();
  let signed = { at: Number.NEGATIVE_INFINITY, queues: 0 };

  const take = async (queue: string, most: number): Promise<void> => {
    for (let taken = 0; taken < most && !station.draining; taken++) {
      const run = await tickets.fetch(queue);
      if (run === undefined) return;
      void station.attend(run, queue);
    }
  };
  const allowance = (queue: string): number => {
    if (needIn(queue).lane === UPKEEP_LANE)
      return performance.now() - database.recoveredAt < GRACE_MS ? 0 : UPKEEP_TICKETS;
    // With no room it still lets one more run in, which gets the next place that comes free.
    return station.crowded ? 0 : Math.max(1, station.room);
  };

  database.notify = (message) => station.tell(message);
  database.patienceMs = Number.POSITIVE_INFINITY;
  // By then its leases have gone, and it has nothing left to wait for.
  drain.addEventListener("abort", () => {
    database.patienceMs = FLEET_LEASE_MS;
  });
  const stopListening = database.listen(async (queue) => {
    const wanted = needIn(queue).lane !== "" && (await station.serves(queue));
    if (wanted && station.room > 0) await take(queue, 1);
  });

  return {
    async look() {
      for (const { queue, due } of await tickets.survey())
        if ((await station.serves(queue)) && due) await take(queue, allowance(queue));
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
