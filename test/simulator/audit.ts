/**
 * Follows the log as one more reader would, and puts every event through the checks. Only what was committed gets
 * here, and it has been through JSON.
 */
import { advance, begin } from "../../src/core/advance.js";
import type { Entry } from "../../src/core/records.js";
import type { Effect, State } from "../../src/core/state.js";
import type { Step } from "../../src/plan/plan.js";
import { checkAttempts } from "./checks/attempts.js";
import { checkBudget } from "./checks/budget.js";
import { checkErrands } from "./checks/errands.js";
import { checkFlow } from "./checks/flow.js";
import { checkGates } from "./checks/gates.js";
import { checkIndex } from "./checks/index.js";
import { LeaseBook } from "./checks/leases.js";
import { checkLoops } from "./checks/loops.js";
import { checkRepeats } from "./checks/repeats.js";
import { checkSame, Restorer } from "./checks/replay.js";
import { checkRoutes } from "./checks/routes.js";
import type { Coverage } from "./coverage.js";
import { type Check, type Moment, nodesOf } from "./moment.js";
import type { Random } from "./random.js";
import type { Storage } from "./storage.js";
import { broken } from "./violation.js";

/** Far more than any generated plan can need. */
const MOST_EVENTS = 50_000;

export class Audit {
  /** Never restored from a snapshot, so the checks can keep their books by node. */
  state: State;
  readonly events = [];
  entries = 0;
  readonly #effects: Effect[][] = [];
  readonly #times: number[] = [];
  readonly #storage: Storage;
  readonly #leases = new LeaseBook();
  readonly #restorer: Restorer;
  readonly #checks: Check[];
  #nodes: Moment["nodes"] = new Map();

  constructor(storage: Storage, random: Random, coverage: Coverage) {
    this.#storage = storage;
    this.#restorer = new Restorer(random);
    this.#checks = [
      (moment) => this.#leases.check(moment),
      checkGates(),
      checkAttempts(),
      checkRepeats(),
      checkBudget(),
      checkLoops(),
      checkErrands(),
      checkRoutes(),
      checkFlow(),
      ({ state, nodes }) => checkIndex(state, nodes),
      (moment) => coverage.note(moment),
    ];
  }

  /** `writer` is the process that decided the commit, and must have come to the same state by the same effects. */
  commit(body: string, writer?: { state: State; effects: Effect[][] }): void {
    const { at, events } = JSON.parse(body);
    const copies = JSON.parse(body).events;
    for (const [position, event] of events.entries()) {
      const moment = this.#apply(event, at);
      for (const check of this.#checks) check(moment);
      this.#restorer.follow(copies[position], moment);
    }
    if (writer) {
      checkSame(this.state, writer.state, "the writer's state");
      checkSame(this.#effects.slice(-events.length), writer.effects.slice(-events.length), "the writer's effects");
    }
    if (this.events.length > MOST_EVENTS) broken("settling", `the run has gone on for ${MOST_EVENTS} events`);
  }

  stepOf(token: string): Step {
    return this.#leases.granted.get(token).task.step;
  }

  holds(token: string, now: number): boolean {
    return this.#leases.current.get(token)?.expires > now;
  }

  /** The history entries of the whole run. */
  history() {
    return this.#effects.flat().flatMap((effect) => effect.entry ?? []);
  }

  trace(): string[] {
    const brief = (key, value) => (/^(hash|brief|plan|action|holder)$/.test(key) ? undefined : value);
    const line = (value) => JSON.stringify(value, brief).replaceAll('"', "");
    return this.events.map((event, position) => {
      const effects = (this.#effects[position] ?? []).map((effect) => `\n      -> ${line(effect.entry ?? effect)}`);
      return `${position} +${(this.#times[position] - this.#times[0]) / 1000}s ${line(event)}${effects.join("")}`;
    });
  }

  #apply(event, at: number): Moment {
    const before = this.#nodes;
    const lease = this.#leases.current.get(event.token);
    const subject = lease?.task ?? before.get(event.path);
    this.events.push(event);
    this.#times.push(at);
    this.#leases.admit(event, at);
    if (event.type === "started") this.state = begin(event, at);
    const effects = event.type === "started" ? [] : advance(this.state, event, at);
    this.#effects.push(effects);
    this.#nodes = nodesOf(this.state);
    const entries = [];
    const revoked = [];
    for (const effect of effects) {
      if (effect.type === "entry") entries.push({ entry: effect.entry, node: nodeOf(effect.entry, before) });
      if (effect.type === "revoke") revoked.push(this.#leases.granted.get(effect.token));
    }
    this.entries += entries.length;
    const text = (value) => this.#storage.text(value);
    return {
      event,
      at,
      effects,
      state: this.state,
      nodes: this.#nodes,
      before,
      subject,
      lease,
      entries,
      revoked,
      text,
    };
  }
}

/** A step that the rules skip never has a node, though one that an amendment has just reopened had the same path. */
function nodeOf({ path, status, reason }: Entry, nodes: Moment["nodes"]) {
  return status === "skipped" && /^(it uses|no route)/.test(reason) ? undefined : nodes.get(path);
}
