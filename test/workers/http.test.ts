import { subscribe, unsubscribe } from "node:diagnostics_channel";
import { describe, expect, test } from "vitest";
import { resolveEndpoint } from "../../src/workers/http/endpoint.js";
import { namedWait } from "../../src/workers/http/reset.js";
import { shapeFor } from "../../src/workers/http/shape.js";
import { wasCut } from "../../src/workers/http/size.js";
import { openWorker } from "../../src/workers/registry.js";
import { proxyTo } from "../support/proxy.js";
import { connect, ORDER, request, serve } from "./harness.js";

const refuse = (message) => ({ status: 400, body: { error: { message } } });
const completion = (usage, choice = {}) => ({
  status: 200,
  body: { choices: [{ message: { content: "Hi" }, ...choice }], usage },
});

describe("structured output", () => {
  test("is strict for OpenAI, with nullable fields made required", async () => {
    const { ask, calls } = await connect("openai/m", () => "{}");
    await ask({ schema: ORDER });
    const schema = { ...ORDER, required: ["order", "refund"] };
    expect(calls[0].body.response_format).toEqual({
      type: "json_schema",
      json_schema: { name: "answer", strict: true, schema },
    });
  });

  test.each([
    { type: "object" },
    { ...ORDER, required: [] },
    { ...ORDER, additionalProperties: true },
    { ...ORDER, allOf: [{}] },
    { ...ORDER, properties: { order: { type: "array" } } },
  ])("is not strict for %j", (schema) => expect(shapeFor(schema)).toEqual({ schema, strict: false, wrapped: false }));

  test.each([
    ['{"value":"late"}', { kind: "answer", output: "late" }],
    ['"late"', { kind: "answer", output: "late" }],
    ["late", { kind: "answer", output: "late" }],
    ['{"value":"la', { kind: "unusable" }],
  ])("wraps a root that is not an object, and reads %j", async (text, reply) => {
    const { ask, calls } = await connect("openai/m", () => text);
    expect(await ask({ schema: { enum: ["late"] } })).toMatchObject(reply);
    expect(calls[0].body.response_format.json_schema.schema.properties).toEqual({
      value: { type: "string", enum: ["late"] },
    });
  });

  test("is JSON mode for DeepSeek, and only for objects", async () => {
    const { ask, calls } = await connect("deepseek/deepseek-chat", () => "{}");
    await ask({ schema: ORDER });
    await ask({ schema: { type: "array" } });
    expect(calls.map(({ body }) => body.response_format)).toEqual([{ type: "json_object" }, undefined]);
  });

  test("is native for Anthropic, which caches all before the last message", async () => {
    const { ask, calls } = await connect("anthropic/claude-haiku-4-5", () => "{}");
    await ask({ schema: ORDER });
    const { output_config, system, messages } = calls[0].body;
    expect(output_config.format).toMatchObject({ type: "json_schema", schema: { properties: ORDER.properties } });
    expect(system[0].cache_control).toEqual({ type: "ephemeral" });
    expect(JSON.stringify(messages)).not.toContain("cache_control");
  });

  test.each([
    ["12", { kind: "answer", output: { order: "A1", refund: 12 } }],
    ["9007199254740993", { kind: "unusable" }],
  ])("comes from a tool call on older Anthropic models (%s)", async (refund, reply) => {
    const content = `[{"type":"tool_use","id":"t","name":"json","input":{"order":"A1","refund":${refund}}}]`;
    const body = `{"type":"message","content":${content},"stop_reason":"tool_use","usage":{"input_tokens":9,"output_tokens":9}}`;
    const { ask } = await connect("anthropic/claude-3-haiku-20240307", () => ({ status: 200, body }));
    expect(await ask({ schema: ORDER })).toMatchObject(reply);
  });

  test("that the model declines is not an answer", async () => {
    const reply = completion(undefined, { message: { content: null, refusal: "I cannot help with that." } });
    const { ask } = await connect("openai/m", () => reply);
    expect(await ask({ schema: { type: "string" } })).toMatchObject({
      kind: "unusable",
      text: "I cannot help with that.",
    });
  });

  test("can be turned off", async () => {
    const { ask, calls } = await connect("openai/m", () => "{}", { structured: false });
    await ask({ schema: ORDER });
    expect(calls[0].body).not.toHaveProperty("response_format");
  });
});

describe("a compatible server", () => {
  test.each([
    ["Bad request", (body) => body.response_format],
    ["Unsupported parameter: 'max_tokens'. Use 'max_completion_tokens'.", (body) => body.max_tokens],
    ["'temperature' does not support 0 with this model", (body) => "temperature" in body],
    ["This model only supports stream mode", (body) => !body.stream],
  ])("that says %j is asked another way from then on", async (message, objects) => {
    const { ask, calls } = await connect("openai/m", ({ body }) =>
      objects(body) ? refuse(message) : '{"order":"A1"}',
    );
    for (const _ of [1, 2]) expect(await ask({ schema: ORDER })).toMatchObject({ output: { order: "A1" } });
    expect(calls).toHaveLength(3);
  });

  test.each([
    [400, "logprobs is not supported", "logprobs", 3],
    [403, "You are not allowed to request logprobs from this model", "logprobs", 3],
    [400, 'Unknown name "seed"', "seed", 3],
    [400, "Bad request", "logprobs", 6],
  ])("that says %i %j is asked without %s, and keeps its schema", async (status, message, key, count) => {
    const { ask, calls } = await connect("openai/m", ({ body }) =>
      body[key] ? { status, body: { error: { message } } } : '{"order":"A1"}',
    );
    for (const seed of [1, 2])
      expect(await ask({ schema: ORDER, seed, probabilities: true })).toMatchObject({ output: { order: "A1" } });
    expect(calls).toHaveLength(count);
    expect(calls.at(-1).body).toHaveProperty("response_format");
  });

  test("gives only the answer's tokens, not those of its start", async () => {
    const { ask } = await connect("openai/m", () => ({ tokens: [{ Sum: 0.1 }, ":", " 5"] }));
    expect(await ask({ begin: "Sum:", probabilities: true })).toMatchObject({ output: "5", tokens: [{ text: " 5" }] });
  });

  test("whose logprobs have a gap gives none", async () => {
    const logprobs = {
      content: [
        { token: "H", logprob: 0 },
        { token: "i", logprob: null },
      ],
    };
    const { ask } = await connect("openai/m", () => completion(undefined, { logprobs }));
    expect(Object.keys(await ask({ probabilities: true }))).toEqual(["kind", "output"]);
  });

  test("that refuses every form is given up on, and teaches nothing", async () => {
    const message = "unsupported: max_tokens, max_completion_tokens, temperature, stream, response_format";
    const { ask, calls } = await connect("openai/m", () => refuse(message));
    expect(await ask({ schema: ORDER })).toMatchObject({ kind: "misconfigured" });
    expect(calls).toHaveLength(5);
    await ask({ schema: ORDER });
    expect(calls[5].body).toEqual(calls[0].body);
  });

  test.each(["insufficient_system_resource", "aborted"])(
    "that ends with %s has an outage, which is charged",
    async (why) => {
      const reply = completion({ prompt_tokens: 9, completion_tokens: 1 }, { finish_reason: why });
      const { ask } = await connect("deepseek/deepseek-chat", () => reply);
      expect(await ask()).toMatchObject({ kind: "outage", usage: { inputTokens: 9 } });
    },
  );
});

test("a reasoning model gets more room and no temperature", async () => {
  const { ask, calls } = await connect("openai/gpt-5-mini", () => "Hi", { reasoning_effort: "low" });
  await ask();
  const { messages, ...body } = calls[0].body;
  expect(body).toEqual({ model: "gpt-5-mini", max_completion_tokens: 16_384, reasoning_effort: "low" });
});

test.each([
  ["none", { thinking: { type: "disabled" } }],
  ["minimal", { output_config: { effort: "low" } }],
] as const)("an effort of %s is put in Anthropic's terms", async (reasoning_effort, expected) => {
  const { ask, calls } = await connect("anthropic/claude-sonnet-4-6", () => "Hi", { reasoning_effort });
  expect([(await ask()).kind, calls[0]?.body]).toMatchObject(["answer", expected]);
});

test.each([
  [
    "~anthropic/claude-sonnet-latest",
    [{ type: "text", text: "Answer with JSON only.", cache_control: { type: "ephemeral" } }],
  ],
  ["openai/gpt-4o", "Answer with JSON only."],
])("OpenRouter is told to cut nothing, and to cache for %s only if it must be", async (model, content) => {
  const { ask, calls } = await connect(`openrouter/${model}`, () => "Hi");
  await ask();
  expect(calls[0].body).toMatchObject({
    plugins: [{ id: "context-compression", enabled: false }],
    messages: [{ content }, { content: "Which order?" }],
  });
});

test.each([
  ["openai/m", 429, { code: "project_spend_limit_exceeded" }, "misconfigured", "spending limit"],
  ["openai/m", 429, { code: "credit_balance_exhausted" }, "misconfigured", "Add credit"],
  ["anthropic/m", 429, { details: { error_code: "enforced_spend_limit_reached" } }, "misconfigured", "spending limit"],
  ["anthropic/m", 400, { message: "Your specified workspace API usage limits" }, "misconfigured", "spending limit"],
  ["openrouter/a/b", 402, { metadata: { limit_source: "openrouter_in_flight_budget" } }, "outage", "402"],
  ["openrouter/a/b", 403, { metadata: { limit_source: "openrouter_key_limit" } }, "misconfigured", "spending limit"],
  ["openrouter/a/b", 403, { message: "Request blocked: prompt injection" }, "unfit", "content filter"],
  ["openrouter/a/b", 400, { metadata: { error_type: "context_length_exceeded" } }, "unfit", "too long"],
  ["openrouter/a/b", 400, { metadata: { raw: "prompt is too long: 9 > 8" } }, "unfit", "9 > 8"],
  ["openrouter/a/b", 429, { metadata: { raw: "insufficient_quota" } }, "outage", "429"],
])("on %s a %i with %j is %s", async (model, status, fields, kind, words) => {
  const { ask } = await connect(model, () => ({ status, body: { error: { message: "No", ...fields } } }));
  expect(await ask()).toMatchObject({ kind, reason: expect.stringContaining(words) });
});

test.each([
  ["\n\n: keep-alive\n\n", true],
  ['{"choices":', undefined],
])("a server that has sent %j by the deadline is down: %s", async (begun, unreachable) => {
  const stop = new AbortController();
  const { ask } = await connect("deepseek/m", () => ({ hang: true, begun }));
  const onChunk = () => setImmediate(() => stop.abort());
  subscribe("undici:request:bodyChunkReceived", onChunk);
  const reply = await ask({}, stop.signal).finally(() => unsubscribe("undici:request:bodyChunkReceived", onChunk));
  expect([reply.kind, reply.unreachable]).toEqual(["outage", unreachable]);
});

test("calls go through the proxy for their scheme, except to this computer", async () => {
  const server = await serve(() => "Hi");
  const { address, url, tunnels } = await proxyTo(server.url);
  const ask = async (base: string, env: object) => {
    const worker = await openWorker("openai/m", { workers: {} }, { dir: ".", env: { OPENAI_BASE_URL: base, ...env } });
    const { kind } = await worker.ask(request(), new AbortController().signal).finally(worker.close);
    return [kind, tunnels.splice(0).length];
  };
  expect(await ask(url, { HTTP_PROXY: address })).toEqual(["answer", 1]);
  // The server has no TLS, so this ends just past the proxy.
  expect(await ask(url.replace("http", "https"), { HTTPS_PROXY: address })).toEqual(["misconfigured", 1]);
  expect(await ask(server.url, { HTTP_PROXY: address })).toEqual(["answer", 0]);
});

test("a model that cannot both reason and call tools stops reasoning for such calls, unless the user chose an effort", async () => {
  const refusal = refuse("Function tools with reasoning_effort are not supported for this model.");
  const respond = ({ body }) => (body.tools && body.reasoning_effort !== "none" ? refusal : "Hi");
  const tools = [{ name: "read", description: "Read.", schema: { type: "object" } }];
  const { ask, calls } = await connect("openai/gpt-5.6", respond);
  for (const given of [{ tools }, { tools }, {}]) expect((await ask(given)).kind).toBe("answer");
  expect(calls.map(({ body }) => body.reasoning_effort)).toEqual([undefined, "none", "none", undefined]);
  const chosen = await connect("openai/gpt-5.6", respond, { reasoning_effort: "high" });
  expect([(await chosen.ask({ tools })).kind, chosen.calls.length]).toEqual(["misconfigured", 1]);
});

describe("the price", () => {
  const usage = { input: 100_000, output: 10_000 };

  test.each([
    ["openai/gpt-4o-mini", "gpt-4o-mini-2024-07-18", expect.closeTo(0.021, 6)],
    ["openai/gpt-4o-mini", "gpt-4o", expect.closeTo(0.35, 6)],
    ["openai/gpt-4o-mini", "eu/gpt-4o-mini", expect.closeTo(0.021, 6)],
    ["openai/gpt-4o-mini", "home-made", null],
    ["openai/home-made", "home-made", null],
    ["ollama/gpt-oss:20b", "gpt-oss:20b", 0],
    ["ollama/gpt-oss:120b-cloud", "gpt-oss:120b", null],
  ])("of %s answered by %s is right", async (asked, model, usd) => {
    const { ask } = await connect(asked, () => ({ text: "Hi", model, usage }));
    expect((await ask()).usage.usd).toEqual(usd);
  });

  test("that is reserved covers any model that has answered", async () => {
    const { ask, worker } = await connect("openai/alias", () => ({ text: "Hi", model: "gpt-4o" }));
    expect(worker.ceiling(request()).usd).toBeNull();
    await ask();
    expect(worker.ceiling(request()).usd).toBeGreaterThan(0.04);
  });

  test.each([
    ["openrouter/a/b", { cost: 0.25, cost_details: { upstream_inference_cost: 0.25 } }, { usd: 0.25 }],
    ["openrouter/a/b", { cost: 0.25, is_byok: true, cost_details: { upstream_inference_cost: 5 } }, { usd: 5.25 }],
    ["deepseek/deepseek-chat", { prompt_cache_hit_tokens: 64 }, { inputTokens: 100, cachedTokens: 64 }],
    ["openai/m", { completion_tokens_details: { reasoning_tokens: 4 }, total_tokens: 110 }, { outputTokens: 10 }],
    ["openai/m", { completion_tokens_details: { reasoning_tokens: 50 }, total_tokens: 160 }, { outputTokens: 60 }],
    ["openai/gpt-4o", { prompt_tokens_details: { cached_tokens: 500 } }, { inputTokens: 600 }],
    ["openai/gpt-4o", { completion_tokens: -5 }, { outputTokens: 0 }],
  ])("on %s follows %j", async (model, extra, expected) => {
    const { ask } = await connect(model, () => completion({ prompt_tokens: 100, completion_tokens: 10, ...extra }));
    expect((await ask()).usage).toMatchObject(expected);
  });
});

const NOW = Date.parse("2026-01-01T00:00:00Z");
test.each([
  [429, { "retry-after-ms": "250", "retry-after": "1" }, 250],
  [503, { "retry-after": "1.5" }, 1_500],
  [429, { "retry-after": "Thu, 01 Jan 2026 00:01:00 GMT" }, 60_000],
  [429, { "retry-after": "Thu, 01 Jan 2026 05:01:00 GMT", date: "Thu, 01 Jan 2026 05:00:00 GMT" }, 60_000],
  [
    429,
    { "x-ratelimit-reset-tokens": "6m0.5s", "x-ratelimit-remaining-tokens": "0", "x-ratelimit-reset-requests": "20ms" },
    360_500,
  ],
  [429, { "x-ratelimit-reset-tokens": "2s", "x-ratelimit-reset-requests": "23h" }, 2_000],
  [429, { "x-ratelimit-reset": `${NOW + 9_000}` }, 9_000],
  [429, { "x-ratelimit-reset": `${NOW / 1000 + 9}` }, 9_000],
  [429, { "anthropic-ratelimit-tokens-reset": "2026-01-01T00:00:30Z" }, 30_000],
  [500, { "x-ratelimit-reset-requests": "23h" }, undefined],
  [429, { "retry-after": "soon" }, undefined],
])("a %i with %j names a wait of %s ms", (status, headers, ms) => {
  expect(namedWait(status, new Headers(headers), NOW)).toBe(ms);
});

test.each([
  ["a fixed small count", 0, "word ".repeat(3000), 10, undefined, false],
  ["a loose count, on a declared context", 0, "word ".repeat(20_000), 100, 32_000, false],
  ["a count of only the uncached part", 9000, "word ".repeat(1200), 1500, undefined, false],
  ["Chinese at a token for every four characters", 0, "订单延迟".repeat(2000), 2500, undefined, false],
  ["padding", 0, `${"-".repeat(40_000)}${" ".repeat(40_000)}`, 1100, undefined, false],
  ["a full window", 0, "word ".repeat(5000), 4096, undefined, true],
  ["an overlong fixed part", 9000, "word", 3000, undefined, true],
  ["a tiny count of a long prompt", 0, "word ".repeat(20_000), 100, undefined, true],
])("the test for a cut prompt judges %s", (_, fixedWords, content, reported, context, cut) => {
  const messages = [
    { role: "system", content: "word ".repeat(fixedWords) },
    { role: "user", content },
  ] as const;
  expect(wasCut(request({ messages: [...messages] }), reported, context)).toBe(cut);
});

test.each([
  ["anthropic", { ANTHROPIC_BASE_URL: "http://127.0.0.1:1" }, "http://127.0.0.1:1/v1"],
  ["anthropic", { ANTHROPIC_BASE_URL: "http://127.0.0.1:1/a/v1/" }, "http://127.0.0.1:1/a/v1"],
  ["openai", { OPENAI_BASE_URL: "http://u:p@127.0.0.1:1/v1/chat/completions?key=k" }, "http://127.0.0.1:1/v1"],
  ["ollama", { OLLAMA_HOST: "0.0.0.0:1" }, "http://127.0.0.1:1/v1"],
  ["ollama", { OLLAMA_HOST: "box" }, "http://box:11434/v1"],
] as const)("%s reads %j as %s", (provider, env, url) => {
  expect(resolveEndpoint({ kind: "http", provider, model: "m" }, { model: "m" }, env).url).toBe(url);
});
