/** What a caller can hear of a run. */
import { setTimeout as sleep } from "node:timers/promises";
import type { Entry } from "../../core/records.js";
import type { Effect, Stall } from "../../core/state.js";
import type { Notice } from "../../workers/worker.js";
import type { Site } from "../site.js";
import { Run, resolveRunId } from "../store/run.js";

/** The short form of a line of a step's history. */
export interface Summary extends Pick<Entry, "status" | "reason" | "worker" | "attempt" | "usage"> {
  /** The run that its answer was kept from. */
  keptFrom?: string;
}

export function summaryOf({ status, reason, worker, attempt, usage, from }: Entry): Summary {
  return { status, reason, worker, attempt, usage, keptFrom: from };
}

export type RunEvent = { run: string } & (
  | /** A step or item has settled, or an attempt at it was `rejected`. */
  ({ type: "step"; step: string } & Summary)
  /** A step's verdict has sent the plan on or back: `to` is a step, `stop` or `fail`. */
  | { type: "route"; step: string; verdict: string; to: string; backward: boolean; reason?: string }
  /** A worker gets no work until a time, or with none until the run is resumed. */
  | { type: "stall"; worker: string; cause: Stall["cause"]; reason: string; until?: number }
  /** News that is not journaled, such as the progress of a download. */
  | ({ type: "notice" } & Notice)
);

export function eventOf(run: string, effect: Effect): RunEvent | undefined {
  if (effect.type === "entry") return { type: "step", run, step: effect.entry.path, ...summaryOf(effect.entry) };
  if (effect.type === "route") {
    const { path, ...route } = effect;
    return { ...route, run, step: path };
  }
  if (effect.type !== "stall") return undefined;
  const { cause, reason, until } = effect.stall;
  return { type: "stall", run, worker: effect.lane, cause, reason, until };
}

const POLL_MS = 100;

/** Every event from a run's beginning, whichever process causes it, until the run has ended or `signal` aborts. */
export async function* follow(site: Site, id: string, signal: AbortSignal): AsyncIterable<RunEvent> {
  const run = new Run(site, await resolveRunId(site, id));
  const heard: RunEvent[] = [];
  run.listener = (effect) => {
    const event = eventOf(run.id, effect);
    if (event) heard.push(event);
  };
  while (!signal.aborted) {
    const caughtUp = !(await run.readMore());
    yield* heard.splice(0);
    if (caughtUp && run.state?.status !== "running") return;
    if (caughtUp) await sleep(POLL_MS);
  }
}
