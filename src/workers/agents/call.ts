/** What one call of an agent to its model came to, read from the response. It may be in any of the three usual APIs. */
import type { Json } from "../../base/json.js";
import { parseJson } from "../../base/json.js";
import { at, listAt, numberAt, textAt } from "../foreign-json.js";
import type { Endpoint } from "../http/endpoint.js";
import { complaintIn, documentsIn, type Failure, failureOfComplaint, isEventStream } from "../http/failure.js";
import type { Tokens } from "../http/price.js";
import type { Received } from "../http/transport.js";
import type { Subscription } from "./agent.js";

const CLOSING = ["message_stop", "response.completed", "response.incomplete"];

export interface Reading {
  /** The reply came to its end. */
  whole: boolean;
  tokens: Tokens | undefined;
  model: string | undefined;
  /** How many pieces it came in. */
  events: number;
}

/** DeepSeek serves Anthropic's protocol under a path of its own. */
export function addressOf({ provider, official, url }: Endpoint, path: string): string {
  const moved = provider === "deepseek" && official && path === "/messages";
  return (moved ? `${new URL(url).origin}/anthropic/v1` : url) + path;
}

export function readResponse(body: string): Reading {
  const documents = documentsIn(body).flatMap((text) => parseJson(text) ?? []);
  const closes = (event: Json): boolean =>
    CLOSING.includes(textAt(event, "type")) || listAt(event, "choices").some((choice) => at(choice, "finish_reason"));
  const replies = documents.map((event) => at(event, "message") ?? at(event, "response") ?? event);
  // Counts are repeated as they grow.
  const usages = replies.flatMap((reply) => at(reply, "usage") ?? []);
  const most = (...paths: string[]): number =>
    usages.reduce<number>((n, usage) => Math.max(n, ...paths.map((path) => numberAt(usage, path))), 0);

  // Anthropic alone leaves the cache out of its count of input.
  const [read, written] = [most("cache_read_input_tokens"), most("cache_creation_input_tokens")];
  const tokens = {
    input: most("prompt_tokens") || most("input_tokens") + read + written,
    output: most("output_tokens", "completion_tokens"),
    cached:
      read ||
      most("input_tokens_details.cached_tokens", "prompt_tokens_details.cached_tokens", "prompt_cache_hit_tokens"),
    cacheWrite: written || most("input_tokens_details.cache_write_tokens", "prompt_tokens_details.cache_write_tokens"),
    ...(most("cost") > 0 && { usd: most("cost") }),
  };
  return {
    whole: isEventStream(body) ? documents.some(closes) : documents.length > 0,
    tokens: tokens.input > 0 ? tokens : undefined,
    model: replies.map((reply) => textAt(reply, "model")).find(Boolean),
    events: documents.length,
  };
}

/** What the server said was wrong, if anything. */
export function refusalIn(received: Received, endpoint: Endpoint, subscription?: Subscription): Failure | undefined {
  const failed = documentsIn(received.body).findLast((text) => text.includes('"type":"response.failed"'));
  const body = failed ? JSON.stringify(at(parseJson(failed), "response") ?? {}) : received.body;
  const complaint = complaintIn({ ...received, body }, endpoint);
  if (!complaint) return undefined;
  if (subscription && complaint.status === 401) {
    return { kind: "misconfigured", reason: `${endpoint.url} refused the login. ${subscription.advice}` };
  }
  const failure = failureOfComplaint(complaint, endpoint);
  // Each subscription has its own way to say when its quota is renewed.
  const resetsAt =
    Number(received.headers.get("anthropic-ratelimit-unified-reset")) || numberAt(parseJson(body), "error.resets_at");
  if (failure.kind !== "outage" || complaint.status !== 429 || !resetsAt || received.headers.has("retry-after"))
    return failure;
  return { ...failure, retryAfterMs: Math.max(0, resetsAt * 1_000 - Date.now()) };
}
