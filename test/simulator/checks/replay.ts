/** The same events give the same state and effects, in any process and whenever snapshots are taken. */
import { advance, begin } from "../../../src/core/advance.js";
import { fromSnapshot, toSnapshot } from "../../../src/core/snapshot.js";
import type { State } from "../../../src/core/state.js";
import { type Moment, nodesOf } from "../moment.js";
import type { Random } from "../random.js";
import { broken } from "../violation.js";
import { checkIndex } from "./index.js";

/** A second copy of the run, which now and then is thrown away and read back from a snapshot. */
export class Restorer {
  #state: State;
  readonly #random: Random;

  constructor(random: Random) {
    this.#random = random;
  }

  follow(event, { at, effects, state }: Moment): void {
    if (event.type === "started") this.#state = begin(event, at);
    else checkSame(effects, advance(this.#state, event, at), "the effects after snapshots");
    if (!this.#random.chance(0.04) && state.status === "running") return;
    this.#state = fromSnapshot(toSnapshot(this.#state));
    checkSame(state, this.#state, "the state after snapshots");
    checkIndex(this.#state, nodesOf(this.#state), "replay");
  }
}

export function checkSame(ours: unknown, theirs: unknown, what: string): void {
  const place = difference(ours, theirs);
  if (place !== undefined) broken("replay", `there is a difference in ${what}, at ${place}`);
}

/** An absent key equals an undefined one, as in JSON. Links upward, the index and the bodies of steps are left out. */
function difference(ours, theirs): string | undefined {
  if (ours === theirs) return undefined;
  if (!ours || !theirs || typeof ours !== "object" || typeof theirs !== "object") return `: ${ours} and ${theirs}`;
  if (ours instanceof Map || ours instanceof Set) return difference([...ours], [...theirs]);
  if (Array.isArray(ours)) {
    for (let at = 0; at < Math.max(ours.length, theirs.length); at++) {
      const place = difference(ours[at], theirs[at]);
      if (place !== undefined) return `[${at}]${place}`;
    }
    return undefined;
  }
  if (ours.briefHash) return difference(ours.hash, theirs.hash);
  for (const key in ours) {
    if (ours[key] === theirs[key] || key === "parent" || (key === "index" && ours.root)) continue;
    const place = difference(ours[key], theirs[key]);
    if (place !== undefined) return `.${key}${place}`;
  }
  for (const key in theirs) if (ours[key] === undefined && theirs[key] !== undefined) return `.${key}`;
  return undefined;
}
