/**
 * Plans as a user would write them. Every gate, route and condition looks for a word in an output, so any step can
 * follow any other, and what a worker says decides what happens.
 */
import { BelayError } from "../../src/base/errors.js";
import { compile } from "../../src/plan/compile.js";
import type { Random } from "./random.js";

export const VERDICTS = ["pass", "redo", "other"];

const VERBS = { ask: 6, run: 3, call: 2, value: 1.5, read: 0.4, approve: 0.7, wait: 0.7 };
const NESTINGS = { steps: 2.5, file: 0.6, computed: 0.4 };
const FEATURES = {
  uses: 0.4,
  needs: 0.15,
  when: 0.08,
  loop: 0.2,
  routes: 0.25,
  tolerate: 0.2,
  gates: 0.25,
  modelGates: 0.07,
  polls: 0.08,
  budget: 0.25,
};
const MINDS = { bold: { instruction: "Be bold." }, wary: { role: "audit", forbidden: "Guessing" } };
const FAULTY = "dyn(1).missing";

/** Where in a plan a step is being written. */
interface Place {
  depth: number;
  /** Steps of the plans around this one that it may name. */
  outer: string[];
  looped: boolean;
  /** In a computed plan, which may hold no command and use no file. */
  untrusted?: boolean;
}

const TOP: Place = { depth: 0, outer: [], looped: false };

export class Author {
  readonly #random: Random;
  readonly #verbs: Record<string, number>;
  readonly #features: Record<string, number>;
  readonly #files: Record<string, string> = {};
  #names = 0;
  /** How many more steps may be written before nesting stops. */
  #room = 0;

  constructor(random: Random) {
    this.#random = random;
    this.#verbs = { ...random.skewed({ ...VERBS, ...NESTINGS }), ask: VERBS.ask };
    this.#features = random.skewed(FEATURES);
  }

  /** A plan that the compiler accepts, in the form that `startRun` takes. */
  plan() {
    const random = this.#random;
    for (;;) {
      this.#room = 9;
      const source = { name: "simulated", minds: MINDS, ...this.#body(random.between(1, 6), TOP) };
      if (random.chance(0.15)) source.open = true;
      if (this.#has("budget")) source.budget = this.#budget();
      try {
        const { plan } = compile(source, { readFile: (path) => this.#files[path] });
        return { plan, source: { plan: source, files: { ...this.#files } } };
      } catch (error) {
        // A step may name a later one, which now and then closes a cycle. Any other fault is the author's.
        if (!(error instanceof BelayError && error.message.includes("wait for each other"))) throw error;
      }
    }
  }

  /** It may well be faulty, as by dropping a step that another names, and then has to be refused. */
  amendment(steps: Record<string, object>) {
    const random = this.#random;
    const ids = Object.keys(steps);
    const id = random.pick(ids);
    this.#room = 3;
    switch (id === undefined ? "add" : random.weighted({ add: 3, replace: 3, reword: 3, drop: 1 })) {
      case "add": {
        const added = this.#name();
        return { add: { [added]: this.#step(added, [...ids, added], TOP) } };
      }
      case "replace":
        return { replace: { [id]: this.#step(id, ids, TOP) } };
      case "reword":
        return { replace: { [id]: JSON.parse(JSON.stringify(steps[id]).replace('"ask":"', '"ask":"Now: ')) } };
      default:
        return { drop: [random.chance(0.5) ? id : ids.at(-1)] };
    }
  }

  #has(feature: string): boolean {
    return this.#random.chance(this.#features[feature]);
  }

  #name(): string {
    return `s${++this.#names}`;
  }

  #body(size: number, place: Place) {
    this.#room -= size;
    const ids = Array.from({ length: size }, () => this.#name());
    const steps = Object.fromEntries(ids.map((id) => [id, this.#step(id, ids, place)]));
    const bringMind = (route) => {
      if (typeof route !== "object") return;
      const target = steps[route.to];
      if ((target?.ask || target?.steps) && this.#random.chance(0.5))
        route.mind = this.#random.pick(Object.keys(MINDS));
      bringMind(route.else);
    };
    for (const { routes = {}, then } of Object.values(steps)) [...Object.values(routes), then].forEach(bringMind);
    const result = this.#random.chance(0.02) ? FAULTY : this.#random.pick([ids.at(-1), ids.at(-1), [ids[0]]]);
    return { steps, result };
  }

  #step(id: string, ids: string[], place: Place) {
    const random = this.#random;
    const earlier = ids.slice(0, ids.indexOf(id));
    const later = ids.slice(earlier.length + 1);
    const visible = random.chance(0.05) ? later : [...earlier, ...earlier, ...place.outer];
    const step = this.#has("loop") ? this.#loop(place) : {};
    const looped = step.each !== undefined || step.repeat !== undefined;
    const given = {};
    if (step.each) given.thing = "item";
    if (step.carry) given.last = "size(json(previous))";
    for (let more = 0; more < 2 && visible.length > 0; more++) {
      if (this.#has("uses")) given[`data${more}`] = `size(json(${random.pick(visible)}))`;
    }
    if (visible.length > 0 && this.#has("needs")) {
      if (random.chance(0.6)) step.needs = [random.pick(visible)];
      else given.ending = `outcome(${random.pick(visible)}).status`;
    }
    if (random.chance(0.04)) given.earlier = `size(json(latest(${random.pick(ids)})))`;
    if (random.chance(0.01)) given.faulty = FAULTY;
    if (this.#has("when")) {
      const conditions = visible.map((other) => says(other, "pass"));
      step.when = looped && random.chance(0.6) ? "index != 1" : random.pick(["false", ...conditions]);
    }
    if (this.#has("tolerate")) step.tolerate = step.each && random.chance(0.5) ? 1 : true;
    const inner = { ...place, depth: place.depth + 1, outer: visible, looped: place.looped || looped };
    Object.assign(step, this.#action(given, inner));
    if (Object.keys(given).length > 0) step.with = given;
    if (this.#has("routes")) Object.assign(step, this.#routing(step, looped, [...earlier, id], later));
    return step;
  }

  #loop({ looped }: Place) {
    const random = this.#random;
    const loop = {};
    if (random.chance(0.7)) {
      // The long lists are past the default windows.
      const length = random.chance(0.015) ? (looped ? 10 : 66) : random.between(0, 4);
      loop.each = `range(${length})`;
      if (length > 4) this.#room = 0;
      if (random.chance(0.3))
        loop.key = random.pick(["'k' + string(item)", "'#]' + string(item)", "3 - item", "item % 3"]);
    } else {
      loop.repeat = random.between(1, 4);
      if (random.chance(0.6)) loop.until = random.chance(0.03) ? FAULTY : says("output", "pass");
    }
    if (random.chance(0.2)) loop.carry = "'first'";
    else if (loop.each && random.chance(0.4)) loop.concurrency = random.between(1, 3);
    return loop;
  }

  #action(given: object, inner: Place) {
    const random = this.#random;
    const verbs = { ...this.#verbs };
    if (inner.depth > 2 || this.#room <= 0) for (const verb in NESTINGS) verbs[verb] = 0;
    if (inner.untrusted) for (const verb of ["run", "file", "computed"]) verbs[verb] = 0;
    const verb = random.weighted(verbs);
    if (verb in NESTINGS) return this.#nesting(verb, given, inner);
    if (verb === "wait") return { wait: random.pick(["5s", "2 min", "1h"]) };
    if (verb === "approve") return { approve: "Go on?", ...(random.chance(0.4) && { timeout: "5 min" }) };
    const step = this.#work(verb, inner);
    if (verb !== "value" && random.chance(0.06))
      step.output = { verdict: random.pick([VERDICTS, "string"]), note: "string" };
    if (verb !== "value" && !step.vote && random.chance(0.4)) step.attempts = random.between(1, 3);
    const gates = [];
    if (this.#has("gates")) gates.push({ assert: says("output", "good") });
    while (!inner.untrusted && gates.length < 3 && this.#has("gates")) gates.push({ command: `check ${gates.length}` });
    while (gates.length < 4 && this.#has("modelGates")) gates.push(this.#modelGate(inner));
    return gates.length > 0 ? { ...step, gates } : step;
  }

  #work(verb: string, { untrusted }: Place) {
    const random = this.#random;
    if (verb === "run") return { run: "deploy", idempotent: random.chance(0.3) };
    if (verb === "call") return { call: "work" };
    if (verb === "read") return { read: "data.json", as: "json" };
    if (verb === "value") return { value: `'${random.pick(VERDICTS)} ${random.chance(0.9) ? "good" : "poor"}'` };
    const step = { ask: "Answer." };
    if (!untrusted && random.chance(0.4)) step.worker = random.pick(["host", "host", "strong", "unpriced"]);
    if (!untrusted && random.chance(0.25)) step.escalate = random.pick([["strong"], ["host"], ["unpriced", "strong"]]);
    if (random.chance(0.08)) step.capabilities = ["gpu"];
    if (random.chance(0.15)) step.timeout = "2 min";
    if (this.#has("polls")) Object.assign(step, this.#poll());
    return step;
  }

  #poll() {
    const random = this.#random;
    if (random.chance(0.15)) return { best_of: { count: random.between(2, 3), criteria: "Is it right?", repeats: 1 } };
    // Whole answers seldom agree, so a vote on them is likely to be split.
    return { vote: { lead: random.between(1, 2), ...(random.chance(0.9) && { on: says("output", "redo") }) } };
  }

  #modelGate({ untrusted }: Place) {
    const random = this.#random;
    const worker = !untrusted && random.chance(0.3) && { worker: random.pick(["host", "strong"]) };
    if (random.chance(0.4)) return { review: { criteria: "It is right.", count: random.between(1, 2), ...worker } };
    const check = { ask: "Check.", with: { work: "output" }, output: "string", assert: says("answer", "good") };
    return { crosscheck: { ...check, ...worker, ...(random.chance(0.3) && { message: "Think again." }) } };
  }

  #nesting(verb: string, given: object, inner: Place) {
    const size = this.#random.between(1, 3);
    const budget = this.#has("budget") && { budget: this.#budget() };
    if (verb === "steps") return { ...this.#body(size, inner), ...budget };
    const inputs = Object.fromEntries(Object.keys(given).map((key) => [key, "any"]));
    const place = { ...inner, outer: [], untrusted: inner.untrusted || verb === "computed" };
    const text = JSON.stringify({ inputs, minds: MINDS, ...this.#body(size, place), ...budget });
    if (verb === "computed") return { use: { plan: JSON.stringify(text) } };
    const file = `${this.#name()}.json`;
    this.#files[file] = text;
    return { use: file };
  }

  #routing(step, looped: boolean, behind: string[], ahead: string[]) {
    const random = this.#random;
    const route = (depth = 0) => {
      const way = random.weighted({ back: 4, on: ahead.length > 0 ? 5 : 0, stop: 1, fail: 0.7 });
      const to = way === "back" ? random.pick([behind[0], ...behind]) : way === "on" ? random.pick(ahead) : way;
      if (way !== "back" && !(way === "on" && random.chance(0.15))) return to;
      const otherwise = depth < 2 && random.chance(0.7) && { else: random.chance(0.4) ? "stop" : route(depth + 1) };
      const jump = way === "back" && random.chance(0.2) && { jump: true };
      return { to, limit: random.pick([1, 1, 2, 2, 4, 4]), ...otherwise, ...jump };
    };
    const routing = random.chance(0.25) ? { then: route() } : {};
    const bare = !looped && (step.approve || step.output);
    const verdicts = (bare && step.approve ? ["approve", "reject"] : VERDICTS).filter(() => random.chance(0.65));
    const labels = [...verdicts, ...["failed", "blocked"].filter(() => random.chance(0.25))];
    if (labels.length > 0) routing.routes = Object.fromEntries(labels.map((label) => [label, route()]));
    if (verdicts.length > 0 && !bare) {
      const [redo, other] = [says("output", "redo"), says("output", "other")];
      routing.route_on = random.chance(0.02) ? FAULTY : `dyn(${redo} ? 'redo' : ${other} ? 'other' : 'pass')`;
    }
    return routing;
  }

  #budget() {
    const random = this.#random;
    const { calls, usd, tokens, hours } = { calls: random.between(1, 6), usd: 0.05, tokens: 600, hours: 0.005 };
    return random.pick([{ calls }, { usd }, { tokens }, { hours }, { calls, usd }]);
  }
}

function says(name: string, word: string): string {
  return `json(${name}).contains('${word}')`;
}
