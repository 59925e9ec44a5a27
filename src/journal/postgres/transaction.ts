/** Statements are pipelined, so a lock is held for two round trips however much is written under it. */
import type pg from "pg";
import { explain, LostLock, willPass } from "./errors.js";
import { SILENCE_MS } from "./schema.js";

export interface Sql {
  query<Row>(text: string, values?: unknown[]): Promise<Row[]>;
}

const names = new Map<string, string>();

/** One with values is prepared once for each connection. */
export function statement(text: string, values?: unknown[]): pg.QueryConfig {
  if (values === undefined) return { text };
  if (!names.has(text)) names.set(text, `belay${names.size}`);
  return { name: names.get(text), text, values };
}

/** The statements that are given before the process next waits leave in one packet. */
export async function pipe<Row>(client: pg.PoolClient, text: string, values?: unknown[]): Promise<Row[]> {
  const { stream } = client.connection;
  stream.cork();
  process.nextTick(() => stream.uncork());
  return (await client.query(statement(text, values))).rows;
}

/** Holds a run's write lock until it ends. */
export class Transaction implements Sql {
  readonly #client: pg.PoolClient;
  readonly #pulse: NodeJS.Timeout;
  readonly #ended: (busyMs: number) => void;
  readonly #cpu = process.cpuUsage();
  #failure: unknown;
  #over = false;

  constructor(client: pg.PoolClient, ended: (busyMs: number) => void) {
    this.#client = client;
    this.#ended = ended;
    this.#pulse = setInterval(() => this.send("SELECT"), SILENCE_MS / 4);
  }

  /** Once a statement has failed so do all that follow, since Postgres answers COMMIT by rolling back. */
  async query<Row>(text: string, values?: unknown[]): Promise<Row[]> {
    const rows = await pipe<Row>(this.#client, text, values).catch((error) => {
      this.#failure ??= error;
    });
    if (rows && this.#failure === undefined) return rows;
    throw willPass(this.#failure, true) ? new LostLock(this.#failure) : explain(this.#failure);
  }

  /** Does not wait for the answer. If it fails, so does the commit. */
  send(text: string, values?: unknown[]): void {
    this.query(text, values).catch(() => {});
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
