/**
 * Delivery, through pg-boss. A *ticket* is a job which says that a run has work for the workers of one queue. A run
 * has at most one in each, however many of its steps are ready: the worker that fetches it claims what it can, and
 * sends it again if any are left. It carries no right to anything, so one that is delivered twice does no harm.
 */
import PgBoss from "pg-boss";
import { sha256 } from "../../base/hash.js";
import type { Database, Sql } from "./database.js";
import { LOCKS } from "./schema.js";

const SCHEMA = "belay_jobs";
/** A ticket that was fetched and has not been dealt with by then is delivered again. */
const HELD_SECONDS = 5;
const ALWAYS = 2 ** 31 - 1;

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
    this.#boss = new PgBoss({ db: through(database), schema: SCHEMA, supervise: false, schedule: false });
  }

  static async open(database: Database): Promise<Tickets> {
    const tickets = new Tickets(database);
    await tickets.#boss.start();
    return tickets;
  }

  /** `at` is when it may be fetched, if not at once. */
  async send(transaction: Sql, run: string, tickets: { queue: string; at?: number }[]): Promise<void> {
    for (const { queue } of tickets) if (!this.#queues.has(queue)) await this.#create(queue);
    const jobs = tickets.map(({ queue, at }) => ({
      id: idOf(run),
      name: queue,
      data: { run },
      startAfter: at === undefined ? undefined : new Date(at),
      expireInSeconds: HELD_SECONDS,
      retryLimit: ALWAYS,
    }));
    await this.#boss.insert(jobs, { db: through(transaction) });
  }

  async withdraw(transaction: Sql, run: string, queue: string): Promise<void> {
    await this.#boss.deleteJob(queue, idOf(run), { db: through(transaction) });
  }

  /** The run of the queue's oldest ticket. */
  async fetch(queue: string): Promise<string | undefined> {
    return (await this.#boss.fetch<{ run: string }>(queue, { batchSize: 1, priority: false }))[0]?.data.run;
  }

  /** The queues that have tickets, and whether any can be fetched now. Those of workers that died are first put back. */
  async survey(): Promise<{ queue: string; due: boolean }[]> {
    const queues = await this.#database.query<{ queue: string; due: boolean; lapsed: boolean }>(
      `SELECT name AS queue, bool_or(state < 'active' AND start_after < now()) AS due,
        bool_or(state = 'active' AND started_on + expire_in < now()) AS lapsed
      FROM ${SCHEMA}.job GROUP BY name`,
      [],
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

function through(sql: Sql): PgBoss.Db {
  return { executeSql: async (text, values) => ({ rows: await sql.query(text, values) }) };
}

function idOf(run: string): string {
  return sha256(run.toLowerCase()).slice(0, 32);
}
