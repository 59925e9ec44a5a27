/**
 * Works on a run for as long as this process can move it. Each turn is one commit: it reports the jobs that have
 * finished, evaluates what follows, and claims the next. Any number of drivers may share a run.
 */
import { randomBytes } from "node:crypto";
import { setImmediate as nextTurn } from "node:timers/promises";
import { count } from "../../base/words.js";
import { COMMAND_LANE, driversAtWork, leaseMsOf, MERGE_LANE } from "../../core/leases.js";
import type { Effect, Task } from "../../core/state.js";
import { isWaiting } from "../../core/timers.js";
import { LostLock } from "../../journal/postgres/errors.js";
import { PostgresLog } from "../../journal/postgres/journal.js";
import type { Notice } from "../../workers/worker.js";
import { branchOf } from "../../workspace/git/names.js";
import { thisProcess } from "../../workspace/holder.js";
import { isDue } from "../evaluate/evaluate.js";
import type { Rehearsal } from "../evaluate/rehearsal.js";
import type { Role } from "../fleet/role.js";
import { eventOf, type RunEvent } from "../look/events.js";
import { bringUpToDate, reap, showAlive } from "../steer/act.js";
import { writeArtifacts } from "../store/artifacts.js";
import type { Run } from "../store/run.js";
import { Crew } from "./crew.js";
import { Dispatcher } from "./dispatch.js";
import type { Assignment } from "./jobs.js";
import { abandoned, isAway } from "./presence.js";
import { report } from "./reports.js";

/** How often a driver looks at the clock and at what other processes have done. */
const POLL_MS = 100;
/** Quick steps never leave the microtask queue, so signals and timers get their turn this often. */
const YIELD_MS = 20;
const FILES_MS = 1_000;

export interface DriveOptions {
  onEvent?: (event: RunEvent) => void;
  /** Pauses the run. A command that is not `idempotent` is left to finish, and all else is stopped. */
  signal?: AbortSignal;
  /** Stops those commands too. */
  force?: AbortSignal;
  /** How long to stay, with nothing to do, for a person or a host to answer. */
  lingerMs?: number;
  /** Returns rather than sit out a `wait` or an outage. */
  impatient?: boolean;
  /** Takes only these tasks, and does not wait for others. */
  only?: (task: Task) => boolean;
  rehearsal?: Rehearsal;
  /** Called once the run is known to have this driver. */
  onJoin?: () => void;
  /** A worker's. In a fleet, any other driver follows. */
  role?: Role;
}

export async function drive(run: Run, options: DriveOptions = {}): Promise<void> {
  if (options.role || !(run.log instanceof PostgresLog)) return new Driver(run, options).drive();
  const { Follower } = await import("../fleet/follower.js");
  const role = new Follower(run, await run.openPost(run.log), await run.site.workers.servers(), options);
  return new Driver(run, { ...options, role }).drive();
}

class Driver {
  readonly #id = randomBytes(4).toString("hex");
  readonly #run: Run;
  readonly #options: DriveOptions;
  readonly #crew: Crew;
  readonly #dispatcher: Dispatcher;
  readonly #leaving = new AbortController();
  #woken = false;
  #sleeper: (() => void) | undefined;
  #timer: NodeJS.Timeout | undefined;
  #polled = true;
  #stopping = false;
  #over = false;
  #merged = false;
  #busyAt = 0;
  /** How many of the crew's results the last turn reported. They are kept until it has been stored. */
  #reported = 0;
  #turnAt: number | undefined;
  /** The caller has heard of the commits up to this row, should they be replayed. */
  #toldRow = 0;
  /** The first error of the caller's `onEvent`, which must not be allowed to break a commit. */
  #thrown: { error: unknown } | undefined;

  constructor(run: Run, options: DriveOptions) {
    this.#run = run;
    this.#options = options;
    this.#crew = new Crew(run.id, this.#wake);
    const { only = () => true } = options;
    const { signal } = this.#leaving;
    this.#dispatcher = new Dispatcher(run, {
      driver: this.#id,
      wants: only,
      role: options.role,
      rehearsing: options.rehearsal !== undefined,
      wake: this.#wake,
      notify: this.#notify,
      signal,
    });
  }

  async drive(): Promise<void> {
    const run = this.#run;
    const { role } = this.#options;
    this.#pollLater();
    role?.begin({ id: this.#id, wake: this.#wake, tell: (message) => this.#notify({ message }) });
    run.listener = this.#hear;
    try {
      while (!this.#over) {
        await this.#loop();
        const { row } = run.head;
        await this.#writeFiles();
        await this.#tidyWorkspace();
        await this.#transact(() => this.#leave(row));
      }
    } catch (error) {
      abandoned.add(this.#id);
      this.#crew.stopAll(false);
      throw error;
    } finally {
      clearTimeout(this.#timer);
      role?.end();
      this.#leaving.abort();
      run.listener = undefined;
    }
    if (this.#thrown) throw this.#thrown.error;
  }

  /** Whoever has added work since the last turn, at `row`, saw this driver and started no other. It looks again. */
  #leave(row: number): void {
    const run = this.#run;
    const { only, role } = this.#options;
    this.#over = run.head.row === row || this.#stopping || !!only || !!role;
    if (!this.#over) return;
    if (run.state.drivers[this.#id]) run.emit({ type: "left", driver: this.#id });
    run.settleUp();
  }

  async #loop(): Promise<void> {
    let [yieldedAt, filedAt, joined] = [performance.now(), performance.now(), false];
    while (!this.#over) {
      this.#woken = false;
      const assignments = await this.#transact(this.#turn);
      this.#turnAt = this.#run.now;
      this.#crew.finished.splice(0, this.#reported);
      if (!joined) this.#options.onJoin?.();
      joined = true;
      const now = performance.now();
      // A command may read the files of the steps before it.
      if (
        this.#run.filed < this.#run.state.artifactChanges &&
        (now - filedAt > FILES_MS || assignments.some(isCommand))
      ) {
        await this.#writeFiles();
        filedAt = performance.now();
      }
      for (const assignment of assignments) this.#crew.start(assignment);
      if (this.#hasFiles) await this.#releaseWorktrees(assignments);
      if (now - yieldedAt > YIELD_MS) {
        await nextTurn();
        yieldedAt = performance.now();
      }
      if (!this.#woken && !this.#over) {
        await new Promise<void>((resolve) => {
          this.#sleeper = resolve;
        });
      }
    }
  }

  /** A turn that lost its connection has stored nothing, and is taken again. */
  #transact<T>(decide: () => T | Promise<T>): Promise<T> {
    const run = this.#run;
    if (!(run.log instanceof PostgresLog)) return run.transact(decide);
    return run.transact(decide).catch((error) => {
      if (!(error instanceof LostLock)) throw error;
      this.#toldRow = Math.max(this.#toldRow, run.head.row);
      return this.#transact(decide);
    });
  }

  readonly #turn = async (): Promise<Assignment[]> => {
    const run = this.#run;
    const { state } = run;
    this.#attend();
    const finished = this.#crew.finished.slice();
    this.#reported = finished.length;
    for (const { assignment, result } of finished) {
      if (state.settings.fleet && state.status === "running" && !state.index.leases.has(assignment.lease.token))
        this.#notify({ message: `The lease on ${assignment.step} had ended, so its result was refused.` });
      await report(run, assignment.lease, result);
    }
    await bringUpToDate(run, this.#options.rehearsal);
    this.#heedSignals();
    const going = state.status === "running" && !this.#stopping;
    const assignments = going ? await this.#dispatcher.claim(!this.#options.impatient) : [];
    const more = going && isDue(run);
    if (more) this.#wake();
    const idle = assignments.length === 0 && this.#crew.size === this.#reported && !more;
    const { role } = this.#options;
    const alone = idle && going && this.#hasCauseToStay();
    const stays = role ? (await role.stays({ alone, preparing: this.#dispatcher.preparing })) && going : alone;
    this.#over = idle && !(stays && state.status === "running");
    return assignments;
  };

  /** Shows that this process is alive before any timer is looked at, so that a sleep does not cost it its leases. */
  #attend(): void {
    const run = this.#run;
    const sleptMs = run.now - (this.#turnAt ?? run.now);
    if (sleptMs > leaseMsOf(run.state) / 2) this.#forgive(sleptMs);
    showAlive(run, this.#id, thisProcess(), run.post && this.#options.role?.worker);
    if (this.#polled) reap(run, this.#id);
    this.#polled = false;
  }

  /** If this process slept, so may every other actor have. Those whose leases ran out meanwhile get the time back. */
  #forgive(sleptMs: number): void {
    const run = this.#run;
    const lapsed = (expires: number): boolean => expires > run.now - sleptMs && expires <= run.now;
    for (const [driver, { expires }] of Object.entries(run.state.drivers))
      if (lapsed(expires)) run.emit({ type: "beat", driver });
    for (const [token, { lease }] of run.state.index.leases)
      if (lease?.expires !== undefined && lapsed(lease.expires))
        run.emit({ type: "renewed", token, expires: lease.expires + sleptMs });
  }

  #hasCauseToStay(): boolean {
    const { state, now } = this.#run;
    const { impatient, only, lingerMs = 0 } = this.#options;
    if (state.status !== "running") return false;

    const busy = this.#dispatcher.expecting || (!only && !impatient && (driversAtWork(state) || isWaiting(state)));
    if (busy || this.#busyAt < state.now) this.#busyAt = busy ? now : state.now;
    return busy || (now - this.#busyAt < lingerMs && Object.keys(state.stalls).length === 0);
  }

  #heedSignals(): void {
    const { signal, force } = this.#options;
    if (force?.aborted) this.#crew.stopAll(false);
    if (this.#stopping || !(signal?.aborted || force?.aborted || this.#thrown)) return;
    this.#stopping = true;
    this.#leaving.abort();
    const spared = this.#crew.stopAll(!force?.aborted);
    if (spared.length > 0)
      this.#notify({ message: `Waiting for ${count(spared.length, "command")} to finish (${spared[0]}).` });
  }

  /** A worker keeps no copies of other folders' artifacts. */
  #writeFiles(): Promise<void> | undefined {
    const { rehearsal, role } = this.#options;
    return rehearsal || (role?.worker && isAway(this.#run)) ? undefined : writeArtifacts(this.#run);
  }

  get #hasFiles(): boolean {
    return this.#run.state.branch !== undefined && !this.#run.post?.lacksClone;
  }

  async #releaseWorktrees(started: Assignment[]): Promise<void> {
    const { nodes } = this.#run.state.index;
    this.#merged ||= started.some(({ lease }) => lease.lane === MERGE_LANE);
    const workshop = await (await import("../files/workshop.js")).workshopOf(this.#run);
    await workshop.releaseAll((step) => (nodes.get(step) as Task | undefined)?.dialogue !== undefined);
  }

  /** A merge that was stopped may have left the git branch a commit ahead of the journal. */
  async #tidyWorkspace(): Promise<void> {
    const { id, state } = this.#run;
    if (!state.branch || !this.#hasFiles) return;
    const workshop = await (await import("../files/workshop.js")).workshopOf(this.#run);
    await workshop.releaseAll();

    if (state.settings.fleet) return workshop.repository.follow(id, state.branch.head);
    if (!this.#options.rehearsal) await (await import("../files/hosts.js")).takeBack(this.#run);
    if (!this.#merged || state.index.active.get(MERGE_LANE)) return;
    if (await workshop.repository.moveBranch(id, state.branch.head, state.branch.head)) return;
    this.#notify({
      message: `${branchOf(id)} is checked out, so it was not moved. The work is at ${state.branch.head}.`,
    });
  }

  readonly #wake = (): void => {
    this.#woken = true;
    this.#sleeper?.();
    this.#sleeper = undefined;
  };

  #pollLater(): void {
    this.#timer = setTimeout(this.#poll, this.#options.role?.pollMs ?? POLL_MS);
  }

  readonly #poll = (): void => {
    this.#pollLater();
    this.#polled = true;
    this.#crew.sweep();
    this.#wake();
  };

  readonly #hear = (effect: Effect): void => {
    if (effect.type === "revoke") this.#crew.stop(effect.token);
    else if (this.#options.onEvent && this.#run.head.row >= this.#toldRow) this.#tell(eventOf(this.#run.id, effect));
  };

  readonly #notify = (notice: Notice): void => {
    this.#tell({ type: "notice", run: this.#run.id, ...notice });
  };

  #tell(event: RunEvent | undefined): void {
    try {
      if (event) this.#options.onEvent?.(event);
    } catch (error) {
      this.#thrown ??= { error };
    }
  }
}

function isCommand({ lease }: Assignment): boolean {
  return lease.lane === COMMAND_LANE;
}
