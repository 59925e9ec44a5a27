/** Which workers are there, and the queues that each takes. It is only for telling people: no lease depends on it. */
import { refuseNewer, VERSION } from "./schema.js";
import type { Sql } from "./transaction.js";

export const SIGN_MS = 5_000;
const PRESENT = `seen > now() - interval '${3 * SIGN_MS} milliseconds'`;

/** Rejects once a newer Belay has migrated the database, so that an old worker ends and takes no more tickets. */
export async function signIn(sql: Sql, id: string, queues: string[]): Promise<void> {
  const [signed] = await sql.query<{ version: number }>(
    `INSERT INTO belay.workers VALUES ($1, $2, now()) ON CONFLICT (id) DO UPDATE SET (queues, seen) = ($2, now())
    RETURNING ${VERSION} AS version`,
    [id, queues],
  );
  refuseNewer(signed?.version ?? 0);
}

/** Clears away those that died, too. */
export async function signOut(sql: Sql, id: string): Promise<void> {
  await sql.query(`DELETE FROM belay.workers WHERE id = $1 OR NOT ${PRESENT}`, [id]);
}

export async function servedQueues(sql: Sql): Promise<Set<string>> {
  const rows = await sql.query<{ queue: string }>(
    `SELECT DISTINCT unnest(queues) AS queue FROM belay.workers WHERE ${PRESENT}`,
    [],
  );
  return new Set(rows.map(({ queue }) => queue));
}
