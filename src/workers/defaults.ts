import type { WorkerConfig } from "./config.js";
import type { Usage, Worker } from "./worker.js";

/** The limits that a worker's settings give it. */
export function limitsOf(
  settings: WorkerConfig,
  concurrency = 8,
): Pick<Worker, "concurrency" | "patienceMs" | "timeoutMs"> {
  return {
    concurrency: settings.concurrency ?? concurrency,
    patienceMs: settings.patience ?? 30 * 60_000,
    timeoutMs: settings.timeout ?? 10 * 60_000,
  };
}

export const NOTHING_USED: Usage = Object.freeze({ inputTokens: 0, outputTokens: 0, cachedTokens: 0, usd: 0 });
