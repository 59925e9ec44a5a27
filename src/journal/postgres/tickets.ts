/**
 * Delivery, through pg-boss. A *ticket* is a job which says that a run has work for the workers of one queue. A run
 * has at most one in each, however many of its steps are ready: the worker that fetches it claims what it can, and
 * sends it again if any are left. It carries no right to anything, so one that is delivered twice does no harm.
 */
import PgBoss from "pg-boss";
import { sha256 } from "../../base/hash.js";
import type { Database } from "./database.js";
import { LOCKS, PRIVATE } from "./schema.js";
import type { Transaction } from "./transaction.js";

const SCHEMA = "belay_jobs";
/** A ticket that was fetched and has not been dealt with by then is delivered again. */
const HELD_SECONDS = 5;
const ALWAYS = 2 ** 31 - 1;

export interface Waiting {
  queue: string;
  /** The runs whose tickets can be fetched now: whether there are any, and any that the asker did not know of. */
  due: boolean;
  unknown: boolean;
}

const opened = new WeakMap<Database, Promise<Tickets>>();

export function ticketsOf(database: Database): Promise<Tickets> {
  const tickets = opened.get(database) ?? Tickets.open(database);
  opened.set(database, tickets);
  tickets.catch(() => opened.delete(database));
  return tickets;
}

export class Tickets {
  readonly #database: Database;
  readonly #boss: PgBoss;
  readonly #queues = new Set<string>();

  private constructor(database: Database) {
    this.#database = database;
    this.#boss = new PgBoss({
      db: through(database.query.bind(database)),
      schema: SCHEMA,
      supervise: false,
      schedule: false,
    });
  }

  static async open(database: Database): Promise<Tickets> {
    const tickets = new Tickets(database);
    await tickets.#boss.start();
    return tickets;
  }

  /** `at` is when it may be fetched, if not at once. */
  async send(transaction: Transaction, run: string, tickets: { queue: string; at?: number }[]): Promise<void> {
    const jobs = tickets.map(({ queue, at }) => ({
      id: idOf(run, queue),
      name: tableOf(queue),
      data: { run, queue },
      startAfter: at === undefined ? undefined : new Date(at),
      expireInSeconds: HELD_SECONDS,
      retryLimit: ALWAYS,
    }));
    for (const { name } of jobs) if (!this.#queues.has(name)) await this.#create(name);
    await this.#boss.insert(jobs, { db: within(transaction) });
  }

  async withdraw(transaction: Transaction, run: string, queue: string): Promise<void> {
    await this.#boss.deleteJob(tableOf(queue), idOf(run, queue), { db: within(transaction) });
  }

  /** The run of the queue's oldest ticket. */
  async fetch(queue: string): Promise<string | undefined> {
    const jot = this.#database.jot.bind(this.#database);
    const [job] = queue.startsWith(PRIVATE)
      ? await jot<{ data: { run: string } }>(
          `UPDATE ${SCHEMA}.job SET start_after = now() + expire_in WHERE name = '${PRIVATE}' AND id = (
            SELECT id FROM ${SCHEMA}.job WHERE name = '${PRIVATE}' AND data->>'queue' = $1 AND start_after < now()
            ORDER BY created_on LIMIT 1 FOR UPDATE SKIP LOCKED
          ) RETURNING data`,
          [queue],
        )
      : await this.#boss.fetch<{ run: string }>(queue, { batchSize: 1, priority: false, db: through(jot) });
    return job?.data.run;
  }

  /** Returns a fetched ticket to the end of its queue, for one who cannot do so in a turn on the run. */
  async putBack(run: string, queue: string): Promise<void> {
    await this.#database.jot(
      `UPDATE ${SCHEMA}.job SET (state, created_on, start_after) = ('created', now(), now()) WHERE name = $1 AND id = $2`,
      [tableOf(queue), idOf(run, queue)],
    );
  }

  /** The queues that have tickets. Those that were fetched by workers that died are put back. */
  async survey(knownRuns: string[]): Promise<Waiting[]> {
    const due = "state < 'active' AND start_after < now()";
    const queues = await this.#database.query<Waiting & { lapsed: boolean }>(
      `SELECT data->>'queue' AS queue, bool_or(${due}) AS due, bool_or(${due} AND data->>'run' <> ALL($1)) AS unknown,
        bool_or(state = 'active' AND started_on + expire_in < now()) AS lapsed
      FROM ${SCHEMA}.job GROUP BY 1`,
      [knownRuns],
    );
    if (queues.some(({ lapsed }) => lapsed)) await this.#boss.expire();
    return queues;
  }

  /** A queue is a table, and two that are made at once deadlock, so this takes a lock where `createQueue` has none. */
  async #create(queue: string): Promise<void> {
    const sql = `SELECT ${SCHEMA}.create_queue($1, '{"policy":"standard"}') FROM pg_advisory_xact_lock(${LOCKS.schema}, 0)`;
    if (!(await this.#boss.getQueue(queue))) await this.#database.query(sql, [queue]);
    this.#queues.add(queue);
  }
}

function through(query: (text: string, values?: unknown[]) => Promise<unknown[]>): PgBoss.Db {
  return { executeSql: async (text, values) => ({ rows: await query(text, values) }) };
}

/** The statement leaves with the commit, so pg-boss gets an empty row for an answer. */
function within(transaction: Transaction): PgBoss.Db {
  return through(async (text, values) => {
    transaction.send(text, values);
    return [{}];
  });
}

function tableOf(queue: string): string {
  return queue.startsWith(PRIVATE) ? PRIVATE : queue;
}

function idOf(run: string, queue: string): string {
  return sha256(`${run.toLowerCase()} ${queue}`).slice(0, 32);
}
