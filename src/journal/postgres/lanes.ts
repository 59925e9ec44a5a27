/** What each run has in flight at each model, so that a model's limits hold for all runs together. */
import { LOCKS } from "./schema.js";
import type { Transaction } from "./transaction.js";

/** A run that has not asked for a lane in this long no longer has a share of it kept. */
const ASKING = "interval '5 seconds'";

export interface Use {
  /** Calls in flight. */
  active: number;
  /** By when their leases will have run out. Nobody may be left to say so in their run, and others must not wait for that. */
  lapses: number | null;
  /** The end of a wait after an outage or a rate limit. */
  until: number | null;
}

export interface Others extends Omit<Use, "lapses"> {
  /** How many of them have steps ready for the lane. */
  asking: number;
}

/** What the other runs have of these lanes at a time. None of them can claim there until the transaction has ended. */
export async function askFor(
  transaction: Transaction,
  run: string,
  lanes: string[],
  at: number,
): Promise<Map<string, Others>> {
  // Always in one order, so that two runs cannot wait for each other.
  transaction.send(`SELECT pg_advisory_xact_lock(${LOCKS.lane}, hashtext(lane)) FROM unnest($1::text[]) lane`, [
    lanes.toSorted(),
  ]);
  const rows = await transaction.query<Others & { lane: string }>(
    `WITH mine AS (
      INSERT INTO belay.lanes (lane, run, asked) SELECT unnest($2::text[]), $1, clock_timestamp()
      ON CONFLICT (lane, run) DO UPDATE SET asked = excluded.asked
    )
    SELECT lane, coalesce(sum(active) FILTER (WHERE lapses > $3), 0)::int AS active, max(until) AS until,
      count(*) FILTER (WHERE asked > clock_timestamp() - ${ASKING})::int AS asking
    FROM belay.lanes WHERE lane = ANY($2) AND run <> $1 GROUP BY lane`,
    [run, lanes, at],
  );
  return new Map(rows.map((row) => [row.lane, row]));
}

export function noteUse(transaction: Transaction, run: string, lane: string, { active, lapses, until }: Use): void {
  transaction.send(
    `INSERT INTO belay.lanes (lane, run, active, lapses, until) VALUES ($1, $2, $3, $4, $5)
    ON CONFLICT (lane, run) DO UPDATE SET (active, lapses, until) = ($3, $4, $5)`,
    [lane, run, active, lapses, until],
  );
}

export function leaveLanes(transaction: Transaction, run: string): void {
  transaction.send("DELETE FROM belay.lanes WHERE run = $1", [run]);
}
