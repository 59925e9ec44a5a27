/** The journal on Postgres. Every commit waits for the disk, since other machines act on what they have read. */
import { sha256 } from "../../base/hash.js";
import { damaged, explain, lostTail } from "../errors.js";
import { HeadWriter, type Place, readHead } from "../folder.js";
import type { Commit, Head, Journal, Log, Snapshot, Write } from "../journal.js";
import type { Database, Transaction } from "./database.js";
import { LostLock } from "./errors.js";

const COMMITS_AT_ONCE = 500;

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

  async runs(limit: number): Promise<string[]> {
    const sql = "SELECT id FROM belay.runs ORDER BY key DESC LIMIT $1";
    return (await this.read<{ id: string }>(sql, [Math.min(limit, Number.MAX_SAFE_INTEGER)])).map(({ id }) => id);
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
  #transaction: Transaction | undefined;
  /** The last row, once it has been seen under the lock. */
  #end: number | undefined;

  constructor(journal: PostgresJournal, id: string) {
    this.journal = journal;
    this.#id = id;
    this.#run = id.toLowerCase();
  }

  /** While the lock is held: for what must be stored together with the next write. */
  get transaction(): Transaction {
    return this.#transaction as Transaction;
  }

  async lock(): Promise<void> {
    this.#transaction = await (await this.journal.database()).lock(this.#run);
  }

  unlock(): void {
    void this.#transaction?.end("ROLLBACK");
    this.#transaction = this.#end = undefined;
  }

  async append({ values, commit, checkpoint }: Write): Promise<void> {
    const { transaction } = this;
    const run = this.#run;
    const first = commit.row - values.length;
    // A folder that cannot be written is found out before the commit, and not after it.
    this.journal.headWriter(this.#id);
    if (first === 1) await transaction.query("INSERT INTO belay.runs (run, id) VALUES ($1, $2)", [run, this.#id]);
    await transaction.query(
      `INSERT INTO belay.log SELECT $1, $2::int + n - 1, CASE WHEN $2::int + n - 1 = $3::int THEN $4 END, body
      FROM unnest($5::text[]) WITH ORDINALITY AS written (body, n)`,
      [run, first, commit.row, commit.hash, [...values, commit.body]],
    );
    if (checkpoint) {
      const { snapshot, pages } = checkpoint;
      await transaction.query(
        `INSERT INTO belay.snapshots VALUES ($1, $2, $3, $4, $5, $6)
        ON CONFLICT (run) DO UPDATE SET (row, hash, version, body_hash, body) = ($2, $3, $4, $5, $6)`,
        [run, snapshot.head.row, snapshot.head.hash, snapshot.version, snapshot.bodyHash, snapshot.body],
      );
      await transaction.query(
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
    this.#end = undefined;
    await transaction.end("COMMIT").catch(async (error) => {
      if (!(error instanceof LostLock && (await this.#holds(commit)))) throw error;
    });
    this.journal.headWriter(this.#id).write(commit);
  }

  /** Whether a commit whose answer was lost took place. Its transaction has ended once the lock can be had. */
  async #holds({ row, hash }: Commit): Promise<boolean> {
    await (await (await this.journal.database()).lock(this.#run)).end("ROLLBACK");
    const sql = "SELECT FROM belay.log WHERE run = $1 AND row = $2 AND hash = $3";
    return (await this.journal.read(sql, [this.#run, row, hash])).length > 0;
  }

  async commitsAfter(row: number): Promise<Commit[]> {
    if (row === this.#end) return [];
    const transaction = this.#transaction;
    // The row itself is read too, to see that it is still there: a server can fail over to a copy that lags.
    const found = await this.journal.read<Commit>(
      `SELECT row, hash, CASE WHEN row > $2 THEN body END AS body FROM belay.log
      WHERE run = $1 AND row >= $2 AND hash IS NOT NULL ORDER BY row LIMIT ${COMMITS_AT_ONCE}`,
      [this.#run, row],
    );
    if (transaction && transaction === this.#transaction) {
      if (row > 0 && found.length === 0) throw lostTail(this.journal.place, this.#id, await this.#lastRow(), row);
      if (found.length < COMMITS_AT_ONCE) this.#end = found.at(-1)?.row ?? 0;
    }
    return found[0]?.row === row ? found.slice(1) : found;
  }

  async #lastRow(): Promise<number> {
    const sql = "SELECT max(row) AS row FROM belay.log WHERE run = $1";
    return (await this.journal.read<{ row: number | null }>(sql, [this.#run]))[0]?.row ?? 0;
  }

  async row(row: number): Promise<string | undefined> {
    const sql = "SELECT body FROM belay.log WHERE run = $1 AND row = $2";
    return (await this.journal.read<{ body: string }>(sql, [this.#run, row]))[0]?.body;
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
