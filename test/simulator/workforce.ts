/** Models, commands and functions: what they answer, how they go wrong, and what their calls truly cost. */
import type { Usage } from "../../src/core/records.js";
import type { Assignment, Job, Result } from "../../src/engine/drive/jobs.js";
import type { Step } from "../../src/plan/plan.js";
import { VERDICTS } from "./plans.js";
import type { World } from "./world.js";

const MODELS = {
  cheap: { concurrency: 4, ceiling: { inputTokens: 100, outputTokens: 50, cachedTokens: 0, usd: 0.01 } },
  strong: { concurrency: 2, ceiling: { inputTokens: 150, outputTokens: 100, cachedTokens: 0, usd: 0.03 } },
  unpriced: { concurrency: 2, ceiling: { inputTokens: 1_500_000, outputTokens: 100, cachedTokens: 0, usd: null } },
};
const NO_USAGE = { inputTokens: 0, outputTokens: 0, cachedTokens: 0, usd: 0 };
const FAULTS = { poor: 1.2, failed: 0.8, timeout: 0.2, outage: 1, misconfigured: 0.2, unfit: 0.2, unchecked: 0.8 };

export class Workforce {
  /** Each ends one call in flight, which lasts until then however the clock moves. */
  readonly calls: (() => void)[] = [];
  /** The tokens that providers have charged for, whether or not the engine heard of it. */
  billedTokens = 0;
  readonly #world: World;
  readonly #faults: Record<string, number>;
  /** Always says the same, which is what puts a loop in a rut. */
  readonly #stubborn: boolean;
  #serial = 0;

  constructor(world: World) {
    this.#world = world;
    this.#faults = world.random.skewed(FAULTS);
    this.#stubborn = world.random.chance(0.15);
  }

  /** By name. None has an `ask`, since `perform` answers for it. */
  models() {
    const open = (name: string) => ({
      concurrency: MODELS[name].concurrency,
      scripted: false,
      timeoutMs: 600_000,
      ceiling: () => ({ ...MODELS[name].ceiling }),
      warm: () => this.#inFlight(() => (this.#fault("misconfigured") ? Promise.reject(new Error("no key")) : null)),
    });
    return Object.fromEntries(Object.keys(MODELS).map((name) => [name, open(name)]));
  }

  /** Stands in for an assignment's own `perform`, unless that is one of the engine's pure functions. */
  perform(step: Step, { perform }: Assignment): Assignment["perform"] {
    const builtIn = step.action.name?.startsWith("belay.");
    return (job) => this.#inFlight(() => (builtIn ? perform(job) : this.#result(step, job)));
  }

  /** The words that the plans' gates and routes look for, in the step's shape. */
  output(step: Step, poor = this.#fault("poor") !== undefined) {
    const { random } = this.#world;
    const verdict = this.#stubborn ? "redo" : random.pick([...VERDICTS, "pass"]);
    const note = `${poor ? "poor" : "good"} ${this.#stubborn ? 0 : ++this.#serial}`;
    const { scores } = step.action;
    if (scores) return Array.isArray(scores) ? Object.fromEntries(scores.map((name) => [name, random.next()])) : 0.5;
    if (step.schema?.properties?.findings) {
      const findings = poor ? [{ quote: random.pick(["good", "good", "never said"]), problem: note }] : [];
      return { findings, verdict: poor ? "fail" : "pass" };
    }
    return step.schema?.type === "object" && !(poor && random.chance(0.5)) ? { verdict, note } : `${verdict} ${note}`;
  }

  #inFlight<T>(end: () => T): Promise<T> {
    return new Promise((resolve) => this.calls.push(() => resolve(end())));
  }

  /** One of these faults, or none. */
  #fault(...kinds: string[]): string | undefined {
    if (this.#world.calm) return undefined;
    const weights = Object.fromEntries(kinds.map((kind) => [kind, this.#faults[kind]]));
    const kind = this.#world.random.weighted({ none: 8, ...weights });
    return kind === "none" ? undefined : kind;
  }

  #result(step: Step, job: Job): Result {
    const { manner, lease } = job.assignment;
    const reason = `reason ${++this.#serial}`;
    if (this.#fault("timeout")) job.stop("timeout");
    if (job.stopped && this.#world.random.chance(0.5)) return { kind: "interrupted" };
    if (manner === "gate") {
      const fault = this.#fault("failed", "poor", "unchecked");
      const verdict = fault ? { result: fault === "unchecked" ? fault : "fail", reason } : { result: "pass" };
      return { kind: "verdict", verdict: { gate: "command", ...verdict } };
    }
    if (lease.reserve) return this.#reply(step, lease.reserve, reason);
    return this.#fault("failed") ? { kind: "failed", reason } : { kind: "output", value: this.output(step) };
  }

  #reply(step: Step, ceiling: Usage, reason: string): Result {
    const { random } = this.#world;
    const kind = this.#fault("failed", "outage", "misconfigured", "unfit");
    const free = kind !== undefined && kind !== "failed" && random.chance(0.8);
    const cost = free ? NO_USAGE : this.#bill(ceiling);
    const usage = random.chance(0.1) ? undefined : cost;
    if (kind === undefined) return { kind: "output", value: this.output(step), usage };
    if (kind !== "outage") return { kind, reason, usage };
    const retryAfterMs = random.pick([undefined, undefined, 5_000, 3_600_000, 30 * 86_400_000]);
    return { kind, reason, usage, retryAfterMs, patienceMs: 4_000, unreachable: random.chance(0.3) || undefined };
  }

  #bill({ inputTokens, outputTokens, usd }: Usage): Usage {
    const share = this.#world.random.pick([0.2, 0.5, 1]);
    const used = { inputTokens: inputTokens * share, outputTokens: outputTokens * share };
    this.billedTokens += used.inputTokens + used.outputTokens;
    return { ...used, cachedTokens: 10, usd: usd && usd * share };
  }
}
