/** One seed: a plan, a storm of faults, and then a calm in which the run has to settle. */
import { setImmediate as promisesSettled } from "node:timers/promises";
import { startRun } from "../../src/engine/steer/start.js";
import { checkEnding } from "./checks/ending.js";
import { Coverage } from "./coverage.js";
import { Drivers } from "./drivers.js";
import { Hosts } from "./hosts.js";
import { Person } from "./person.js";
import { Author } from "./plans.js";
import { broken, Violation } from "./violation.js";
import { World } from "./world.js";

export { Coverage };

const WORK = { turn: 10, answer: 9, host: 4, attend: 1.5, pass: 2 };
const FAULTS = { start: 0.6, kill: 0.5, stall: 0.4, interrupt: 0.15, sleep: 0.5, cancel: 0.15, resume: 0.15 };
const MEDDLING = { amend: 0.4, retry: 0.4, close: 0.05 };

/** Rounds of the calm that may pass with no step getting anywhere. Each that is idle moves the clock on. */
const PATIENCE = 25;

export interface Failure {
  seed: number;
  check: string;
  message: string;
}

export async function simulate(seed: number, coverage = new Coverage()) {
  const world = new World(seed, coverage);
  const author = new Author(world.random);
  const loaded = author.plan();
  let failure: Failure | undefined;
  try {
    await startRun(world.site(), loaded, { id: "simulated", worker: "cheap" });
    const run = await world.open();
    const cast = { drivers: new Drivers(world), hosts: new Hosts(world, run), person: new Person(world, run, author) };
    await storm(world, cast);
    await settle(world, cast);
    if (world.audit.state.status === "failed" && world.random.chance(0.5)) {
      await cast.person.retry();
      await settle(world, cast);
    }
    await checkEnding(world);
  } catch (error) {
    const [check, message] = error instanceof Violation ? [error.check, error.message] : ["crash", error.stack];
    failure = { seed, check, message };
  }
  return { failure, source: loaded.source, audit: world.audit };
}

export function describeFailure({ seed, check, message }: Failure): string {
  return `Seed ${seed} fails the check "${check}": ${message}\nReplay it with: node bench/simulate.mjs --seed ${seed}`;
}

async function storm(world: World, { drivers, hosts, person }): Promise<void> {
  const { random, audit, workforce } = world;
  const weights = { ...WORK, ...random.skewed({ ...FAULTS, ...MEDDLING }) };
  const actions = {
    turn: () => drivers.turn(),
    answer: () => endCalls(workforce.calls.splice(random.between(0, workforce.calls.length - 1), random.between(1, 2))),
    host: () => hosts.act(),
    attend: () => person.attend(),
    pass: () => (world.now += random.between(1, 12_000)),
    sleep: () => (world.now += random.pick([61_000, 130_000, 1_900_000, -3_000])),
    start: () => drivers.start(),
    kill: () => drivers.kill(),
    stall: () => drivers.stall(),
    interrupt: () => drivers.interrupt(),
    cancel: () => person.cancel(),
    resume: () => person.resume(),
    amend: () => person.amend(),
    retry: () => person.retry(),
    close: () => person.close(),
  };
  world.diskFaults = random.pick([0, 0, 0.03]);
  for (let left = random.between(10, 160); left > 0; left--) {
    const ended = audit.state.status === "done" || audit.state.status === "failed";
    if (ended && random.chance(audit.state.status === "done" ? 0.6 : 0.2)) return;
    await actions[ended && random.chance(0.5) ? "retry" : random.weighted(weights)]();
  }
}

async function settle(world: World, { drivers, hosts, person }): Promise<void> {
  const { audit, workforce } = world;
  world.calm = true;
  await drivers.start(["gpu"]);
  for (let fruitless = 0, progress = 0; ; fruitless++) {
    const events = audit.events.length;
    await endCalls(workforce.calls.splice(0));
    await drivers.turnAll();
    if (audit.state.status === "done" || audit.state.status === "failed") return;
    // An answer that is waiting for its checks has no entry yet, and is progress all the same.
    const made = audit.entries + audit.events.filter(({ report }) => report?.kind === "answer").length;
    if (made > progress) [fruitless, progress] = [0, made];
    if (workforce.calls.length > 0 && fruitless < PATIENCE) continue;
    const waits = await person.attend();
    if (waits.some(({ cause }) => cause === "host")) await hosts.doEverything();
    if (audit.events.length === events)
      world.now = Date.parse(waits.find(({ until }) => until)?.until) || world.now + 3_600_000;
    if (fruitless >= PATIENCE) broken("settling", `the run is stuck, and waits for ${JSON.stringify(waits)}`);
  }
}

async function endCalls(calls: (() => void)[]): Promise<void> {
  for (const end of calls) end();
  if (calls.length > 0) await promisesSettled();
}
