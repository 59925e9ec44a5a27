/** Agents outside the engine, which claim steps and then submit, renew, release or forget them, in time or not. */
import * as protocol from "../../src/engine/steer/protocol.js";
import type { Run } from "../../src/engine/store/run.js";
import { broken } from "./violation.js";
import { refusalOf, type World } from "./world.js";

/** A submit under this signal starts no command gate, as if its process had died. A driver has to take the gate. */
const DYING = AbortSignal.abort();

export class Hosts {
  readonly #world: World;
  readonly #run: Run;
  readonly #held: protocol.ClaimedStep[] = [];
  readonly #used: protocol.ClaimedStep[] = [];

  constructor(world: World, run: Run) {
    this.#world = world;
    this.#run = run;
  }

  async act(): Promise<void> {
    const { random, audit } = this.#world;
    if (audit.state.index.queues.get("host")?.tasks.size > 0 && random.chance(0.6)) return this.#claim();
    if (this.#used.length > 0 && random.chance(0.15)) return this.#use(random.pick(this.#used));
    if (this.#held.length === 0) return random.chance(0.1) ? this.#claim() : undefined;
    const [claimed] = this.#held.splice(random.between(0, this.#held.length - 1), 1);
    this.#used.push(claimed);
    if (random.chance(0.85)) await this.#use(claimed);
  }

  async doEverything(): Promise<void> {
    await this.#claim(100);
    for (const claimed of this.#held.splice(0)) await this.#use(claimed);
  }

  async #claim(limit = this.#world.random.between(1, 3)): Promise<void> {
    const { random, calm } = this.#world;
    const options = {
      actor: random.pick(["ann", "bo"]),
      limit,
      capabilities: calm || random.chance(0.7) ? ["gpu"] : [],
    };
    await refusalOf(async () => this.#held.push(...(await protocol.claim(this.#run, { ...options, files: false }))));
  }

  async #use(claimed: protocol.ClaimedStep): Promise<void> {
    const { random, calm, audit, coverage, workforce } = this.#world;
    const { step, token } = claimed;
    const submit = (output) => protocol.submit(this.#run, step, token, output, DYING);
    const commands = {
      submit: () => submit(workforce.output(audit.stepOf(token))),
      block: () => submit({ blocked: "it cannot be done" }),
      renew: () => protocol.renew(this.#run, step, token),
      release: () => protocol.release(this.#run, step, token),
    };
    const command = calm ? "submit" : random.weighted({ submit: 8, block: 0.7, renew: 1, release: 1 });
    const from = audit.events.length;
    const refusal = await refusalOf(commands[command]);
    const taken = audit.events.slice(from).filter(({ type }) => type === "submitted" || type === "renewed");
    if (taken.some((event) => event.token !== token))
      broken("stale tokens", `a ${command} of ${step} was taken under another's token`);
    if (refusal === "STALE_LEASE" && (taken.length > 0 || audit.holds(token, this.#world.now)))
      broken("stale tokens", `a ${command} of ${step} under its current token was said to be stale`);
    if (taken.length === 0 && refusal !== "JOURNAL")
      coverage.count(refusal ? "host answers late" : "host answers twice");
    if (command === "renew" && !refusal) this.#held.push(claimed);
  }
}
