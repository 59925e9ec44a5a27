import { setTimeout as sleep } from "node:timers/promises";
import type { Awaitable } from "../base/awaitable.js";
import { BelayError } from "../base/errors.js";
import { sha256 } from "../base/hash.js";
import { type Connection, openForReading, openForWriting, ROWS_PER_RUN } from "./connection.js";
import { damaged, explain, lostTail, SQLITE, sqliteCode } from "./errors.js";
import { HeadWriter, journalFile, readHead, runsToSurvey } from "./folder.js";
import type { Commit, Head, Journal, Log, Snapshot, Write } from "./journal.js";

const LOCK_PATIENCE_MS = 120_000;
const NEXT_COMMITS = `SELECT id % ${ROWS_PER_RUN} AS row, hash, body FROM log WHERE id > ? AND id < ? AND hash IS NOT NULL LIMIT 500`;

/** One file for all the runs of a working folder, or none at all for a journal that is only a rehearsal. */
export class SqliteJournal implements Journal {
  readonly dir: string | undefined;
  #reader: Connection | undefined;
  #writer: Connection | undefined;
  /** Whether the lock was last taken with `sync`. */
  syncs = true;
  #locked = false;
  /** Callers in this process that wait for the lock, in order. */
  readonly #waiting: (() => void)[] = [];
  #head: { run: string; writer: HeadWriter } | undefined;
  #surveyed = false;

  constructor(dir: string | undefined) {
    this.dir = dir;
  }

  log(run: string): Log {
    return new SqliteLog(this, run);
  }

  async find(run: string): Promise<string | undefined> {
    return (await this.read((db) => db.statement("SELECT id FROM runs WHERE id = ?").get(run)))?.id;
  }

  async runs(limit: number): Promise<string[]> {
    await this.survey();
    const rows = await this.read((db) => db.statement("SELECT id FROM runs ORDER BY key DESC LIMIT ?").all(limit));
    return (rows ?? []).map((row) => row.id);
  }

  async heads(limit: number): Promise<Map<string, string | undefined>> {
    return new Map((await this.runs(limit)).map((id) => [id, this.log(id).witness()?.hash]));
  }

  async close(): Promise<void> {
    this.#head?.writer.close();
    this.#reader?.close();
    this.#writer?.close();
    this.#head = this.#reader = this.#writer = undefined;
  }

  /** Gives undefined if nothing has been stored yet. */
  read<T>(query: (db: Connection) => T): Awaitable<T | undefined> {
    return this.#patiently(() => {
      if (this.#writer) return query(this.#writer);
      this.#reader ??= this.dir === undefined ? undefined : openForReading(this.dir);
      return this.#reader && query(this.#reader);
    });
  }

  async lock(sync: boolean): Promise<Connection> {
    if (this.#locked) await new Promise<void>((resolve) => this.#waiting.push(resolve));
    this.#locked = true;
    try {
      if (!this.#writer) await this.survey();
      return await this.#patiently(() => this.#begin(sync));
    } catch (error) {
      this.unlock();
      throw error;
    }
  }

  #begin(sync: boolean): Connection {
    this.#writer ??= openForWriting(this.dir);
    this.#reader?.close();
    this.#reader = undefined;
    if (sync !== this.syncs) this.#writer.exec(`PRAGMA journal.synchronous = ${sync ? "FULL" : "NORMAL"}`);
    this.syncs = sync;
    this.#writer.statement("BEGIN IMMEDIATE").run();
    return this.#writer;
  }

  unlock(): void {
    this.#writer?.rollBack();
    const next = this.#waiting.shift();
    if (next) next();
    else this.#locked = false;
  }

  headWriter(run: string): HeadWriter | undefined {
    if (this.dir === undefined) return undefined;
    if (this.#head?.run !== run) {
      const writer = new HeadWriter({ dir: this.dir }, run);
      this.#head?.writer.close();
      this.#head = { run, writer };
    }
    return this.#head.writer;
  }

  /**
   * Sees that no run has lost its tail. SQLite opens a file whose write-ahead log is gone without complaint, and one
   * write to it would end all hope of putting that log back.
   */
  async survey(): Promise<void> {
    const { dir } = this;
    if (this.#surveyed || dir === undefined) return;
    for (const run of await this.#patiently(() => runsToSurvey(dir))) {
      const log = new SqliteLog(this, run);
      const witnessed = log.witness()?.row ?? 0;
      const reached = await log.lastRow();
      if (reached < witnessed) throw lostTail({ dir }, run, reached, witnessed);
    }
    await this.read(() => undefined);
    this.#surveyed = true;
  }

  /** SQLite's own wait for a lock would block the event loop, and favours whoever came last. */
  #patiently<T>(action: () => T, waitedMs = 0): Awaitable<T> {
    try {
      return action();
    } catch (error) {
      if (sqliteCode(error) !== SQLITE.BUSY) throw explain(this.dir ?? "", error);
    }
    if (waitedMs > LOCK_PATIENCE_MS) {
      const file = journalFile(this.dir ?? "");
      throw new BelayError(
        "JOURNAL",
        `Another process has kept ${file} locked for two minutes. End it, and try again.`,
      );
    }
    const waitMs = 1 + Math.random() * 8;
    return sleep(waitMs).then(() => this.#patiently(action, waitedMs + waitMs));
  }
}

class SqliteLog implements Log {
  readonly #journal: SqliteJournal;
  readonly #run: string;
  #key: number | undefined;
  #locked: Connection | undefined;

  constructor(journal: SqliteJournal, run: string) {
    this.#journal = journal;
    this.#run = run;
  }

  async lock(sync: boolean): Promise<void> {
    this.#locked = await this.#journal.lock(sync);
  }

  unlock(): void {
    this.#locked = undefined;
    this.#journal.unlock();
  }

  async append({ values, commit, checkpoint }: Write): Promise<void> {
    const db = this.#locked as Connection;
    try {
      const head = this.#journal.headWriter(this.#run);
      const key = this.#key ?? Number(db.statement("INSERT INTO runs (id) VALUES (?)").run(this.#run).lastInsertRowid);
      const insert = db.statement("INSERT INTO log VALUES (?, ?, ?)");
      let id = key * ROWS_PER_RUN + commit.row - values.length;
      for (const value of values) insert.run(id++, null, value);
      insert.run(id, commit.hash, commit.body);
      if (checkpoint) {
        const { head, version, bodyHash, body } = checkpoint.snapshot;
        db.statement("REPLACE INTO snapshots VALUES (?, ?, ?, ?, ?, ?)").run(
          key,
          head.row,
          head.hash,
          version,
          bodyHash,
          body,
        );
        const insertPage = db.statement("INSERT INTO pages VALUES (?, ?, ?, ?, ?)");
        for (const page of checkpoint.pages) insertPage.run(key, page.name, commit.row, sha256(page.body), page.body);
      }
      db.statement("COMMIT").run();
      this.#key = key;
      if (this.#journal.syncs) {
        head?.write(commit);
      } else {
        head?.writeSoon(commit);
        db.flushAhead();
      }
    } catch (error) {
      throw explain(this.#journal.dir ?? "", error);
    }
  }

  async commitsAfter(row: number): Promise<Commit[]> {
    const found = this.#query((db, key) =>
      db.statement(NEXT_COMMITS).all(key * ROWS_PER_RUN + row, (key + 1) * ROWS_PER_RUN),
    );
    return (found instanceof Promise ? await found : found) ?? [];
  }

  async row(row: number): Promise<string | undefined> {
    return this.#query(
      (db, key) => db.statement("SELECT body FROM log WHERE id = ?").get(key * ROWS_PER_RUN + row)?.body,
    );
  }

  async lastRow(): Promise<number> {
    const sql = `SELECT max(id) % ${ROWS_PER_RUN} AS row FROM log WHERE id BETWEEN ? AND ?`;
    return (
      (await this.#query((db, key) => db.statement(sql).get(key * ROWS_PER_RUN, (key + 1) * ROWS_PER_RUN - 1)))?.row ??
      0
    );
  }

  async snapshot(): Promise<Snapshot | undefined> {
    const found = await this.#query((db, key) => db.statement("SELECT * FROM snapshots WHERE run = ?").get(key));
    return (
      found && {
        head: { row: found.row, hash: found.hash },
        version: found.version,
        bodyHash: found.body_hash,
        body: found.body,
      }
    );
  }

  async *pages(name: string, upTo: number, containing = "", from = 0): AsyncIterable<{ row: number; body: string }> {
    const sql =
      "SELECT row, hash, body FROM pages WHERE run = ? AND name = ? AND row > ? AND row <= ? AND instr(body, ?) ORDER BY row LIMIT 1";
    for (let after = from; ; ) {
      const page = await this.#query((db, key) => db.statement(sql).get(key, name, after, upTo, containing));
      if (page === undefined) return;
      if (sha256(page.body) !== page.hash)
        throw damaged(
          { dir: this.#journal.dir ?? "" },
          `in run ${this.#run}, the history of ${name} does not match its hash`,
        );
      yield page;
      after = page.row;
    }
  }

  async pagesAt(row: number, names: string[]): Promise<(string | undefined)[]> {
    const sql = "SELECT body FROM pages WHERE run = ? AND name = ? AND row = ?";
    return (await this.#query((db, key) => names.map((name) => db.statement(sql).get(key, name, row)?.body))) ?? [];
  }

  witness(): Head | undefined {
    const { dir } = this.#journal;
    try {
      return dir === undefined ? undefined : readHead(dir, this.#run);
    } catch (error) {
      throw explain(dir ?? "", error);
    }
  }

  /** Gives undefined if the run does not exist. */
  #query<T>(query: (db: Connection, key: number) => T): Awaitable<T | undefined> {
    return this.#journal.read((db) => {
      this.#key ??= db.statement("SELECT key FROM runs WHERE id = ?").get(this.#run)?.key;
      return this.#key === undefined ? undefined : query(db, this.#key);
    });
  }
}
