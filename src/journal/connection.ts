/** Opening the SQLite file, and refusing one that must not be touched. */
import { statSync } from "node:fs";
import { createRequire } from "node:module";
import type { DatabaseSyncInstance, StatementSyncInstance } from "@photostructure/sqlite";
import { damaged, tooNew } from "./errors.js";
import { createStateFolder, journalFile, witnessedRuns } from "./folder.js";
import { FORMAT } from "./journal.js";

/** A row's id is its run's key times this, plus its number, so that a run's log is one range of the table. */
export const ROWS_PER_RUN = 2 ** 32;

const PAGE_BYTES = 4096;

// A commit writes only to `log`, which has no index: every further tree that it touched would cost a page a step.
const TABLES = `
  CREATE TABLE runs (key INTEGER PRIMARY KEY, id TEXT NOT NULL UNIQUE COLLATE NOCASE);
  CREATE TABLE log (id INTEGER PRIMARY KEY, hash TEXT, body TEXT NOT NULL);
  CREATE TABLE pages (run INTEGER NOT NULL, name TEXT NOT NULL, row INTEGER NOT NULL, body TEXT NOT NULL);
  CREATE UNIQUE INDEX pages_by_step ON pages (run, name, row);
  CREATE TABLE snapshots (
    run INTEGER PRIMARY KEY, row INTEGER NOT NULL, hash TEXT NOT NULL, version INTEGER NOT NULL,
    body_hash TEXT NOT NULL, body TEXT NOT NULL
  );
  PRAGMA user_version = ${FORMAT};`;

export class Connection {
  readonly #database: DatabaseSyncInstance;
  readonly #statements = new Map<string, StatementSyncInstance>();

  constructor(file: string, readOnly: boolean) {
    // Its CommonJS build loads faster, which short commands feel.
    const sqlite: typeof import("@photostructure/sqlite") = createRequire(import.meta.url)("@photostructure/sqlite");
    this.#database = new sqlite.DatabaseSync(file, { readOnly });
  }

  statement(sql: string): StatementSyncInstance {
    let statement = this.#statements.get(sql);
    if (statement === undefined) {
      statement = this.#database.prepare(sql);
      this.#statements.set(sql, statement);
    }
    return statement;
  }

  exec(sql: string): void {
    this.#database.exec(sql);
  }

  get format(): number {
    return this.statement("PRAGMA user_version").get().user_version;
  }

  rollBack(): void {
    if (this.#database.isTransaction) this.statement("ROLLBACK").run();
  }

  close(): void {
    this.#database.close();
  }
}

/**
 * A connection that cannot change the file, or undefined if nothing has been stored yet. Everything is first read
 * through one, because SQLite tidies up a file that it may write to, even a damaged one.
 */
export function openForReading(dir: string): Connection | undefined {
  const file = journalFile(dir);
  const sizeOf = (path: string): number => statSync(path, { throwIfNoEntry: false })?.size ?? 0;
  // A head is written after the journal, so seeing a head first rules out a journal that is only now being made.
  if (sizeOf(file) === 0 && witnessedRuns(dir).length > 0 && sizeOf(file) === 0) {
    throw damaged(dir, "it is empty or missing, though runs were recorded in it");
  }
  if (sizeOf(file) === 0) return undefined;
  if (sizeOf(file) % PAGE_BYTES !== 0 && sizeOf(`${file}-wal`) === 0) throw damaged(dir, "it has been cut short");
  const connection = new Connection(file, true);
  try {
    const { format } = connection;
    if (format > FORMAT) throw tooNew(dir, format, FORMAT);
    if (format > 0) return connection;
  } catch (error) {
    connection.close();
    throw error;
  }
  connection.close();
  return undefined;
}

/** With no folder, the journal is kept in memory. */
export function openForWriting(dir: string | undefined): Connection {
  if (dir !== undefined) createStateFolder(dir);
  const connection = new Connection(dir === undefined ? ":memory:" : journalFile(dir), false);
  try {
    connection.exec(`PRAGMA page_size = ${PAGE_BYTES}; PRAGMA journal_mode = WAL; PRAGMA synchronous = FULL`);
    if (connection.format === 0) {
      connection.exec("BEGIN IMMEDIATE");
      if (connection.format === 0) connection.exec(TABLES);
      connection.exec("COMMIT");
    }
    return connection;
  } catch (error) {
    connection.close();
    throw error;
  }
}
