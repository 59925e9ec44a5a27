/** Processes that work on the run. A turn is the engine's driver's, less what hangs on its real timers. */
import { Crew } from "../../src/engine/drive/crew.js";
import { Dispatcher } from "../../src/engine/drive/dispatch.js";
import { abandoned } from "../../src/engine/drive/presence.js";
import { report } from "../../src/engine/drive/reports.js";
import { bringUpToDate, reap, showAlive } from "../../src/engine/steer/act.js";
import type { Run } from "../../src/engine/store/run.js";
import { broken } from "./violation.js";
import { refusalOf, type World } from "./world.js";

/** Whether a process on another machine lives cannot be seen, so only its silence gives it away. */
const HOLDER = { machine: "elsewhere", pid: 1, started: "0" };

export class Drivers {
  readonly #world: World;
  #alive: Driver[] = [];
  #started = 0;
  /** The tokens of every result that a driver has committed. */
  #reportedTokens = 0;

  constructor(world: World) {
    this.#world = world;
    abandoned.clear();
  }

  async start(capabilities = this.#world.random.chance(0.7) ? ["gpu"] : []): Promise<void> {
    if (this.#alive.length === 3 && !this.#world.calm) return;
    this.#alive.push(new Driver(this.#world, `d${++this.#started}`, await this.#world.open(capabilities)));
    if (this.#alive.length > 1) this.#world.coverage.count("several drivers");
  }

  async turn(): Promise<void> {
    if (this.#alive.length === 0) await this.start();
    const driver = this.#world.random.pick(this.#alive);
    if (driver.asleepUntil <= this.#world.now) await this.#turn(driver);
  }

  async turnAll(): Promise<void> {
    for (const driver of this.#alive) await this.#turn(driver);
  }

  /** It may wake to find that its leases have gone to others. */
  stall(): void {
    const { random, now } = this.#world;
    if (this.#alive.length > 0) random.pick(this.#alive).asleepUntil = now + random.pick([20_000, 90_000]);
  }

  kill(driver = this.#world.random.pick(this.#alive)): void {
    if (driver === undefined) return;
    this.#alive = this.#alive.filter((other) => other !== driver);
    if (this.#world.random.chance(0.5)) abandoned.add(driver.id);
  }

  /** As on a second Ctrl-C, though this one then goes on working. */
  interrupt(): void {
    this.#world.random.pick(this.#alive)?.crew.stopAll(false);
  }

  async #turn(driver: Driver): Promise<void> {
    const results = driver.crew.finished.map(({ result }) => result);
    if (await refusalOf(() => driver.turn())) return this.kill(driver);
    for (const { usage } of results) if (usage) this.#reportedTokens += usage.inputTokens + usage.outputTokens;
    const { spent, reserved, unconfirmed } = this.#world.audit.state.account;
    const [certain, ...possible] = [spent, reserved, unconfirmed].map((sum) => sum.inputTokens + sum.outputTokens);
    if (certain !== this.#reportedTokens)
      broken("charges", `workers reported ${this.#reportedTokens} tokens, and the run has spent ${certain}`);
    if (certain + possible[0] + possible[1] < this.#world.workforce.billedTokens)
      broken("charges", "providers have billed for more than the run has spent, reserved and left unconfirmed");
  }
}

class Driver {
  readonly id: string;
  readonly crew: Crew;
  asleepUntil = 0;
  readonly #world: World;
  readonly #run: Run;
  readonly #dispatcher: Dispatcher;

  constructor(world: World, id: string, run: Run) {
    const ignore = () => {};
    this.id = id;
    this.crew = new Crew(run.id, ignore);
    this.#world = world;
    this.#run = run;
    this.#dispatcher = new Dispatcher(run, {
      driver: id,
      wants: () => true,
      rehearsing: false,
      wake: ignore,
      notify: ignore,
      signal: new AbortController().signal,
    });
    run.listener = (effect) => effect.type === "revoke" && this.crew.stop(effect.token);
  }

  async turn(): Promise<void> {
    const run = this.#run;
    const finished = this.crew.finished.splice(0);
    const assignments = await run.transact(async () => {
      showAlive(run, this.id, HOLDER);
      reap(run, this.id);
      for (const { assignment, result } of finished) await this.#report(assignment.lease, result);
      await bringUpToDate(run);
      return run.state.status === "running" ? this.#dispatcher.claim(true) : [];
    });
    for (const assignment of assignments) {
      const step = this.#world.audit.stepOf(assignment.lease.token);
      this.crew.start({ ...assignment, perform: this.#world.workforce.perform(step, assignment) });
    }
  }

  async #report(lease, result): Promise<void> {
    const { random, coverage, calm } = this.#world;
    const run = this.#run;
    if (!run.state.index.leases.has(lease.token)) coverage.count("driver answers late");
    await report(run, lease, result);
    if (calm || !random.chance(0.05)) return;
    coverage.count("driver answers twice");
    const staged = run.staged;
    await report(run, lease, { ...result, usage: undefined });
    if (run.staged !== staged) broken("stale tokens", `a second answer under ${lease.token} changed the run`);
  }
}
