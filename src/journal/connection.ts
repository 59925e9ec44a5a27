/** Opening the SQLite file, and refusing one that must not be touched. */
import { closeSync, fdatasync, openSync, statSync } from "node:fs";
import { createRequire } from "node:module";
import { pathToFileURL } from "node:url";
import type { DatabaseSyncInstance, StatementSyncInstance } from "@photostructure/sqlite";
import { damaged, SQLITE, sqliteCode, tooNew } from "./errors.js";
import { createStateFolder, journalFile, witnessedRuns } from "./folder.js";
import { FORMAT } from "./journal.js";

/** A row's id is its run's key times this, plus its number, so that a run's log is one range of the table. */
export const ROWS_PER_RUN = 2 ** 32;

const PAGE_BYTES = 4096;
const FLUSH_MS = 5;

// A commit writes only to `log`, which has no index: every further tree that it touched would cost a page a step.
const TABLES = `
  CREATE TABLE journal.runs (key INTEGER PRIMARY KEY, id TEXT NOT NULL UNIQUE COLLATE NOCASE);
  CREATE TABLE journal.log (id INTEGER PRIMARY KEY, hash TEXT, body TEXT NOT NULL);
  CREATE TABLE journal.pages (run INTEGER NOT NULL, name TEXT NOT NULL, row INTEGER NOT NULL, hash TEXT NOT NULL, body TEXT NOT NULL);
  CREATE UNIQUE INDEX journal.pages_by_step ON pages (run, name, row);
  CREATE TABLE journal.snapshots (
    run INTEGER PRIMARY KEY, row INTEGER NOT NULL, hash TEXT NOT NULL, version INTEGER NOT NULL,
    body_hash TEXT NOT NULL, body TEXT NOT NULL
  );
  PRAGMA journal.user_version = ${FORMAT};`;

export class Connection {
  readonly #database: DatabaseSyncInstance;
  readonly #statements = new Map<string, StatementSyncInstance>();

  readonly #file: string;
  #wal: number | undefined;
  #flushing = false;
  /** A short command is over before the first. */
  #flushAt = Date.now() + 10 * FLUSH_MS;

  constructor(file: string, readOnly: boolean) {
    this.#file = file;
    // Its CommonJS build loads faster, which short commands feel.
    const sqlite: typeof import("@photostructure/sqlite") = createRequire(import.meta.url)("@photostructure/sqlite");
    this.#database = new sqlite.DatabaseSync(":memory:", { readOnly });
    // Attached, because this binding's close keeps its main file open until every statement has been collected.
    this.#database.exec(`ATTACH '${file.replaceAll("'", "''")}' AS journal`);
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
    return this.statement("PRAGMA journal.user_version").get().user_version;
  }

  /**
   * Without a sync at each commit, SQLite still syncs its write-ahead log at each checkpoint, and the caller waits for
   * all of it. Writing it out in the background meanwhile leaves little to wait for.
   */
  flushAhead(): void {
    if (this.#file === ":memory:" || this.#flushing || Date.now() < this.#flushAt) return;
    this.#wal ??= openSync(`${this.#file}-wal`, "r");
    this.#flushing = true;
    this.#flushAt = Date.now() + FLUSH_MS;
    // Only SQLite's own sync is relied on, so a failure here changes nothing.
    fdatasync(this.#wal, () => {
      this.#flushing = false;
    });
  }

  rollBack(): void {
    if (this.#database.isTransaction) this.statement("ROLLBACK").run();
  }

  close(): void {
    this.rollBack();
    this.exec("DETACH journal");
    this.#database.close();
    if (this.#wal !== undefined) closeSync(this.#wal);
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
    throw damaged({ dir }, "it is empty or missing, though runs were recorded in it");
  }
  if (sizeOf(file) === 0) return undefined;
  if (sizeOf(file) % PAGE_BYTES !== 0 && sizeOf(`${file}-wal`) === 0) throw damaged({ dir }, "it has been cut short");
  const connection = new Connection(file, true);
  try {
    const { format } = connection;
    if (format > FORMAT) throw tooNew(dir, format, FORMAT);
    if (sizeOf(`${file}-wal`) > 0 && !becomesWhole(file)) {
      // So is one whose checkpoint was interrupted, but then the write-ahead log has the rest.
      if (connection.statement("PRAGMA journal.quick_check(1)").get().quick_check !== "ok")
        throw damaged({ dir }, "it has been cut short");
    }
    if (format > 0) return connection;
  } catch (error) {
    connection.close();
    throw error;
  }
  connection.close();
  return undefined;
}

/** A checkpoint writes the header before the last pages, and is over sooner than a large journal could be checked. */
function becomesWhole(file: string): boolean {
  for (let tries = 0; tries < 20; tries++) {
    if (isWholeAlone(file)) return true;
    Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, 5);
  }
  return false;
}

/** Whether the file is as long as its header says, leaving its write-ahead log aside. */
function isWholeAlone(file: string): boolean {
  try {
    new Connection(`${pathToFileURL(file)}?immutable=1`, true).close();
    return statSync(file).size % PAGE_BYTES === 0;
  } catch (error) {
    if (sqliteCode(error) === SQLITE.CORRUPT) return false;
    throw error;
  }
}

/** With no folder, the journal is kept in memory. */
export function openForWriting(dir: string | undefined): Connection {
  if (dir !== undefined) createStateFolder(dir);
  const connection = new Connection(dir === undefined ? ":memory:" : journalFile(dir), false);
  try {
    connection.exec(
      `PRAGMA journal.page_size = ${PAGE_BYTES}; PRAGMA journal.journal_mode = WAL; PRAGMA journal.synchronous = FULL`,
    );
    // The empty main database joins every transaction, and has nothing to roll back.
    connection.exec("PRAGMA main.journal_mode = OFF");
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
