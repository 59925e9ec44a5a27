/** The connections to Postgres: reads that outlast an outage, a run's write lock, notifications, and the clock. */
import { setTimeout as sleep } from "node:timers/promises";
import pg from "pg";
import { BelayError } from "../../base/errors.js";
import { sha256 } from "../../base/hash.js";
import { DATABASE_VARIABLE } from "../journal.js";
import { detailOf, explain, LostLock, willPass } from "./errors.js";
import { LOCKS, migrate, refuseNewer, VERSION } from "./schema.js";

/** The server takes the lock from a holder that has been silent for this long: it is frozen, or cut off. */
const SILENCE_MS = 8_000;
/** A connection whose other end has gone says nothing, so only a deadline ends a wait on it. */
const ANSWER_MS = 30_000;
const LONGEST_RETRY_MS = 1_000;
const CHANNEL = "belay";
const NOW = "extract(epoch FROM clock_timestamp())::float8 * 1000 AS now";

export interface Sql {
  query<Row>(text: string, values?: unknown[]): Promise<Row[]>;
}

export class Database implements Sql {
  /** How long an outage is sat out. */
  patienceMs = 120_000;
  /** Hears when an outage begins and ends. */
  notify: ((message: string) => void) | undefined;
  /** When the last outage ended, by the monotonic clock. */
  recoveredAt = Number.NEGATIVE_INFINITY;
  readonly #config: pg.PoolConfig;
  /** Apart, so that those who wait for a lock cannot take the connection that its holder needs to read. */
  readonly #reads: pg.Pool;
  readonly #locks: pg.Pool;
  readonly #hearers = new Set<(payload: string) => void>();
  #listener: Promise<pg.Client> | undefined;
  #opened: Promise<void> | undefined;
  #reached = false;
  #down = false;
  #silenceMs = SILENCE_MS;
  #clockOffset = Date.now() - performance.now();

  constructor(url: string) {
    if (!/^postgres(ql)?:\/\//i.test(url) || !URL.canParse(url.replace("@/", "@localhost/"))) {
      throw new BelayError(
        "BAD_SETUP",
        `${DATABASE_VARIABLE} is not a URL like postgres://USER:PASSWORD@HOST:5432/DATABASE. ` +
          "In a password, write / as %2F, # as %23 and ? as %3F. Unset it to use SQLite.",
      );
    }
    this.#config = {
      connectionString: url,
      application_name: "belay",
      connectionTimeoutMillis: 10_000,
      query_timeout: ANSWER_MS,
      lock_timeout: ANSWER_MS / 2,
      idle_in_transaction_session_timeout: SILENCE_MS,
      allowExitOnIdle: true,
    };
    // What is written outside a lock can be lost at no cost: a mark on a ticket, a worker's sign of life.
    this.#reads = poolOf({ ...this.#config, max: 2, options: "-c synchronous_commit=off" });
    this.#locks = poolOf({ ...this.#config, max: 4 });
  }

  /** The server's time, as last heard and counted on from there. */
  now(): number {
    return Math.round(this.#clockOffset + performance.now());
  }

  /** It is tried again through an outage, so it must be safe to do twice. */
  async query<Row>(text: string, values?: unknown[]): Promise<Row[]> {
    await this.#open();
    return this.#patiently(async () => (await this.#reads.query(statement(text, values))).rows);
  }

  async lock(run: string): Promise<Transaction> {
    await this.#open();
    const key = Number.parseInt(sha256(run).slice(0, 8), 16) | 0;
    return this.#patiently(() =>
      this.#connected(async (client) => {
        const results = (await client.query(
          `BEGIN ISOLATION LEVEL READ COMMITTED; SET LOCAL idle_in_transaction_session_timeout = ${this.#silenceMs};
          SELECT pg_advisory_xact_lock(${LOCKS.run}, ${key}); SELECT ${NOW}, ${VERSION} AS version`,
        )) as unknown as pg.QueryResult[];
        const { now, version } = (results.at(-1) as pg.QueryResult).rows[0];
        this.#clockOffset = now - performance.now();
        refuseNewer(version);
        return new Transaction(client, (busyMs) => {
          // A decision that computes for longer than the server waits would otherwise be lost every time.
          this.#silenceMs = Math.ceil(Math.max(SILENCE_MS, 2 * busyMs));
        });
      }),
    );
  }

  /** Reaches every listener once the transaction has committed. */
  async announce(sql: Sql, payloads: string[]): Promise<void> {
    await sql.query(`SELECT pg_notify('${CHANNEL}', payload) FROM unnest($1::text[]) payload`, [payloads]);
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
    this.#opened ??= this.#patiently(() =>
      this.#connected(async (client) => {
        this.#reached = true;
        await migrate(client);
        this.#clockOffset = (await client.query(`SELECT ${NOW}`)).rows[0].now - performance.now();
        client.release();
      }),
    ).catch((error) => {
      this.#opened = undefined;
      throw error;
    });
    return this.#opened;
  }

  /** If `use` fails the connection is ended, and its transaction with it. Otherwise `use` must see to its release. */
  async #connected<T>(use: (client: pg.PoolClient) => Promise<T>): Promise<T> {
    const client = await this.#locks.connect();
    try {
      return await use(client);
    } catch (error) {
      client.release(true);
      throw error;
    }
  }

  async #patiently<T>(action: () => Promise<T>): Promise<T> {
    for (let tries = 0, began = performance.now(); ; tries++) {
      try {
        const result = await action();
        if (tries > 0) this.recoveredAt = performance.now();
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

/** Holds a run's write lock until it ends. */
export class Transaction implements Sql {
  readonly #client: pg.PoolClient;
  readonly #pulse: NodeJS.Timeout;
  readonly #ended: (busyMs: number) => void;
  readonly #cpu = process.cpuUsage();
  #last: Promise<unknown> = Promise.resolve();
  #over = false;

  constructor(client: pg.PoolClient, ended: (busyMs: number) => void) {
    this.#client = client;
    this.#ended = ended;
    this.#pulse = setInterval(() => this.query("SELECT").catch(() => {}), SILENCE_MS / 4);
  }

  async query<Row>(text: string, values?: unknown[]): Promise<Row[]> {
    const answer = this.#last.then(() => this.#client.query(statement(text, values)));
    // Once a statement has failed so must all that follow, since Postgres would answer COMMIT by rolling back.
    this.#last = answer;
    try {
      return (await answer).rows;
    } catch (error) {
      throw willPass(error, true) ? new LostLock(error) : explain(error);
    }
  }

  async end(how: "COMMIT" | "ROLLBACK"): Promise<void> {
    if (this.#over) return;
    this.#over = true;
    clearInterval(this.#pulse);
    try {
      await this.query(how);
      this.#client.release();
      this.#ended(0);
    } catch (error) {
      this.#client.release(true);
      const { user, system } = process.cpuUsage(this.#cpu);
      this.#ended((user + system) / 1000);
      if (how === "COMMIT") throw error;
    }
  }
}

/** A connection that breaks says so to its next query too, which is where that is dealt with. */
function poolOf(config: pg.PoolConfig): pg.Pool {
  return new pg.Pool(config).on("error", () => {}).on("connect", (client) => client.on("error", () => {}));
}

const names = new Map<string, string>();

/** One with values is prepared once for each connection. */
function statement(text: string, values?: unknown[]): pg.QueryConfig {
  if (values === undefined) return { text };
  if (!names.has(text)) names.set(text, `belay${names.size}`);
  return { name: names.get(text), text, values };
}
