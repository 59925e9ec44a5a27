import { isObject, type Json } from "../../base/json.js";
import { NOTHING_USED } from "../defaults.js";
import { flawOf } from "../reply/json-text.js";
import type { WrittenToken } from "../worker.js";
import type { Endpoint } from "./endpoint.js";
import { type Complaint, complaintIn, type Failure, failureOfBody, failureOfError, isEventStream } from "./failure.js";
import { writtenTokensIn } from "./logprobs.js";
import type { Call, Generated, Prepare } from "./model.js";
import type { Tokens } from "./price.js";
import type { Received, Transport } from "./transport.js";

/** What a model gave back. */
export interface Completion {
  text: string;
  /** With its reasoning and its tool calls. */
  content: Generated["content"];
  /** The response as it came. */
  body: string;
  finish: Generated["finishReason"];
  model: string | undefined;
  /** Absent if the server did not count. */
  tokens: Tokens | undefined;
  /** Why `text` is no answer, though it may look like one. */
  flaw?: string;
  written?: WrittenToken[];
}

type Read = Omit<Completion, "text" | "body">;

export type Exchanged = { completion: Completion } | { complaint: Complaint } | { failure: Failure };

export interface Line {
  endpoint: Endpoint;
  transport: Transport;
  prepare: Prepare;
}

/** Sends one request and reads its response. The response is kept whole, as what it holds decides how to read it. */
export async function exchange(
  { endpoint, transport, prepare }: Line,
  call: Call,
  signal: AbortSignal,
): Promise<Exchanged> {
  let sending: Promise<Received> | undefined;
  const { model, options } = prepare(call, async (url, init) => {
    sending ??= transport.send(`${url}`, { headers: init?.headers, body: `${init?.body}`, signal });
    const { body, status } = await sending;
    return new Response(body, { status });
  });
  const readWhole = async (): Promise<Read> => {
    const { content, finishReason, usage, response } = await model.doGenerate(options);
    return { content, finish: finishReason, model: response?.modelId, tokens: tokensOf(usage, endpoint) };
  };
  const readStream = async (): Promise<Read> => {
    const content: Generated["content"] = [];
    let thought: Extract<Generated["content"][number], { type: "reasoning" }> | undefined;
    let modelId: string | undefined;
    for await (const part of (await model.doStream(options)).stream) {
      if (part.type === "error") throw part.error;
      if (part.type === "text-delta") content.push({ type: "text", text: part.delta });
      if (part.type === "tool-call") content.push(part);
      if (part.type === "reasoning-start") {
        thought = { type: "reasoning", text: "", providerMetadata: part.providerMetadata };
        content.push(thought);
      }
      if (part.type === "reasoning-delta" && thought) {
        thought.text += part.delta;
        thought.providerMetadata = part.providerMetadata ?? thought.providerMetadata;
      }
      if (part.type === "response-metadata") modelId = part.modelId;
      if (part.type === "finish")
        return { content, finish: part.finishReason, model: modelId, tokens: tokensOf(part.usage, endpoint) };
    }
    throw new Error("The stream was cut.");
  };

  const [first] = await Promise.allSettled([call.stream ? readStream() : readWhole()]);
  if (sending === undefined) {
    const why = first.status === "rejected" ? `${first.reason}`.slice(0, 400) : "";
    return { failure: unsendable(why) };
  }
  let received: Received;
  try {
    received = await sending;
  } catch (error) {
    return { failure: failureOfError(error, endpoint) };
  }
  const complaint = complaintIn(received, endpoint);
  if (complaint) return { complaint };

  // Servers ignore `stream` in both directions. The second reading is of the same response.
  const streamed = isEventStream(received.body);
  const [read] = streamed === call.stream ? [first] : await Promise.allSettled([streamed ? readStream() : readWhole()]);
  if (read.status === "rejected") return { failure: failureOfBody(received, endpoint) };
  const { body } = received;
  const text = read.value.content.map((part) => (part.type === "text" ? part.text : "")).join("");
  const written = call.logprobs ? writtenTokensIn(body) : undefined;
  return { completion: { ...read.value, text, body, written, flaw: hiddenFlaw(body, read.value, endpoint) } };
}

/** The SDK passes a refusal off as text, and has already parsed an answer that came as a tool call. */
function hiddenFlaw(body: string, { finish }: Read, { api }: Endpoint): string | undefined {
  if (api.protocol === "openai")
    return /"refusal"\s*:\s*"[^"]/.test(body) ? "The model declined to answer." : undefined;
  return finish.raw === "tool_use" && !isEventStream(body) ? flawOf(body) : undefined;
}

function unsendable(why: string): Failure {
  const reason = `The request could not be made (${why}). Check this worker's settings in belay.yaml.`;
  return { kind: "misconfigured", reason, usage: NOTHING_USED };
}

function tokensOf(
  { inputTokens, outputTokens, raw = {} }: Generated["usage"],
  { provider }: Endpoint,
): Tokens | undefined {
  const reported = raw as Record<string, Json | undefined>;
  const inside = (key: string, field: string): number => amount(isObject(reported[key]) ? reported[key][field] : 0);
  const prompt = amount(inputTokens.total);
  if (prompt === 0) return undefined;
  const cached = amount(inputTokens.cacheRead) || amount(reported.prompt_cache_hit_tokens);
  const cacheWrite = amount(inputTokens.cacheWrite) || inside("prompt_tokens_details", "cache_write_tokens");
  // Some servers leave cached tokens out of the prompt's count, and reasoning out of the completion's.
  const input = cached + cacheWrite > prompt ? prompt + cached + cacheWrite : prompt;
  const output = Math.max(amount(outputTokens.total), amount(reported.total_tokens) - input);
  const tokens = { input, output, cached, cacheWrite };
  if (provider !== "openrouter" || typeof reported.cost !== "number") return tokens;
  // With the user's own key for the model's host, `cost` is only OpenRouter's fee.
  const upstream = reported.is_byok ? inside("cost_details", "upstream_inference_cost") : 0;
  return { ...tokens, usd: amount(reported.cost) + upstream };
}

/** A negative count would give budget back. */
function amount(value: unknown): number {
  return typeof value === "number" && Number.isFinite(value) && value > 0 ? value : 0;
}
