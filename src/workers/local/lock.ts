import { setTimeout as sleep } from "node:timers/promises";

const SQLITE_BUSY = 5;

/**
 * Runs `work` while no other process does. The lock is SQLite's lock on an empty file, because the operating system
 * frees that the moment its holder dies and keeps it while a laptop sleeps; a lock judged by its age does neither.
 */
export async function withLock<T>(
  path: string,
  options: { signal: AbortSignal; onWait: () => void },
  work: () => Promise<T>,
): Promise<T> {
  const { DatabaseSync } = await import("@photostructure/sqlite");
  const file = new DatabaseSync(path, { timeout: 0 });
  try {
    for (let tries = 0; ; tries++) {
      try {
        file.exec("PRAGMA journal_mode = MEMORY; BEGIN IMMEDIATE");
        break;
      } catch (error) {
        if ((error as { errcode?: number }).errcode !== SQLITE_BUSY) throw error;
      }
      if (tries === 0) options.onWait();
      await sleep(100 + Math.random() * 200, undefined, { signal: options.signal });
    }
    return await work();
  } finally {
    file.close();
  }
}
