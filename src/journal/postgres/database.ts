/** The connections to Postgres: reads that outlast an outage, a run's write lock, notifications, and the clock. */
import { setTimeout as sleep } from "node:timers/promises";
import pg from "pg";
import { BelayError } from "../../base/errors.js";
import { sha256 } from "../../base/hash.js";
import { DATABASE_VARIABLE } from "../journal.js";
import { detailOf, explain, willPass } from "./errors.js";
import { begin, LOCKS, migrate, PLAN_ONCE, refuseNewer, SILENCE_MS, VERSION } from "./schema.js";
import { pipe, type Sql, statement, Transaction } from "./transaction.js";

/** A connection whose other end has gone says nothing, so only a deadline ends a wait on it. */
const ANSWER_MS = 30_000;
const LONGEST_RETRY_MS = 1_000;
/** A shorter wait costs nobody a lease. After a longer one, their holders get a moment to show that they are there. */
const OUTAGE = { leastMs: 5_000, graceMs: 3_000 };
const CHANNEL = "belay";
const NOW = "extract(epoch FROM clock_timestamp())::float8 * 1000 AS now";

/** Other machines act on what they have read, so a commit waits for the disk even where the server's default is not to. */
const SYNC =
  "CASE current_setting('synchronous_commit') WHEN 'off' THEN set_config('synchronous_commit', 'on', true) END";
/** What is in FROM comes first, so the clock is read once the lock is had. */
const LOCK = `SELECT ${NOW}, ${VERSION} AS version, ${SYNC} FROM pg_advisory_xact_lock(${LOCKS.run}, $1)`;

interface Server {
  now: number;
  version: number;
}

export class Database implements Sql {
  /** How long an outage is sat out. */
  patienceMs = 120_000;
  /** Hears when an outage begins and ends. */
  notify: ((message: string) => void) | undefined;
  readonly #config: pg.PoolConfig;
  /** Apart, so that those who wait for a lock cannot take the connection that its holder needs to read. */
  readonly #reads: pg.Pool;
  readonly #locks: pg.Pool;
  readonly #hearers = new Set<(payload: string) => void>();
  #listener: Promise<pg.Client> | undefined;
  #opened: Promise<void> | undefined;
  #reached = false;
  #down = false;
  #recoveredAt = Number.NEGATIVE_INFINITY;
  #silenceMs = SILENCE_MS;
  #clockOffset = Date.now() - performance.now();

  constructor(url: string) {
    // Part of such a password would be taken for the host or the database, which errors name.
    const cutShort = /\/\/[^/?#]*[/?#][^=]*@/.test(url);
    if (!/^postgres(ql)?:\/\//i.test(url) || cutShort || !URL.canParse(url.replace("@/", "@localhost/"))) {
      throw new BelayError(
        "BAD_SETUP",
        `${DATABASE_VARIABLE} is not a URL like postgres://USER:PASSWORD@HOST:5432/DATABASE. ` +
          "In a password, write @ as %40, / as %2F, # as %23 and ? as %3F. Unset it to use SQLite.",
      );
    }
    this.#config = {
      connectionString: url,
      application_name: "belay",
      connectionTimeoutMillis: 10_000,
      query_timeout: ANSWER_MS,
      allowExitOnIdle: true,
    };
    this.#reads = poolOf({ ...this.#config, max: 2 });
    this.#locks = poolOf({ ...this.#config, max: 4 });
  }

  /** The server's time, as last heard and counted on from there. */
  now(): number {
    return Math.round(this.#clockOffset + performance.now());
  }

  /** An outage has only just ended, so a process that has been silent may well be alive. */
  get recovering(): boolean {
    return performance.now() - this.#recoveredAt < OUTAGE.graceMs;
  }

  /** It is tried again through an outage, so it must be safe to do twice. */
  async query<Row>(text: string, values?: unknown[]): Promise<Row[]> {
    await this.#open();
    return this.#patiently(async () => (await this.#reads.query(statement(text, values))).rows);
  }

  /** The same for a write that can be lost at no cost, and so does not wait for the disk. */
  async jot<Row>(text: string, values?: unknown[]): Promise<Row[]> {
    await this.#open();
    return this.#connected(this.#reads, async (client) => {
      const [, rows] = await Promise.all([
        pipe(client, `BEGIN; SET LOCAL synchronous_commit = off; ${PLAN_ONCE}`),
        pipe<Row>(client, text, values),
        pipe(client, "END"),
      ]);
      client.release();
      return rows;
    });
  }

  /** `first` is read as soon as the lock is had, in the same round trip. */
  async lock<Row>(run: string, first: string, values: unknown[]): Promise<{ transaction: Transaction; rows: Row[] }> {
    await this.#open();
    const key = Number.parseInt(sha256(run).slice(0, 8), 16) | 0;
    return this.#connected(this.#locks, async (client) => {
      const [, [server], rows] = await Promise.all([
        pipe(client, begin(this.#silenceMs)),
        pipe<Server>(client, LOCK, [key]),
        pipe<Row>(client, first, values),
      ]);
      const { now, version } = server as Server;
      this.#clockOffset = now - performance.now();
      refuseNewer(version);
      const transaction = new Transaction(client, (busyMs) => {
        // A decision that computes for longer than the server waits would otherwise be lost every time.
        this.#silenceMs = Math.ceil(Math.max(SILENCE_MS, 2 * busyMs));
      });
      return { transaction, rows };
    });
  }

  /** Reaches every listener once the transaction has committed. */
  announce(transaction: Transaction, payloads: string[]): void {
    transaction.send(`SELECT pg_notify('${CHANNEL}', payload) FROM unnest($1::text[]) payload`, [payloads]);
  }

  /** Gives the function that stops it. What is announced during an outage is missed, so a hearer also polls. */
  listen(hear: (payload: string) => void): () => void {
    const timer = setInterval(() => this.#keepListening(), LONGEST_RETRY_MS);
    this.#hearers.add(hear);
    this.#keepListening();
    return () => {
      clearInterval(timer);
      this.#hearers.delete(hear);
    };
  }

  async close(): Promise<void> {
    this.patienceMs = 0;
    const listener = this.#listener?.then((client) => client.end());
    await Promise.allSettled([listener, this.#reads.end(), this.#locks.end()]);
  }

  #keepListening(): void {
    if (this.#listener) return;
    const client = new pg.Client({ ...this.#config, keepAlive: true, keepAliveInitialDelayMillis: ANSWER_MS });
    const listener = client
      .connect()
      .then(() => client.query(`LISTEN ${CHANNEL}`))
      .then(() => client);
    const drop = (): void => {
      if (this.#listener === listener) this.#listener = undefined;
      void client.end();
    };
    client.on("error", drop).on("notification", ({ payload = "" }) => {
      for (const hear of this.#hearers) hear(payload);
    });
    listener.catch(drop);
    this.#listener = listener;
  }

  #open(): Promise<void> {
    this.#opened ??= this.#connected(this.#locks, async (client) => {
      this.#reached = true;
      await migrate(client);
      this.#clockOffset = (await client.query(`SELECT ${NOW}`)).rows[0].now - performance.now();
      client.release();
    }).catch((error) => {
      this.#opened = undefined;
      throw error;
    });
    return this.#opened;
  }

  /** If `use` fails the connection is ended, and its transaction with it. Otherwise `use` must see to its release. */
  #connected<T>(pool: pg.Pool, use: (client: pg.PoolClient) => Promise<T>): Promise<T> {
    return this.#patiently(async () => {
      const client = await pool.connect();
      try {
        return await use(client);
      } catch (error) {
        client.release(true);
        throw error;
      }
    });
  }

  async #patiently<T>(action: () => Promise<T>): Promise<T> {
    for (let tries = 0, began = performance.now(); ; tries++) {
      try {
        const result = await action();
        if (performance.now() - began > OUTAGE.leastMs) this.#recoveredAt = performance.now();
        if (tries > 0 && this.#down) this.notify?.("The database answers again.");
        this.#down &&= tries === 0;
        return result;
      } catch (error) {
        if (!willPass(error, this.#reached) || performance.now() - began >= this.patienceMs) throw explain(error);
        if (tries > 0 && !this.#down) this.notify?.(`Waiting for the database: ${detailOf(error)}.`);
        this.#down ||= tries > 0;
        await sleep(Math.min(LONGEST_RETRY_MS, 50 * 2 ** tries) * (0.5 + Math.random() / 2));
      }
    }
  }
}

/** A connection that breaks says so to its next query too, which is where that is dealt with. */
function poolOf(config: pg.PoolConfig): pg.Pool {
  return new pg.Pool({ ...config, pipeline: true })
    .on("error", () => {})
    .on("connect", (client) => client.on("error", () => {}));
}
