/** The journal on Postgres. Every commit waits for the disk, since other machines act on what they have read. */
import { sha256 } from "../../base/hash.js";
import { damaged, explain, lostTail } from "../errors.js";
import { HeadWriter, homeOf, homesOf, type Place, readHead } from "../folder.js";
import type { Commit, Head, Journal, Log, Snapshot, Write } from "../journal.js";
import type { Database } from "./database.js";
import { LostLock } from "./errors.js";
import { Rows } from "./rows.js";
import type { Transaction } from "./transaction.js";

const COMMITS_AT_ONCE = 500;

/** The row itself is read too, to see that it is still there: a server can fail over to a copy that lags. */
const COMMITS = `SELECT row, hash, CASE WHEN row > $2 THEN body END AS body FROM belay.log
  WHERE run = $1 AND row >= $2 AND hash IS NOT NULL ORDER BY row`;

/**
 * What comes with the lock must fit a socket's buffer, or a client that froze would keep the server writing, and with
 * it the lock. So only this many commits do, and only their first 50 kB have bodies.
 */
const COMMITS_WITH_LOCK = 64;
const TAIL = `SELECT row, hash, CASE WHEN sum(octet_length(body)) OVER (ORDER BY row) <= 50000 THEN body END AS body
  FROM (${COMMITS} LIMIT ${COMMITS_WITH_LOCK}) commits`;

export class PostgresJournal implements Journal {
  readonly place: Place;
  readonly #url: string;
  #opening: Promise<Database> | undefined;
  #database: Database | undefined;
  #head: { run: string; writer: HeadWriter } | undefined;

  /** `dir` keeps the heads of the runs that were written from it. */
  constructor(url: string, dir: string) {
    this.#url = url;
    this.place = { dir, database: sha256(url.replace(/\/\/.*@/, "//")).slice(0, 8) };
  }

  database(): Promise<Database> {
    this.#opening ??= import("./database.js").then(({ Database }) => {
      this.#database = new Database(this.#url);
      return this.#database;
    });
    return this.#opening;
  }

  readonly now = (): number => this.#database?.now() ?? Date.now();

  log(run: string): PostgresLog {
    return new PostgresLog(this, run);
  }

  async find(run: string): Promise<string | undefined> {
    return (await this.read<{ id: string }>("SELECT id FROM belay.runs WHERE run = $1", [run.toLowerCase()]))[0]?.id;
  }

  async runs(limit: number, here = false): Promise<string[]> {
    const sql = `SELECT id FROM belay.runs ${here ? "WHERE home = ANY($2)" : ""} ORDER BY key DESC LIMIT $1`;
    const values = [Math.min(limit, Number.MAX_SAFE_INTEGER), ...(here ? [homesOf(this.place.dir)] : [])];
    return (await this.read<{ id: string }>(sql, values)).map(({ id }) => id);
  }

  async heads(limit: number): Promise<Map<string, string | undefined>> {
    const sql = `SELECT id, (SELECT hash FROM belay.log WHERE log.run = runs.run ORDER BY row DESC LIMIT 1)
      FROM belay.runs ORDER BY key DESC LIMIT $1`;
    return new Map((await this.read<{ id: string; hash: string }>(sql, [limit])).map(({ id, hash }) => [id, hash]));
  }

  async close(): Promise<void> {
    const database = this.#database;
    this.#head?.writer.close();
    this.#head = this.#opening = this.#database = undefined;
    await database?.close();
  }

  async read<Row>(sql: string, values: unknown[]): Promise<Row[]> {
    return (await this.database()).query<Row>(sql, values);
  }

  headWriter(run: string): HeadWriter {
    try {
      if (this.#head?.run !== run) {
        const writer = new HeadWriter(this.place, run);
        this.#head?.writer.close();
        this.#head = { run, writer };
      }
      return this.#head.writer;
    } catch (error) {
      throw explain(this.place.dir, error);
    }
  }
}

export class PostgresLog implements Log {
  readonly journal: PostgresJournal;
  readonly #id: string;
  /** Ids that differ only in case are one run. */
  readonly #run: string;
  readonly #rows: Rows;
  #transaction: Transaction | undefined;
  /** The last commit that it has read or written, after which its caller is likely to go on. */
  #seen: { row: number; hash?: string } = { row: 0 };
  /** While the lock is held: all the commits after a row. */
  #tail: { after: number; commits: Commit[] } | undefined;

  constructor(journal: PostgresJournal, id: string) {
    this.journal = journal;
    this.#id = id;
    this.#run = id.toLowerCase();
    this.#rows = new Rows((sql, values = []) => journal.read(sql, values), this.#run);
  }

  /** While the lock is held: for what must be stored together with the next write. */
  get transaction(): Transaction {
    return this.#transaction as Transaction;
  }

  async lock(): Promise<void> {
    const after = this.#seen.row;
    const { transaction, rows } = await this.#lock(after);
    this.#transaction = transaction;
    const commits = rows.filter(({ row }) => row > after);
    const whole = rows.length < COMMITS_WITH_LOCK && commits.every(({ body }) => body !== null);
    if (whole && this.#standsOn(after, rows)) this.#tail = { after, commits };
  }

  async #lock(after: number): Promise<{ transaction: Transaction; rows: Commit[] }> {
    return (await this.journal.database()).lock<Commit>(this.#run, TAIL, [this.#run, after]);
  }

  unlock(): void {
    void this.#transaction?.end("ROLLBACK");
    this.#transaction = this.#tail = undefined;
  }

  async append({ values, commit, checkpoint }: Write): Promise<void> {
    const { transaction } = this;
    const run = this.#run;
    const first = commit.row - values.length;
    // A folder that cannot be written is found out before the commit, and not after it.
    this.journal.headWriter(this.#id);
    if (first === 1) {
      const home = homeOf(this.journal.place.dir);
      transaction.send("INSERT INTO belay.runs (run, id, home) VALUES ($1, $2, $3)", [run, this.#id, home]);
    }
    transaction.send(
      `INSERT INTO belay.log SELECT $1, $2::int + n - 1, CASE WHEN $2::int + n - 1 = $3::int THEN $4 END, body
      FROM unnest($5::text[]) WITH ORDINALITY AS written (body, n)`,
      [run, first, commit.row, commit.hash, [...values, commit.body]],
    );
    if (checkpoint) {
      const { snapshot, pages } = checkpoint;
      transaction.send(
        `INSERT INTO belay.snapshots VALUES ($1, $2, $3, $4, $5, $6)
        ON CONFLICT (run) DO UPDATE SET (row, hash, version, body_hash, body) = ($2, $3, $4, $5, $6)`,
        [run, snapshot.head.row, snapshot.head.hash, snapshot.version, snapshot.bodyHash, snapshot.body],
      );
      transaction.send(
        `INSERT INTO belay.pages SELECT $1, name, $2, hash, body
        FROM unnest($3::text[], $4::text[], $5::text[]) AS written (name, hash, body)`,
        [
          run,
          commit.row,
          pages.map(({ name }) => name),
          pages.map(({ body }) => sha256(body)),
          pages.map(({ body }) => body),
        ],
      );
    }
    this.#tail = undefined;
    await transaction.end("COMMIT").catch(async (error) => {
      if (!(error instanceof LostLock && (await this.#holds(commit)))) throw error;
    });
    this.#seen = { row: commit.row, hash: commit.hash };
    this.journal.headWriter(this.#id).write(commit);
  }

  /** Whether a commit whose answer was lost took place. Its transaction has ended once the lock can be had. */
  async #holds({ row, hash }: Commit): Promise<boolean> {
    const { transaction, rows } = await this.#lock(row);
    await transaction.end("ROLLBACK");
    return rows[0]?.hash === hash;
  }

  async commitsAfter(row: number): Promise<Commit[]> {
    const commits =
      this.#tail && row >= this.#tail.after
        ? this.#tail.commits.filter((commit) => commit.row > row)
        : await this.#read(row);
    const last = commits.at(-1);
    if (last || row !== this.#seen.row) this.#seen = { row: last?.row ?? row, hash: last?.hash };
    return commits;
  }

  async #read(after: number): Promise<Commit[]> {
    const transaction = this.#transaction;
    const found = await this.journal.read<Commit>(`${COMMITS} LIMIT ${COMMITS_AT_ONCE}`, [this.#run, after]);
    const commits = found.filter(({ row }) => row > after);
    if (transaction && transaction === this.#transaction) {
      if (after > 0 && found.length === 0) throw lostTail(this.journal.place, this.#id, await this.#lastRow(), after);
      if (!this.#standsOn(after, found))
        throw damaged(this.journal.place, `in run ${this.#id}, row ${after} is not the one that was read before`);
      if (found.length < COMMITS_AT_ONCE) this.#tail = { after, commits };
    }
    return commits;
  }

  /** Whether commits that were read from a row on begin with what was last seen there. */
  #standsOn(row: number, [first]: Commit[]): boolean {
    const known = row === this.#seen.row ? this.#seen.hash : undefined;
    return row === 0 || (first !== undefined && (known ?? first.hash) === first.hash);
  }

  async #lastRow(): Promise<number> {
    const sql = "SELECT max(row) AS row FROM belay.log WHERE run = $1";
    return (await this.journal.read<{ row: number | null }>(sql, [this.#run]))[0]?.row ?? 0;
  }

  row(row: number): Promise<string | undefined> {
    return this.#rows.get(row);
  }

  async snapshot(): Promise<Snapshot | undefined> {
    const sql = `SELECT json_build_object('row', row, 'hash', hash) AS head, version, body_hash AS "bodyHash", body
      FROM belay.snapshots WHERE run = $1`;
    return (await this.journal.read<Snapshot>(sql, [this.#run]))[0];
  }

  async *pages(name: string, upTo: number, containing = "", from = 0): AsyncIterable<{ row: number; body: string }> {
    const sql = `SELECT row, hash, body FROM belay.pages
      WHERE run = $1 AND name = $2 AND row > $3 AND row <= $4 AND strpos(body, $5) > 0 ORDER BY row LIMIT 1`;
    for (let after = from; ; ) {
      const [page] = await this.journal.read<Commit>(sql, [this.#run, name, after, upTo, containing]);
      if (page === undefined) return;
      if (sha256(page.body) !== page.hash)
        throw damaged(this.journal.place, `in run ${this.#id}, the history of ${name} does not match its hash`);
      yield page;
      after = page.row;
    }
  }

  async pagesAt(row: number, names: string[]): Promise<(string | undefined)[]> {
    const sql = "SELECT name, body FROM belay.pages WHERE run = $1 AND name = ANY($2) AND row = $3";
    const pages = await this.journal.read<{ name: string; body: string }>(sql, [this.#run, names, row]);
    const bodies = new Map(pages.map(({ name, body }) => [name, body]));
    return names.map((name) => bodies.get(name));
  }

  witness(): Head | undefined {
    const { place } = this.journal;
    try {
      return readHead(place.dir, this.#id, place.database);
    } catch (error) {
      throw explain(place.dir, error);
    }
  }
}
