/** What a transaction on Postgres stores beside its commit: the run's tickets, and its use of each model. */
import { own } from "../../base/json.js";
import type { State } from "../../core/state.js";
import { homeOf } from "../../journal/folder.js";
import type { Database } from "../../journal/postgres/database.js";
import type { PostgresLog } from "../../journal/postgres/journal.js";
import { askFor, leaveLanes, noteUse, type Others, type Use } from "../../journal/postgres/lanes.js";
import { LOCKS } from "../../journal/postgres/schema.js";
import { type Tickets, ticketsOf } from "../../journal/postgres/tickets.js";
import type { Run } from "../store/run.js";
import { isModelLane, needIn, queuesOf } from "./needs.js";

/** Announced beside the names of queues, when a run has ended or has work for its own folder. */
export const newsOf = (run: string): string => `run=${run}`;

export async function postOf(run: Run, log: PostgresLog): Promise<Post> {
  const database = await log.journal.database();
  return new Post(run, log, database, await ticketsOf(database));
}

export class Post {
  readonly database: Database;
  /** The run works on files that this process cannot reach. It leaves them, and every expression, to one that can. */
  lacksClone = false;
  readonly #run: Run;
  readonly #log: PostgresLog;
  readonly #tickets: Tickets;
  #before = { queues: new Map<string, number>(), uses: new Map<string, Use>(), running: false };
  readonly #returned = new Map<string, number>();
  #written = false;
  #hasRemote: boolean | undefined;

  constructor(run: Run, log: PostgresLog, database: Database, tickets: Tickets) {
    this.#run = run;
    this.#log = log;
    this.database = database;
    this.#tickets = tickets;
  }

  /** The tickets always agree with the log, so what the run has now need not be read. */
  async begin(): Promise<void> {
    const { exists, state, now, site } = this.#run;
    if (exists && state.settings.fleet?.clone) {
      this.#hasRemote ??= (await site.repository().catch(() => undefined))?.remote !== undefined;
      this.lacksClone = !this.#hasRemote;
    }
    const running = exists && state.status === "running";
    this.#before = { queues: queuesOf(state, now), uses: running ? usesOf(state) : new Map(), running };
    this.#returned.clear();
    this.#written = false;
  }

  /** Gives back a ticket that was fetched. If it is still needed, it goes to the next worker no sooner than `at`. */
  giveBack(queue: string, at: number): void {
    this.#returned.set(queue, at);
  }

  others(lanes: string[]): Promise<Map<string, Others>> {
    this.#written = true;
    return askFor(this.#log.transaction, this.#run.id, lanes, this.database.recovering ? 0 : this.#run.now);
  }

  /** For a decision that rests on the folder's other runs. On SQLite the write lock covers those already. */
  async lockFolder(): Promise<void> {
    const sql = `SELECT pg_advisory_xact_lock(${LOCKS.folder}, hashtext($1))`;
    await this.#log.transaction.query(sql, [homeOf(this.#run.site.dir)]);
  }

  /** Commits by itself only if the transaction has no events. */
  async end(): Promise<void> {
    if (this.#run.staged > 0 || this.#returned.size > 0) {
      this.#noteUses();
      await this.#sendTickets();
    }
    if (this.#run.staged === 0 && this.#written) await this.#log.transaction.end("COMMIT");
  }

  async #sendTickets(): Promise<void> {
    const { id, state, now } = this.#run;
    const { transaction } = this.#log;
    const [before, after] = [this.#before.queues, queuesOf(state, now)];
    const sent: { queue: string; at?: number }[] = [];
    for (const queue of new Set([...before.keys(), ...after.keys(), ...this.#returned.keys()])) {
      const [was, is, returned] = [before.get(queue), after.get(queue), this.#returned.get(queue)];
      // One that comes too early is only sent again, which is cheaper than moving it at every commit.
      if (was !== undefined && is !== undefined && is >= was && returned === undefined) continue;
      this.#written = true;
      if (was !== undefined || returned !== undefined) await this.#tickets.withdraw(transaction, id, queue);
      const at = is && Math.max(is, returned ?? 0);
      if (at !== undefined) sent.push({ queue, at: at > now ? at : undefined });
    }
    if (sent.length > 0) await this.#tickets.send(transaction, id, sent);
    const news = sent.filter(({ at }) => at === undefined).map(({ queue }) => queue);
    if (this.#ended || news.some((queue) => needIn(queue).home)) news.push(newsOf(id));
    if (news.length > 0) this.database.announce(transaction, news);
  }

  get #ended(): boolean {
    return this.#before.running && this.#run.state.status !== "running";
  }

  #noteUses(): void {
    const { id, state } = this.#run;
    const { transaction } = this.#log;
    if (this.#ended) leaveLanes(transaction, id);
    if (state.status !== "running") return;
    const [before, after] = [this.#before.uses, usesOf(state)];
    for (const lane of new Set([...before.keys(), ...after.keys()])) {
      const [was = IDLE, is = IDLE] = [before.get(lane), after.get(lane)];
      if (was.active !== is.active || was.lapses !== is.lapses || was.until !== is.until)
        noteUse(transaction, id, lane, is);
    }
  }
}

const IDLE: Use = { active: 0, lapses: null, until: null };
/** `lapses` is rounded up to this, so that it is not written at every commit. */
const LAPSE_GRAIN_MS = 5_000;

function usesOf({ index, stalls, drivers }: State): Map<string, Use> {
  const lanes = [...index.active.keys(), ...Object.keys(stalls)].filter(isModelLane);
  const expires = Math.max(0, ...Object.values(drivers).map(({ leases, expires }) => (leases > 0 ? expires : 0)));
  const lapses = Math.ceil(expires / LAPSE_GRAIN_MS) * LAPSE_GRAIN_MS;
  const useOf = (lane: string, active = index.active.get(lane) ?? 0): Use => ({
    active,
    lapses: active > 0 ? lapses : null,
    until: own(stalls, lane)?.until ?? null,
  });
  return new Map(lanes.map((lane) => [lane, useOf(lane)]));
}
