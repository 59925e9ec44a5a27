/** Which workers are there, and the queues that each takes. It is only for telling people: no lease depends on it. */
import type { Sql } from "./database.js";

export const SIGN_MS = 5_000;
const PRESENT = `seen > now() - interval '${3 * SIGN_MS} milliseconds'`;

export async function signIn(sql: Sql, id: string, queues: string[]): Promise<void> {
  await sql.query(
    "INSERT INTO belay.workers VALUES ($1, $2, now()) ON CONFLICT (id) DO UPDATE SET (queues, seen) = ($2, now())",
    [id, queues],
  );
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
