/** Which runs have moved on. It reads only the head of each, so watching costs them nothing. */
import { setTimeout as sleep } from "node:timers/promises";
import type { Site } from "../site.js";

const POLL_MS = 500;
const WATCHED_RUNS = 100;

/** Gives the ids of the latest runs at once, and then of those that have changed, until `signal` aborts. */
export async function* changesOf({ journal }: Site, signal: AbortSignal): AsyncIterable<string[]> {
  let seen: Map<string, string | undefined> | undefined;
  while (!signal.aborted) {
    const heads = await journal.heads(WATCHED_RUNS);
    const changed = [...heads].flatMap(([id, hash]) => (seen?.has(id) && seen.get(id) === hash ? [] : id));
    if (!seen || changed.length > 0) yield changed;
    seen = heads;
    await sleep(POLL_MS, undefined, { signal }).catch(() => undefined);
  }
}
