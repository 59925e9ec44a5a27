import { mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { onTestFinished } from "vitest";
import type { WorkerConfig } from "../../src/workers/config.js";
import { openWorker } from "../../src/workers/registry.js";
import type { Request } from "../../src/workers/worker.js";
import { startModelServer } from "../support/model-server.js";

export const FREE = { inputTokens: 0, outputTokens: 0, cachedTokens: 0, usd: 0 };
export const ORDER = {
  type: "object",
  properties: { order: { type: "string" }, refund: { type: ["number", "null"] } },
  required: ["order"],
  additionalProperties: false,
};

export function request({ prompt = "Which order?", ...rest }: Partial<Request> & { prompt?: string } = {}): Request {
  const messages: Request["messages"] = [
    { role: "system", content: "Answer with JSON only." },
    { role: "user", content: prompt },
  ];
  return { step: "facts[0]", attempt: 1, messages, schema: null, data: {}, ...rest };
}

export async function serve(...options: Parameters<typeof startModelServer>) {
  const server = await startModelServer(...options);
  onTestFinished(server.close);
  return server;
}

/** A worker whose calls go to a loopback server of its own. */
export async function connect(
  model: string,
  respond: Parameters<typeof serve>[0],
  settings: Partial<WorkerConfig> = {},
) {
  const server = await serve(respond);
  const worker = await openWorker("w", { workers: { w: { model, ...settings } } }, { dir: ".", env: server.env });
  onTestFinished(() => worker.close?.());
  const ask = (options?: Parameters<typeof request>[0], signal = new AbortController().signal) =>
    worker.ask(request(options), signal);
  return { server, worker, ask, calls: server.calls };
}

export function folder(files: Record<string, string> = {}) {
  const dir = mkdtempSync(join(tmpdir(), "belay-workers-"));
  onTestFinished(() => rmSync(dir, { recursive: true }));
  for (const [name, text] of Object.entries(files)) writeFileSync(join(dir, name), text);
  return dir;
}
