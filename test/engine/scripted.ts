import type { Json, Reply, Request, Worker } from "../../src/index.js";

const ONE_CALL = { inputTokens: 10, outputTokens: 1, cachedTokens: 0, usd: 0 };

/** A worker that answers with what `respond` gives, or replies with it if it has a `kind`, and keeps its requests. */
export function scripted(respond: (request: Request) => Json | Reply | undefined) {
  const requests: Request[] = [];
  const worker: Worker = {
    concurrency: 8,
    scripted: true,
    patienceMs: 60_000,
    timeoutMs: 60_000,
    ceiling: () => ONE_CALL,
    async ask(request) {
      requests.push(request);
      const said = respond(request);
      const reply =
        typeof said === "object" && said !== null && "kind" in said ? said : { kind: "answer", output: said };
      return { usage: ONE_CALL, ...reply } as Reply;
    },
  };
  return { ...worker, requests };
}
