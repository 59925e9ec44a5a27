import { once } from "node:events";
import { createServer, type IncomingHttpHeaders, type ServerResponse } from "node:http";
import type { AddressInfo } from "node:net";
import { json } from "node:stream/consumers";
import { setTimeout as sleep } from "node:timers/promises";

export const DUMMY_KEY = "sk-dummy-0123456789abcdef";

export interface Call {
  // biome-ignore lint/suspicious/noExplicitAny: tests look anywhere in the request
  body: any;
  headers: IncomingHttpHeaders;
  url: string;
  /** The last user message. */
  prompt: string;
  /** What the tools have returned so far, in order. */
  results: string[];
  /** From 1. */
  number: number;
}

/** `input` includes `cached` and `cacheWrite`. */
interface Tokens {
  input: number;
  output: number;
  cached?: number;
  cacheWrite?: number;
}

interface Answer {
  text?: string;
  json?: unknown;
  /** Tools to call, under their names on the wire. An `input` that is text is sent as it is. */
  calls?: { name: string; input: unknown; id?: string }[];
  /** Sent as `reasoning_content`, or as signed thinking. */
  reasoning?: string;
  /** The text token by token, with logprobs if they are asked for. Of a map of probabilities, the first is written. */
  tokens?: (string | Record<string, number>)[];
  /** By default a token for every four characters; null reports none. */
  usage?: Tokens | null;
  model?: string;
  finish?: "stop" | "length" | "content_filter";
  /** Streams whatever the request asked for; `cut` and `stall` end and fall silent half-way. */
  stream?: true | "cut" | "stall";
  delayMs?: number;
}

export type ServerReply =
  | string
  | Answer
  | { status: number; headers?: Record<string, string>; body?: unknown }
  /** `begun` is sent under a 200 first. */
  | { hang: true; begun?: string }
  | { drop: true };

/**
 * A loopback server that speaks OpenAI chat completions and Anthropic messages. `env` points every provider at it.
 * A GET is answered with `models` if it carries the dummy key, and is not counted as a call.
 */
export async function startModelServer(
  respond: (call: Call) => ServerReply | Promise<ServerReply>,
  { models = [] as string[] } = {},
) {
  const calls: Call[] = [];
  const server = createServer(async (request, response) => {
    const { headers, url = "" } = request;
    if (request.method === "GET") {
      const known = `${headers.authorization} ${headers["x-api-key"]}`.includes(DUMMY_KEY);
      return known ? send(response, 200, { data: models.map((id) => ({ id })) }) : send(response, 401, "Bad key");
    }
    const body: Call["body"] = await json(request).catch(() => undefined);
    if (body === undefined) return response.destroy();
    const textOf = ({ content }) =>
      typeof content === "string" ? content : content.map((part) => part.text).join("\n");
    const resultsIn = ({ role, content }) =>
      role === "tool"
        ? [content]
        : [content].flat().flatMap((part) => (part?.type === "tool_result" ? textOf(part) : []));
    const asked = body.messages.filter((message) => message.role === "user");
    const prompt = textOf(asked.findLast((message) => resultsIn(message).length === 0) ?? { content: "" });
    const call = { body, headers, url, prompt, results: body.messages.flatMap(resultsIn), number: calls.length + 1 };
    calls.push(call);
    const reply = await respond(call);
    if (typeof reply === "string") return answer(response, call, { text: reply });
    if ("hang" in reply) return reply.begun && response.write(reply.begun);
    if ("drop" in reply) return response.destroy();
    if (!("status" in reply)) return answer(response, call, reply);
    send(response, reply.status, reply.body ?? { error: { message: `Status ${reply.status}` } }, reply.headers);
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  const url = `http://127.0.0.1:${(server.address() as AddressInfo).port}`;
  const env: Record<string, string> = { OLLAMA_HOST: url };
  for (const provider of ["OPENAI", "ANTHROPIC", "DEEPSEEK", "OPENROUTER"]) {
    env[`${provider}_BASE_URL`] = `${url}/v1`;
    env[`${provider}_API_KEY`] = DUMMY_KEY;
  }
  const close = () =>
    new Promise<void>((resolve) => {
      server.close(() => resolve());
      server.closeAllConnections();
    });
  return { url, env, calls, close };
}

function send(response: ServerResponse, status: number, body: unknown, headers = {}) {
  response.writeHead(status, { "content-type": "application/json", ...headers });
  response.end(typeof body === "string" ? body : JSON.stringify(body));
}

async function answer(response: ServerResponse, call: Call, reply: Answer) {
  if (reply.delayMs) await sleep(reply.delayMs);
  const written = reply.tokens?.map(logprobsOf);
  const text = reply.text ?? written?.map(({ token }) => token).join("") ?? JSON.stringify(reply.json) ?? "";
  const calls = (reply.calls ?? []).map((one, index) => ({ id: `toolu_${call.number}_${index}`, ...one }));
  const said = { text, calls, reasoning: reply.reasoning };
  const tokensIn = (value: unknown) => Math.ceil(JSON.stringify(value).length / 4);
  const { model = call.body.model, finish = "stop", stream = call.body.stream } = reply;
  const { usage = { input: tokensIn([call.body.system, call.body.messages]), output: tokensIn(text) } } = reply;
  const { whole, events } = call.url.includes("/messages")
    ? anthropic(said, model, finish, usage)
    : openai(said, model, finish, usage, call.body.logprobs ? written : undefined);
  if (!stream) return send(response, 200, whole);
  response.writeHead(200, { "content-type": "text/event-stream" });
  for (const event of stream === true ? events : events.slice(0, Math.ceil(events.length / 2))) {
    response.write(`data: ${typeof event === "string" ? event : JSON.stringify(event)}\n\n`);
  }
  if (stream !== "stall") response.end();
}

function logprobsOf(choices: string | Record<string, number>) {
  const top_logprobs = Object.entries(typeof choices === "string" ? { [choices]: 1 } : choices).map(
    ([token, probability]) => ({ token, logprob: Math.log(probability) }),
  );
  return { ...top_logprobs[0], top_logprobs };
}

type Said = Required<Pick<Answer, "text" | "calls">> & Pick<Answer, "reasoning">;

const argumentsOf = (input: unknown) => (typeof input === "string" ? input : JSON.stringify(input));

function openai(said: Said, model: string, finish: string, tokens: Tokens | null, written?: object[]) {
  const { text: content, calls, reasoning: reasoning_content } = said;
  const finish_reason = finish === "stop" && calls.length > 0 ? "tool_calls" : finish;
  const tool_calls = calls.map(({ id, name, input }, index) => ({
    index,
    id,
    type: "function",
    function: { name, arguments: argumentsOf(input) },
  }));
  const rest = { reasoning_content, ...(calls.length > 0 && { tool_calls }) };
  const logprobs = (start: number, end?: number) => written && { content: written.slice(start, end) };
  const usage = tokens && {
    prompt_tokens: tokens.input,
    completion_tokens: tokens.output,
    prompt_tokens_details: { cached_tokens: tokens.cached, cache_write_tokens: tokens.cacheWrite },
  };
  const chunk = (choice: object) => ({ model, choices: [{ index: 0, delta: {}, ...choice }] });
  return {
    whole: {
      model,
      usage,
      choices: [{ index: 0, message: { role: "assistant", content, ...rest }, logprobs: logprobs(0), finish_reason }],
    },
    events: [
      chunk({ delta: { role: "assistant", content: content.slice(0, 3) }, logprobs: logprobs(0, 1) }),
      chunk({ delta: { content: content.slice(3), ...rest }, logprobs: logprobs(1) }),
      { ...chunk({ finish_reason }), usage },
      "[DONE]",
    ],
  };
}

function anthropic({ text, calls, reasoning }: Said, model: string, finish: string, tokens: Tokens | null) {
  const { input = 0, output = 0, cached = 0, cacheWrite = 0 } = tokens ?? {};
  const usage = {
    input_tokens: input - cached - cacheWrite,
    output_tokens: output,
    cache_read_input_tokens: cached,
    cache_creation_input_tokens: cacheWrite,
  };
  const stop_reason = {
    stop: calls.length > 0 ? "tool_use" : "end_turn",
    length: "max_tokens",
    content_filter: "refusal",
  }[finish];
  const message = { type: "message", id: "msg_1", role: "assistant", model, usage };
  const thinking = reasoning && {
    whole: { type: "thinking", thinking: reasoning, signature: "signed" },
    start: { thinking: "", signature: "" },
    deltas: [
      { type: "thinking_delta", thinking: reasoning },
      { type: "signature_delta", signature: "signed" },
    ],
  };
  const words = { whole: { type: "text", text }, start: { text: "" }, deltas: [{ type: "text_delta", text }] };
  const uses = calls.map((call) => ({
    whole: { type: "tool_use", ...call },
    start: { input: {} },
    deltas: [{ type: "input_json_delta", partial_json: argumentsOf(call.input) }],
  }));
  const blocks = [...(thinking ? [thinking] : []), ...(text || calls.length === 0 ? [words] : []), ...uses];
  return {
    whole: { ...message, content: blocks.map(({ whole }) => whole), stop_reason },
    events: [
      { type: "message_start", message },
      ...blocks.flatMap(({ whole, start, deltas }, index) => [
        { type: "content_block_start", index, content_block: { ...whole, ...start } },
        ...deltas.map((delta) => ({ type: "content_block_delta", index, delta })),
        { type: "content_block_stop", index },
      ]),
      { type: "message_delta", delta: { stop_reason }, usage },
      { type: "message_stop" },
    ],
  };
}
