/** `belay worker`: finds the runs that have work for this process, until it is drained. */
import { setTimeout as sleep } from "node:timers/promises";
import { PostgresJournal } from "../../journal/postgres/journal.js";
import type { Site } from "../site.js";
import { checkCount } from "../steer/options.js";
import { type Orders, Station } from "./station.js";

const LOOK_MS = 1_000;

/** Where a worker hears of work. */
export interface Lookout {
  look(): Promise<void>;
  close(): Promise<void>;
}

export async function work(site: Site, orders: Orders, onReady?: () => void): Promise<void> {
  checkCount("concurrency", orders.concurrency);
  await site.workers.config();
  const failed = new AbortController();
  const anyOf = (...signals: (AbortSignal | undefined)[]): AbortSignal =>
    AbortSignal.any(signals.filter((signal) => signal !== undefined));
  const stop = anyOf(orders.stop, orders.force, failed.signal);
  const signal = anyOf(orders.signal, stop);
  const station = new Station(site, { ...orders, stop });
  const { journal } = site;
  const lookout: Lookout =
    journal instanceof PostgresJournal
      ? await (await import("./queues.js")).watchQueues(station, await journal.database(), signal)
      : (await import("./unattended.js")).watchFolder(station);
  try {
    await lookout.look();
    onReady?.();
    while (await sleep(LOOK_MS, true, { signal }).catch(() => false)) await lookout.look();
  } catch (error) {
    if (signal.aborted) return;
    failed.abort();
    throw error;
  } finally {
    await Promise.allSettled([lookout.close(), station.idle()]);
  }
}
