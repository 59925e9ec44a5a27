import type { ClientBase } from "pg";
import { BelayError } from "../../base/errors.js";

/** The first number of an advisory lock says what the second stands for. */
export const LOCKS = { schema: 0x62656c00, run: 0x62656c01, lane: 0x62656c02, folder: 0x62656c03 } as const;

/**
 * pg-boss makes a table for each queue, and there is no end to the number of folders. So the queues that are for one
 * folder, whose names begin with this, share the table of that name.
 */
export const PRIVATE = "_";

/** The server takes a lock from a holder that has been silent for this long: it is frozen, or cut off. */
export const SILENCE_MS = 8_000;
const LOCK_WAIT_MS = 15_000;

/** Postgres would plan pg-boss's statements anew each time, which takes longer than running them. */
export const PLAN_ONCE = "SET LOCAL plan_cache_mode = force_generic_plan";

/** Nothing is set for a whole connection, which a pooler may share. */
export function begin(silenceMs: number): string {
  return `BEGIN ISOLATION LEVEL READ COMMITTED; SET LOCAL idle_in_transaction_session_timeout = ${silenceMs};
    SET LOCAL lock_timeout = ${LOCK_WAIT_MS}; ${PLAN_ONCE}`;
}

/** Each brings the schema from the version that is its index to the next. One that was released is never edited. */
const MIGRATIONS = [
  `CREATE TABLE belay.runs (
    key bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY, run text COLLATE "C" NOT NULL UNIQUE, id text NOT NULL,
    home text NOT NULL
  );
  CREATE INDEX ON belay.runs (home, key);
  CREATE TABLE belay.log (run text COLLATE "C", row integer, hash text, body text NOT NULL, PRIMARY KEY (run, row));
  CREATE TABLE belay.pages (
    run text COLLATE "C", name text COLLATE "C", row integer, hash text NOT NULL, body text NOT NULL,
    PRIMARY KEY (run, name, row)
  );
  CREATE TABLE belay.snapshots (
    run text PRIMARY KEY, row integer NOT NULL, hash text NOT NULL, version integer NOT NULL,
    body_hash text NOT NULL, body text NOT NULL
  );
  CREATE TABLE belay.lanes (
    lane text, run text, active integer NOT NULL DEFAULT 0, lapses float8, until float8, asked timestamptz,
    PRIMARY KEY (lane, run)
  );
  CREATE TABLE belay.workers (id text PRIMARY KEY, queues text[] NOT NULL, seen timestamptz NOT NULL);`,
];

export const VERSION = "(SELECT max(version) FROM belay.migrations)";

export function refuseNewer(version: number): void {
  if (version <= MIGRATIONS.length) return;
  throw new BelayError(
    "JOURNAL",
    `The database has schema ${version}, and this Belay knows schemas up to ${MIGRATIONS.length}. ` +
      "Belay has left it as it is. Upgrade belay-engine to use it.",
  );
}

/** Of several processes that start at once, one migrates and the others find it done. */
export async function migrate(client: ClientBase): Promise<void> {
  if ((await versionOf(client)) === MIGRATIONS.length) return;
  const { server_encoding: encoding } = (await client.query("SHOW server_encoding")).rows[0];
  if (encoding !== "UTF8" && encoding !== "SQL_ASCII") {
    throw new BelayError(
      "JOURNAL",
      `The database is in ${encoding}, which cannot hold all that a model may write. Create one with ENCODING 'UTF8'.`,
    );
  }
  await client.query(`${begin(SILENCE_MS)}; SELECT pg_advisory_xact_lock(${LOCKS.schema}, 0)`);
  await client.query(
    "CREATE SCHEMA IF NOT EXISTS belay; CREATE TABLE IF NOT EXISTS belay.migrations (version integer PRIMARY KEY)",
  );
  for (let version = await versionOf(client); version < MIGRATIONS.length; version++)
    await client.query(`${MIGRATIONS[version]} INSERT INTO belay.migrations VALUES (${version + 1})`);
  await client.query("COMMIT");
}

async function versionOf(client: ClientBase): Promise<number> {
  const found = await client.query("SELECT FROM pg_tables WHERE schemaname = 'belay' AND tablename = 'migrations'");
  const version = found.rowCount ? ((await client.query(`SELECT ${VERSION} AS version`)).rows[0].version ?? 0) : 0;
  refuseNewer(version);
  return version;
}
