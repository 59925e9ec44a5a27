/** The run's owner, who deals with what `status` says it is waiting for, and sometimes meddles. */
import { graphOf } from "../../src/core/graph.js";
import { statusOf } from "../../src/engine/look/status.js";
import type { Wait } from "../../src/engine/look/waits.js";
import { decide } from "../../src/engine/steer/decisions.js";
import * as steer from "../../src/engine/steer/steer.js";
import type { Run } from "../../src/engine/store/run.js";
import { compile } from "../../src/plan/compile.js";
import type { Plan } from "../../src/plan/plan.js";
import { checkSame } from "./checks/replay.js";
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
    return refusalOf(() => steer.resume(this.#run, this.#overrides()));
  }

  cancel() {
    return refusalOf(() => steer.cancel(this.#run));
  }

  retry() {
    const { random } = this.#world;
    const source = this.#source().plan;
    const options = this.#overrides();
    if (random.chance(0.2)) options.step = random.pick(Object.keys(source.steps));
    if (random.chance(0.25)) options.plan = amended(source, this.#author.amendment(source.steps));
    return refusalOf(() => steer.retry(this.#run, options));
  }

  /** The engine freezes and links only what an amendment touches, and must end where doing it all again would. */
  async amend() {
    const { random, audit } = this.#world;
    const { revision } = audit.state;
    const base = revision - (random.chance(0.05) ? 1 : 0);
    const { plan, files } = this.#source();
    const amendment = { base, ...this.#author.amendment(plan.steps) };
    const refusal = await refusalOf(() => steer.amend(this.#run, amendment, steer.DEFAULT_OWNER));
    const applied = audit.state.revision > revision;
    if (!applied && refusal !== "BAD_PLAN") return refusal;
    let whole: Plan | undefined;
    await refusalOf(async () => {
      whole = compile(amended(plan, amendment), { readFile: (path) => files[path] ?? missing(path) }).plan;
    });
    checkSame(applied, whole !== undefined, "whether the amended plan is sound");
    if (whole) checkSame(graphOf(whole), graphOf(audit.state.root.plan), "the amended graph");
    return refusal;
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
        return steer.resume(run, { budget });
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
    const upTo = (ref) => {
      const link = JSON.parse(storage.text(ref ?? audit.state.source));
      if (!ref) return link;
      const { plan, files } = upTo(link.before);
      return { plan: amended(plan, { add: link.written, drop: link.drop }), files: { ...files, ...link.files } };
    };
    return upTo(audit.state.amendment);
  }
}

function amended(plan, { add = {}, replace = {}, drop = [] }) {
  const steps = Object.entries({ ...plan.steps, ...replace, ...add }).filter(([id]) => !drop.includes(id));
  return { ...plan, steps: Object.fromEntries(steps) };
}

function missing(path: string): never {
  throw new Error(`There is no file ${path}`);
}
