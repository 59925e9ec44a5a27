import { once } from "node:events";
import { type AddressInfo, connect, createServer, type Socket } from "node:net";
import { onTestFinished } from "vitest";
import { type EngineOptions, openEngine, type Worker } from "../../src/index.js";
import { folder } from "../support/cli.js";

/** An engine in a folder of its own, as on another machine. */
export async function machine(databaseUrl: string, options: EngineOptions = {}) {
  const engine = await openEngine({ dir: folder(), env: { PATH: process.env.PATH }, databaseUrl, ...options });
  onTestFinished(() => engine.close());
  return engine;
}

export async function worker(url: string, options: EngineOptions & { concurrency?: number } = {}) {
  const engine = await machine(url, options);
  const drain = new AbortController();
  const notices: string[] = [];
  const onEvent = (event) => event.type === "notice" && notices.push(event.message);
  const done = engine.work({ concurrency: options.concurrency, signal: drain.signal, onEvent });
  return { notices, done, drain: () => drain.abort() };
}

export const USAGE = { inputTokens: 1, outputTokens: 1, cachedTokens: 0, usd: 0 };

export function model(concurrency: number, ask: Worker["ask"]): Record<string, Worker> {
  return { m: { concurrency, scripted: true, patienceMs: 60_000, timeoutMs: 60_000, ceiling: () => USAGE, ask } };
}

/** Keeps its callers waiting until it is opened. */
export function turnstile<T>() {
  let open = () => {};
  const opened = new Promise<void>((resolve) => {
    open = resolve;
  });
  const came: T[] = [];
  const pass = async (who: T) => {
    came.push(who);
    await opened;
    return who;
  };
  return { came, pass, open };
}

/** A way to the database that breaks a connection `before` or `after` it passes on a message that `breaks` chooses. */
export async function flakyLine(url: string, breaks: (sent: string) => "before" | "after" | undefined) {
  const target = new URL(url);
  const { hostname, port } = target;
  const sockets = new Set<Socket>();
  const server = createServer({ noDelay: true }, (client) => {
    const database = connect({ host: hostname, port: Number(port), noDelay: true });
    for (const socket of [client, database]) sockets.add(socket.on("error", () => {}));
    database.pipe(client);
    client.on("close", () => database.end());
    client.on("data", (bytes) => {
      const when = breaks(bytes.toString("latin1"));
      if (when !== "before") database.write(bytes);
      if (when) client.destroy();
    });
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  onTestFinished(() => {
    server.close();
    for (const socket of sockets) socket.destroy();
  });
  target.port = String((server.address() as AddressInfo).port);
  return target.href;
}
