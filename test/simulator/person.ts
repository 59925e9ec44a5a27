/** The run's owner, who deals with what `status` says it is waiting for, and sometimes meddles. */

import { decide } from "../../src/engine/protocol.js";
import type { Run } from "../../src/engine/run.js";
import { statusOf } from "../../src/engine/status.js";
import * as steer from "../../src/engine/steer.js";
import type { Wait } from "../../src/engine/waits.js";
import { amendSource } from "../../src/plan/amend.js";
import type { Author } from "./plans.js";
import { refusalOf, type World } from "./world.js";

export class Person {
  readonly #world: World;
  readonly #run: Run;
  readonly #author: Author;

  constructor(world: World, run: Run, author: Author) {
    this.#world = world;
    this.#run = run;
    this.#author = author;
  }

  /** Knows only what `status` says, so a pause that it does not show is never dealt with. */
  async attend(): Promise<Wait[]> {
    const { calm, random } = this.#world;
    await this.#run.transact(() => {});
    const { status, waiting } = await statusOf(this.#run, false);
    if (status === "cancelled") await this.resume();
    for (const wait of waiting) if (calm || random.chance(0.7)) await refusalOf(() => this.#dealWith(wait));
    return waiting;
  }

  resume() {
    return refusalOf(() => steer.reopen(this.#run, this.#overrides()));
  }

  cancel() {
    return refusalOf(() => steer.cancel(this.#run));
  }

  retry() {
    const { random, audit } = this.#world;
    const source = this.#source();
    const options = this.#overrides();
    if (random.chance(0.2)) options.step = random.pick(Object.keys(source.steps));
    if (random.chance(0.25))
      options.plan = amendSource(source, { base: audit.state.revision, ...this.#author.amendment(source.steps) });
    return refusalOf(() => steer.retry(this.#run, options));
  }

  amend() {
    const { random, audit } = this.#world;
    const base = audit.state.revision - (random.chance(0.05) ? 1 : 0);
    const amendment = { base, ...this.#author.amendment(this.#source().steps) };
    return refusalOf(() => steer.amend(this.#run, amendment, steer.DEFAULT_OWNER));
  }

  close() {
    return refusalOf(() => steer.close(this.#run, steer.DEFAULT_OWNER));
  }

  async #dealWith({ cause, step, until, next }: Wait): Promise<unknown> {
    const { random, calm, workforce } = this.#world;
    const run = this.#run;
    switch (cause) {
      case "approval":
        return decide(run, step, random.chance(0.85), { note: "good" });
      case "unknown": {
        const task = run.state.index.nodes.get(step);
        if (task === undefined || random.chance(0.5)) return steer.retry(run, { step });
        return decide(run, step, random.chance(0.7), { output: workforce.output(task.step) });
      }
      case "budget": {
        const [, measure, amount] = /--budget (\w+)=(\S+)/.exec(next);
        const budget = { [measure]: Math.max(Number(amount), run.state.account.budget[measure] ?? 0) };
        return steer.reopen(run, { budget });
      }
      case "outage":
      case "setup":
      case "gate":
        return until === undefined ? this.resume() : undefined;
      case "amendment":
        return calm || random.chance(0.3) ? this.close() : this.amend();
    }
  }

  #overrides() {
    const { random, calm } = this.#world;
    return !calm && random.chance(0.25) ? { worker: random.pick(["cheap", "strong", "host"]) } : {};
  }

  #source() {
    const { audit, storage } = this.#world;
    return JSON.parse(storage.text(audit.state.source)).plan;
  }
}
