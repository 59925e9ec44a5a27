import fc from "fast-check";
import { describe, expect, test, vi } from "vitest";
import { LIMITS } from "../../src/base/limits.js";
import { DUMMY_KEY } from "../support/model-server.js";
import { connect, FREE, ORDER, request } from "./harness.js";

const error = (status, message, more = {}) => ({ status, body: { error: { message, ...more } } });
const words = (n) => "word ".repeat(n);

describe.each([
  ["openai/gpt-4o-mini", "OPENAI_API_KEY"],
  ["anthropic/claude-haiku-4-5", "ANTHROPIC_API_KEY"],
  ["deepseek/deepseek-chat", "DEEPSEEK_API_KEY"],
  ["openrouter/openai/gpt-4o-mini", "OPENROUTER_API_KEY"],
  ["ollama/llama3.2", "OLLAMA_API_KEY"],
])("%s", (model, keyVariable) => {
  test.each([undefined, true] as const)("answers, with usage at the given price (stream: %s)", async (stream) => {
    const usage = { input: 1000, output: 100, cached: 600, cacheWrite: 100 };
    const price = { input: 2, output: 10, cached: 0.5, cache_write: 3 };
    const warn = vi.spyOn(console, "warn");
    const { ask, calls } = await connect(model, () => ({ text: 'Yes:\n{"order":"A1"}', usage, stream }), { price });
    expect(await ask({ schema: ORDER })).toEqual({
      kind: "answer",
      output: { order: "A1" },
      usage: { inputTokens: 1000, outputTokens: 100, cachedTokens: 600, usd: 0.0022 },
    });
    expect(calls).toHaveLength(1);
    expect(calls[0].body.model).toBe(model.slice(model.indexOf("/") + 1));
    expect(calls[0].body.stream).toBeFalsy();
    expect(JSON.stringify(calls[0].headers).includes(DUMMY_KEY)).toBe(!model.startsWith("ollama"));
    expect(warn).not.toHaveBeenCalled();
  });

  test("takes a list from a server that ignores the wrapper", async () => {
    const { ask } = await connect(model, () => "[1, 2]");
    expect(await ask({ schema: { type: "array", items: { type: "number" } } })).toMatchObject({ output: [1, 2] });
  });

  test("leaves usage absent when the server counts nothing", async () => {
    const { ask } = await connect(model, () => ({ text: "Hi", usage: null }));
    expect(await ask()).toEqual({ kind: "answer", output: "Hi" });
  });

  test("is repeatable without a seed, and samples with one", async () => {
    const { ask, calls } = await connect(model, () => "Hi");
    await ask({ attempt: 2 });
    await ask({ seed: 7, maxTokens: 50 });
    expect(calls.map(({ body }) => [body.temperature, body.max_tokens])).toEqual([
      [0, 4096],
      [0.7, 50],
    ]);
    expect(calls.map(({ body }) => body.seed)).toEqual([undefined, model.startsWith("anthropic") ? undefined : 7]);
  });

  test.each([undefined, true] as const)("gives probabilities where it has them (stream: %s)", async (stream) => {
    const { ask, calls } = await connect(model, () => ({ tokens: ["It is", { " A": 0.5, " B": 0.25 }], stream }));
    const alternatives = [
      { text: " A", probability: 0.5 },
      { text: " B", probability: 0.25 },
    ];
    const reply = await ask({ probabilities: true });
    const has = !model.startsWith("anthropic");
    expect(reply.output).toBe("It is A");
    expect(reply.tokens?.slice(1)).toEqual(has ? [{ ...alternatives[0], alternatives }] : undefined);
    expect(await ask()).not.toHaveProperty("tokens");
    expect(calls.map(({ body }) => body.top_logprobs)).toEqual([has ? 20 : undefined, undefined]);
  });

  test.each(["2 + 3 = 5", "2+3 =\n5", "<think>Easy.</think>\n2 + 3 = 5", "5"])(
    "takes the answer from %j, which it was told how to begin",
    async (text) => {
      const { ask, calls } = await connect(model, () => text);
      expect(await ask({ begin: "2 + 3 = ", schema: { type: "integer" } })).toMatchObject({ output: 5 });
      expect(calls[0].prompt).toMatch(/Start your reply.*\n2 \+ 3 =/);
      expect(calls[0].body.messages.at(-1).role).toBe("user");
      expect(JSON.stringify(calls[0].body)).not.toContain("integer");
    },
  );

  test.each([
    [{ text: '{"order":"A1"}', finish: "length" }, /cut off/],
    [{ text: '{"order":"A1"}', finish: "content_filter" }, /content filter/],
    [{ text: "" }, /empty/],
    [{ text: '{"order":' }, /damaged/],
  ] as const)("charges for the unusable reply %j", async (reply, reason) => {
    const { ask } = await connect(model, () => ({ ...reply, usage: { input: 20, output: 5 } }));
    expect(await ask({ schema: ORDER })).toMatchObject({
      kind: "unusable",
      reason: expect.stringMatching(reason),
      usage: { outputTokens: 5 },
    });
  });

  test.each([
    [error(401, `Incorrect API key provided: ${DUMMY_KEY}`), "misconfigured", keyVariable],
    [error(403, "Forbidden"), "misconfigured", keyVariable],
    [error(402, "Insufficient Balance"), "misconfigured", "Add credit"],
    [error(429, "You exceeded your current quota", { code: "insufficient_quota" }), "misconfigured", "Add credit"],
    [error(400, "Your credit balance is too low"), "misconfigured", "Add credit"],
    [error(404, "Not found"), "misconfigured", model.split("/").at(-1)],
    [error(400, "x is not a valid model ID"), "misconfigured", model.split("/").at(-1)],
    [error(400, "max_tokens is too large"), "misconfigured", "max_tokens is too large"],
    [{ status: 307, headers: { location: "/elsewhere" } }, "misconfigured", "redirect"],
    [{ status: 200, body: "<html>Welcome</html>" }, "misconfigured", "web page"],
    [error(400, "Too much", { code: "context_length_exceeded" }), "unfit", "less data"],
    [error(400, "prompt is too long: 210000 tokens > 200000 maximum"), "unfit", "210000"],
    [error(429, "Request too large for this model on tokens per min"), "unfit", "less data"],
    [{ status: 413, body: "" }, "unfit", "too long"],
    [error(403, "Your input was flagged by moderation"), "unfit", "content filter"],
    [error(408, "Timeout"), "outage", "408"],
    [error(429, "Too many tokens, please wait"), "outage", "429"],
    [error(529, "Overloaded"), "outage", "Overloaded"],
    [{ status: 502, body: "<h1>Bad Gateway</h1>" }, "outage", "502: Bad Gateway."],
  ])("reports %j as %s, at no cost and without a retry", async (reply, kind, text) => {
    const { ask, calls } = await connect(model, () => reply);
    const result = await ask();
    expect(result).toEqual({ kind, reason: expect.stringContaining(text), usage: FREE });
    expect(JSON.stringify(result)).not.toContain(DUMMY_KEY);
    expect(calls).toHaveLength(1);
  });

  test("passes on the wait that the server names", async () => {
    const { ask } = await connect(model, () => ({ status: 429, headers: { "retry-after": "7200" } }));
    expect(await ask()).toMatchObject({ kind: "outage", retryAfterMs: 7_200_000 });
  });

  test.each([
    { drop: true },
    { text: "Half of it", stream: "cut" },
    { status: 200, body: "" },
    { status: 200, body: '{"choices":[{"mess' },
    { status: 200, body: { error: { code: 502, message: "Upstream failed" } } },
    { status: 200, body: 'data: {"type":"error","error":{"type":"overloaded_error","message":"Busy"}}\n\n' },
  ] as const)("reports %j as an outage that may have been charged for", async (reply) => {
    const { ask } = await connect(model, () => reply);
    expect(await ask()).toEqual({ kind: "outage", reason: expect.any(String) });
  });

  test("says which server cannot be reached", async () => {
    const { ask, server } = await connect(model, () => "Hi");
    await server.close();
    const reason = expect.stringContaining(`Cannot reach ${server.url}/v1`);
    expect(await ask()).toEqual({ kind: "outage", unreachable: true, reason, usage: FREE });
  });

  test("takes a server that has sent nothing by the deadline for an outage, which may have cost something", async () => {
    const stop = new AbortController();
    const { ask } = await connect(model, () => {
      stop.abort();
      return { hang: true };
    });
    expect(await ask({}, stop.signal)).toEqual({
      kind: "outage",
      unreachable: true,
      reason: expect.stringContaining("sent nothing"),
    });
  });

  test("refuses a brief too long for the context before calling, and reserves nothing", async () => {
    const { ask, worker, calls } = await connect(model, () => "Hi", { context: 2000 });
    const prompt = words(3000);
    expect(await ask({ prompt })).toMatchObject({
      kind: "unfit",
      reason: expect.stringMatching(/3,00\d tokens.*2,000 tokens.*less data/),
    });
    expect(worker.ceiling(request({ prompt }))).toEqual(FREE);
    expect(calls).toEqual([]);
    expect(await ask({ prompt: words(1000) })).toMatchObject({ kind: "answer" });
    expect(calls[0].body.max_tokens).toBeLessThan(1000);
  });

  test("does not use an answer to a prompt that the server cut", async () => {
    const { ask } = await connect(model, () => ({ text: "Hi", usage: { input: 2048, output: 1 } }));
    const reason = expect.stringMatching(/reading 2,048 tokens of about 5,00\d/);
    expect(await ask({ prompt: words(5000) })).toMatchObject({ kind: "unfit", reason, usage: { inputTokens: 2048 } });
  });

  test("stays under its ceiling even at a token a byte and the longest reply", async () => {
    const { ask, worker } = await connect(model, ({ body, prompt }) => {
      const input = Buffer.byteLength(prompt) + 100;
      return { text: "Hi", usage: { input, cacheWrite: input, output: body.max_tokens } };
    });
    const holds = fc.asyncProperty(fc.string({ unit: "binary", minLength: 1, size: "large" }), async (prompt) => {
      const ceiling = worker.ceiling(request({ prompt }));
      const { usage } = await ask({ prompt });
      for (const key of ["inputTokens", "outputTokens", "usd"]) expect(usage[key]).toBeLessThanOrEqual(ceiling[key]);
      expect(ceiling.usd).toBeLessThan(0.05);
    });
    await fc.assert(holds, { seed: 7, numRuns: 15 });
  });
});

test.each([{ text: "Half of it", stream: "stall" }, { hang: true }] as const)(
  "gives up on %j when idle",
  async (reply) => {
    const { ask } = await connect("openai/m", () => reply, { idle: 200 });
    expect(await ask()).toEqual({ kind: "outage", reason: expect.stringContaining("fell silent") });
  },
);

test("stops reading a reply that is too large", async () => {
  const { ask } = await connect("openai/m", () => "x".repeat(LIMITS.replyBytes));
  expect(await ask()).toEqual({ kind: "unusable", reason: expect.stringContaining("16 MB") });
});
