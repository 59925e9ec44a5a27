import { type Dispatcher, EnvHttpProxyAgent, request } from "undici";
import { BelayError, messageOf } from "../../base/errors.js";
import { LIMITS } from "../../base/limits.js";
import type { Endpoint } from "./endpoint.js";

const DEFAULT_IDLE_MS = 120_000;

/** A whole response. */
export interface Received {
  status: number;
  headers: Headers;
  body: string;
}

export class OversizedReply extends Error {}
/** The call was stopped before the first byte of a reply. */
export class NoResponse extends Error {}

const NOT_CONNECTED = /^(ECONNREFUSED|ENOTFOUND|EAI_AGAIN|EAI_FAIL|UND_ERR_CONNECT_TIMEOUT)$/;

export interface Transport {
  /** Follows no redirect, which could carry the key to another host. Without a body, it is a GET. */
  send(
    url: string,
    options: { headers?: RequestInit["headers"]; body?: string; signal: AbortSignal },
  ): Promise<Received>;
  close(): Promise<void>;
}

/** Node's own fetch would give up on any model that thinks for five minutes, and ignores proxy settings. */
export function openTransport(endpoint: Endpoint, env: NodeJS.ProcessEnv, idleMs?: number): Transport {
  const dispatcher = openDispatcher(env, {
    // A server that does not stream is silent for as long as its model works, so by default only the total deadline
    // and TCP keep-alive watch over that time.
    headersTimeout: Math.ceil(idleMs ?? 0),
    bodyTimeout: Math.ceil(idleMs ?? DEFAULT_IDLE_MS),
  });
  return {
    async send(url, { headers, body, signal }) {
      const sent = new Headers(headers);
      sent.delete("x-api-key");
      const response = await request(url + endpoint.query, {
        method: body === undefined ? "GET" : "POST",
        headers: { ...Object.fromEntries(sent), ...endpoint.headers },
        body,
        signal,
        dispatcher,
      }).catch((error) => {
        throw signal.aborted ? new NoResponse() : error;
      });
      const pairs = Object.entries(response.headers).map(([name, value]): [string, string] => [name, `${value}`]);
      return {
        status: response.statusCode,
        headers: new Headers(pairs),
        body: await readBounded(response.body, signal),
      };
    },
    close: () => dispatcher.destroy(),
  };
}

export function openDispatcher(env: NodeJS.ProcessEnv, options: EnvHttpProxyAgent.Options): Dispatcher {
  const setting = (name: string): string => env[name] ?? env[name.toUpperCase()] ?? "";
  const noProxy = setting("no_proxy");
  try {
    return new EnvHttpProxyAgent({
      httpProxy: setting("http_proxy"),
      httpsProxy: setting("https_proxy"),
      noProxy: noProxy === "*" ? noProxy : `localhost,127.0.0.1,[::1],${noProxy}`,
      ...options,
    });
  } catch {
    throw new BelayError(
      "BAD_SETUP",
      "HTTPS_PROXY or HTTP_PROXY is not a proxy's address. Set it to one like http://proxy:8080.",
    );
  }
}

/** Where a host has several addresses, each has its own error. */
export function causeOf(error: unknown): NodeJS.ErrnoException | undefined {
  return error instanceof AggregateError ? error.errors[0] : (error as NodeJS.ErrnoException | undefined);
}

/** Whether the request surely did not reach the server. */
export function isUnconnected(error: unknown): boolean {
  const cause = causeOf(error);
  return (
    NOT_CONNECTED.test(`${cause?.code}`) || cause?.syscall === "connect" || /^Proxy response/.test(messageOf(cause))
  );
}

/** A server that has put a call in its queue holds the connection open with blank lines or a stream's comments. */
export function isPadding(chunk: Buffer): boolean {
  return chunk.length < 4_096 && `${chunk}`.split("\n").every((line) => line.trim() === "" || line.startsWith(":"));
}

export async function* bounded(chunks: AsyncIterable<Buffer>, limit: number): AsyncGenerator<Buffer> {
  let bytes = 0;
  for await (const chunk of chunks) {
    bytes += chunk.length;
    if (bytes > limit) throw new OversizedReply();
    yield chunk;
  }
}

async function readBounded(body: AsyncIterable<Buffer>, signal: AbortSignal): Promise<string> {
  const chunks: Buffer[] = [];
  try {
    for await (const chunk of bounded(body, LIMITS.replyBytes)) chunks.push(chunk);
  } catch (error) {
    throw signal.aborted && chunks.every(isPadding) ? new NoResponse() : error;
  }
  return new TextDecoder().decode(Buffer.concat(chunks));
}
