/** One worker process: which work it can take, and its room, shared among the runs that it has a shift on. */
import { messageOf } from "../../base/errors.js";
import { own } from "../../base/json.js";
import { homesOf } from "../../journal/folder.js";
import { REMOTE_VARIABLE } from "../../workspace/git/names.js";
import { canServe } from "../drive/dispatch.js";
import { drive } from "../drive/driver.js";
import type { RunEvent } from "../look/events.js";
import type { Site } from "../site.js";
import { Run } from "../store/run.js";
import { isModelLane, type Need, needIn } from "./needs.js";
import { Shift } from "./shift.js";

export interface WorkOptions {
  /** How many steps it holds at once, over all runs. By default 8. */
  concurrency?: number;
  /** Hears what happens in the runs that it is working on. A notice about the worker itself has an empty `run`. */
  onEvent?: (event: RunEvent) => void;
  /** Drains it: it takes nothing more, and ends when what it holds is done. */
  signal?: AbortSignal;
}

export interface Orders extends WorkOptions {
  /** Gives its steps back unfinished, but for commands that are not `idempotent`. */
  stop?: AbortSignal;
  /** Stops those too. */
  force?: AbortSignal;
}

export const CONCURRENCY = 8;
/** What it lacked may have come since, such as a remote that was down, or another folder's name. */
const RECHECK_MS = 30_000;

export class Station {
  readonly site: Site;
  readonly #orders: Orders;
  readonly #shifts = new Map<string, { shift: Shift; over: Promise<void> }>();
  readonly #verdicts = new Map<string, Promise<boolean>>();
  /** Runs that it has just failed on. If the fault is its own, each new try would cost them the calls in flight. */
  readonly #shunned = new Set<string>();
  readonly #told = new Set<string>();
  /** The queues that it has found it can serve. */
  readonly queues = new Set<string>();

  constructor(site: Site, orders: Orders) {
    this.site = site;
    this.#orders = orders;
  }

  get draining(): boolean {
    const { signal, stop, force } = this.#orders;
    return Boolean(signal?.aborted || stop?.aborted || force?.aborted);
  }

  /** The runs that it has a shift on. */
  get runs(): string[] {
    return [...this.#shifts.keys()];
  }

  /** Steps that it could still take. */
  get room(): number {
    let room = this.#orders.concurrency ?? CONCURRENCY;
    for (const { shift } of this.#shifts.values()) room -= shift.leases;
    return room;
  }

  /** Whether a run is waiting here that has not been given a single place. */
  get crowded(): boolean {
    return [...this.#shifts.values()].some(({ shift }) => shift.hungry && shift.leases === 0);
  }

  /** A free place goes to the run that has fewest, so that a large run cannot keep a small one waiting. */
  hasRoomFor(asker: Shift): boolean {
    let ahead = 0;
    for (const { shift } of this.#shifts.values())
      if (shift.hungry && (shift.leases - asker.leases || shift.busyAt - asker.busyAt) < 0) ahead++;
    return !this.draining && this.room > ahead;
  }

  shareRoom(from: Shift): void {
    for (const { shift } of this.#shifts.values())
      if (shift !== from && shift.hungry && this.hasRoomFor(shift)) shift.wake();
  }

  serves(queue: string): Promise<boolean> {
    const verdict = this.#verdicts.get(queue) ?? this.#judge(queue);
    this.#verdicts.set(queue, verdict);
    return verdict;
  }

  /** For use in a transaction, which cannot wait for a model to be opened. */
  isKnownToServe(queue: string): boolean {
    if (!this.#verdicts.has(queue)) void this.serves(queue);
    return this.queues.has(queue);
  }

  /** Has a shift look at the run, unless it will not. If the shift fails, the ticket moves on in a few seconds. */
  attend(id: string, ticket?: string): boolean {
    if (this.draining || this.#shunned.has(id)) return false;
    const known = this.#shifts.get(id);
    if (known) {
      if (ticket) known.shift.tickets.add(ticket);
      known.shift.wake();
      return true;
    }
    const run = new Run(this.site, id);
    const shift = new Shift(this, run);
    if (ticket) shift.tickets.add(ticket);
    const over = this.#work(run, shift)
      .catch((error) => {
        this.tell(`Left for now: ${run.mask(messageOf(error))}`, id);
        this.#shunned.add(id);
        setTimeout(() => this.#shunned.delete(id), RECHECK_MS).unref();
      })
      .finally(() => this.#shifts.delete(id));
    this.#shifts.set(id, { shift, over });
    return true;
  }

  async idle(): Promise<void> {
    this.#wakeAll();
    await Promise.all([...this.#shifts.values()].map(({ over }) => over));
  }

  tell(message: string, run = ""): void {
    this.#orders.onEvent?.({ type: "notice", run, message });
  }

  async #work(run: Run, role: Shift): Promise<void> {
    const { onEvent, stop, force } = this.#orders;
    await run.load();
    // A ticket can come while its driver is leaving.
    do await drive(run, { role, onEvent, signal: stop, force });
    while (role.tickets.size > 0);
  }

  #wakeAll(): void {
    for (const { shift } of this.#shifts.values()) shift.wake();
  }

  async #judge(queue: string): Promise<boolean> {
    const need = needIn(queue);
    const { site } = this;
    try {
      if (canServe(site, need) && (!need.home || homesOf(site.dir).includes(need.home))) {
        await this.#check(need);
        this.queues.add(queue);
        this.#wakeAll();
        return true;
      }
    } catch (error) {
      const message = `Leaving some steps to other workers: ${messageOf(error)}`;
      if (!this.#told.has(message)) this.tell(message);
      this.#told.add(message);
    }
    setTimeout(() => this.#verdicts.delete(queue), RECHECK_MS).unref();
    return false;
  }

  /** A worker that lacks a key must not take the step, since that would pause the run for those that have one. */
  async #check({ lane, servers, clone }: Need): Promise<void> {
    const { site } = this;
    const { mcp = {} } = await site.workers.config();
    if (isModelLane(lane)) await site.workers.open(lane);
    for (const server of servers) if (!own(mcp, server)) throw new Error(`belay.yaml has no MCP server ${server}.`);
    if (!clone) return;
    const { remote } = await site.repository();
    if (!remote) throw new Error(`Their runs work on files, and ${REMOTE_VARIABLE} is not set.`);
    if (!(await remote.clones()).includes(clone))
      throw new Error("Their runs work on another repository, or in another folder of this one.");
    const problem = await (await import("../../workspace/sandbox/sandbox.js")).sandboxProblem();
    if (problem) throw new Error(problem);
  }
}
