import { own } from "../base/json.js";
import type { Report } from "./events.js";
import type { Stall, State } from "./state.js";

const FIRST_WAIT_MS = 1_000;
const LONGEST_WAIT_MS = 60_000;
/** A quota that resets later than this is a person's to deal with. */
const LONGEST_RESET_MS = 8 * 86_400_000;
/** A server that has never been reached is more likely misspelt than down. */
const TRIES_IF_NEVER_REACHED = 3;

export function isStalled(state: State, lane: string, now: number): boolean {
  const stall = own(state.stalls, lane);
  return stall !== undefined && (stall.until === undefined || stall.until > now);
}

export function stall(state: State, lane: string, value: Stall): void {
  state.stalls[lane] = value;
  state.index.effects.push({ type: "stall", lane, stall: value });
}

/** Patience is spent by the waits that were set, not by the clock, so that neither sleep nor a long quota uses it up. */
export function backOff(state: State, lane: string, outage: Extract<Report, { kind: "outage" }>): void {
  const { reason, retryAfterMs = 0 } = outage;
  const last = own(state.stalls, lane);
  const { tries = 0, waitedMs = 0 } = last ?? {};
  if (last && isStalled(state, lane, state.now) && retryAfterMs <= LONGEST_RESET_MS) {
    // Calls that were in flight together meet one outage, and count once.
    const until = state.now + retryAfterMs;
    if (last.until !== undefined && until > last.until + FIRST_WAIT_MS) stall(state, lane, { ...last, reason, until });
    return;
  }
  const neverReached = outage.unreachable && !own(state.workers, lane) && tries + 1 >= TRIES_IF_NEVER_REACHED;
  if (neverReached || waitedMs >= outage.patienceMs || retryAfterMs > LONGEST_RESET_MS) {
    stall(state, lane, { cause: "outage", reason, tries: tries + 1, waitedMs });
    return;
  }
  const waitMs = Math.max(retryAfterMs, Math.min(FIRST_WAIT_MS * 2 ** tries, LONGEST_WAIT_MS));
  const spentMs = waitedMs + Math.min(waitMs, LONGEST_WAIT_MS);
  stall(state, lane, { cause: "outage", reason, until: state.now + waitMs, tries: tries + 1, waitedMs: spentMs });
}

/** An answer ends an outage, but not a wait that is still running: it may have been sent before the limit was hit. */
export function recover(state: State, lane: string): void {
  if (own(state.stalls, lane) && !isStalled(state, lane, state.now)) delete state.stalls[lane];
}
