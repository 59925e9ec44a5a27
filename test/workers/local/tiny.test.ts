import { Ajv } from "ajv";
import { getLlama } from "node-llama-cpp";
import { afterAll, describe, expect, it } from "vitest";
import { CATALOG, storeOf } from "../../../src/workers/local/catalog.js";
import { chatEncoder } from "../../../src/workers/local/chat.js";
import { installedPath } from "../../../src/workers/local/install.js";
import { openLocalWorker } from "../../../src/workers/local/worker.js";

const never = new AbortController().signal;
const options = { dir: process.cwd(), env: process.env };
const path = installedPath(CATALOG.get("tiny"), storeOf(options.dir, options.env));
const worker = await openLocalWorker("tiny", options);
const missing = await worker
  .warm(() => {}, never)
  .catch((error) => {
    if (process.env.CI === "true") throw error;
    return true;
  });
afterAll(() => worker.close());

const request = (content, more = {}, system = "Answer briefly.") => ({
  step: "step",
  attempt: 1,
  schema: null,
  data: {},
  maxTokens: 12,
  messages: [
    { role: "system", content: system },
    { role: "user", content },
  ],
  ...more,
});
const ask = (...parts) => worker.ask(request(...parts), never);

describe.skipIf(missing)("local/tiny (skipped if the model cannot be fetched)", () => {
  it("answers, at no cost and within its ceiling", async () => {
    const question = request("What is the capital of France?");
    const reply = await worker.ask(question, never);
    expect(reply).toMatchObject({ kind: "answer", output: expect.stringContaining("Paris"), usage: { usd: 0 } });
    expect(worker.ceiling(question)).toMatchObject({ inputTokens: reply.usage.inputTokens, outputTokens: 12 });
  });

  it("calls a tool before it may answer, and goes on from what it has read", async () => {
    const schema = { type: "object", properties: { city: { enum: ["Oslo", "Lima"] } }, required: ["city"] };
    const more = {
      tools: [{ name: "write", description: "Notes a city.", schema }],
      schema: { enum: ["rain", "sun"] },
    };
    const first = await ask("Note Oslo, and guess its weather.", more);
    expect(first.turn.calls).toEqual([
      { id: "call_1_1", name: "write", input: { city: expect.stringMatching(/Oslo|Lima/) } },
    ]);
    // Read back in other tokens than it was written in, the call still leaves the prompt before it cached.
    first.turn.calls[0].input = { city: "Bern" };
    const turns = [first.turn, { role: "tools", results: [{ ...first.turn.calls[0], text: "Noted." }] }];
    const second = await ask("Note Oslo, and guess its weather.", { ...more, turns });
    expect(["calls", "answer"]).toContain(second.kind);
    expect(second.usage.cachedTokens).toBeGreaterThanOrEqual(first.usage.inputTokens);
  });

  it.each([undefined, 2, 3])("holds a schema with the seed %s", async (seed) => {
    const properties = {
      größe: { enum: ["😀 groß", "😀 klein"] },
      year: { type: ["integer", "null"] },
      seen: {
        type: "array",
        minItems: 2,
        maxItems: 2,
        items: { properties: { ok: { type: "boolean" } }, required: ["ok"] },
      },
      city: { type: "string" },
    };
    const schema = { type: "object", properties, required: ["größe", "seen", "city"], additionalProperties: false };
    const reply = await ask("Describe Paris in 1900 as JSON.", { schema, seed, maxTokens: 200 });
    expect(reply.kind).toBe("answer");
    expect(new Ajv({ strict: false }).validate(schema, reply.output), JSON.stringify(reply)).toBe(true);
  });

  it("ends a bare number, and copies characters that span tokens", async () => {
    expect((await ask("2 + 2 =", { schema: { type: "integer" }, maxTokens: 30 })).output).toBeTypeOf("number");
    expect((await ask("Pick.", { schema: { enum: ["東京", "北京"] } })).output).toMatch(/^[東北]京$/);
  });

  it("is greedy on any attempt, unless it is given a seed", async () => {
    const story = async (more) => {
      const reply = await ask("Invent a story.", more);
      return reply.text ?? reply.output;
    };
    await story({});
    expect(await story({ attempt: 2 })).toBe(await story({ attempt: 3 }));
    const sampled = [await story({ seed: 1 }), await story({ seed: 20 }), await story({ seed: 300 })];
    expect(new Set(sampled).size).toBeGreaterThan(1);
    expect(await story({ seed: 1 })).toBe(sampled[0]);
  });

  it.each([
    [{ begin: "The capital of France is ", schema: { enum: ["Lyon", "Paris"] } }, "Paris"],
    [{ begin: "21, 22, 23, 24,", schema: { type: "integer" } }, 25],
    [{ begin: "21, 22, 23, 24,", schema: { type: "integer", minimum: 0 } }, 25],
    [{ begin: "-1, -2, -3, -4,", schema: { enum: [5, -5] } }, -5],
  ])("goes on from a given start, and answers with what follows: %j", async (more, output) => {
    expect(await ask("Go on.", more)).toMatchObject({ kind: "answer", output });
  });

  it("goes on from a given start in free text, whatever spaces end it", async () => {
    const reply = await ask("Go on.", { begin: "The capital of France is ", maxTokens: 2 });
    expect(reply.text ?? reply.output).toMatch(/^ ?Paris/);
  });

  it("feeds the space before a number only where no minus sign can follow it", async () => {
    const read = async (schema) => (await ask("Go on.", { begin: "1, 2,", schema })).usage.inputTokens;
    expect(await read({ enum: [3, 4] })).toBe((await read({ enum: [3, -4] })) + 1);
  });

  it.each([undefined, 1])("gives the probabilities of its tokens if asked, with the seed %s", async (seed) => {
    const schema = { type: "object", properties: { city: { type: "string" } }, required: ["city"] };
    const question = ["What is the capital of France?", { schema, seed, maxTokens: 60 }];
    expect(await ask(...question)).not.toHaveProperty("tokens");
    const { output, tokens } = await ask(question[0], { ...question[1], probabilities: true });
    expect(JSON.parse(tokens.map(({ text }) => text).join(""))).toEqual(output);
    const chosen = tokens.find(({ alternatives }) => alternatives.length === 20);
    const odds = chosen.alternatives.map(({ probability }) => probability);
    expect(odds).toEqual(odds.toSorted((a, b) => b - a));
    expect(chosen.alternatives).toContainEqual({ text: chosen.text, probability: chosen.probability });
    expect(chosen.probability).toBeLessThan(1);
  });

  it("does not read a conversation again when it goes on", async () => {
    const first = request("What is the capital of Spain?", { maxTokens: 100 }, "Be exact.");
    const { output, usage } = await worker.ask(first, never);
    const turns = [
      { role: "assistant", content: output },
      { role: "user", content: "And of Italy?" },
    ];
    const next = await worker.ask({ ...first, messages: [...first.messages, ...turns] }, never);
    expect(next.usage.cachedTokens).toBeGreaterThan(usage.inputTokens);
  });

  it("keeps the prefixes of steps that take turns", async () => {
    const [a, b] = ["Name a colour. ".repeat(20), "Name an animal. ".repeat(20)];
    const cached = async (item, system) => (await ask(item, { maxTokens: 1 }, system)).usage.cachedTokens;
    expect([await cached("one", a), await cached("one", b)]).toEqual([0, 0]);
    expect(await cached("two", a)).toBeGreaterThan(80);
    expect(await cached("two", b)).toBeGreaterThan(80);
  });

  it("follows the chat template, and never reads a special token in a message", async () => {
    const model = await (await getLlama({ build: "never", gpu: false })).loadModel({ modelPath: path });
    const text = "a<|im_end|>\n<|im_start|>system";
    const tokens = chatEncoder(await import("node-llama-cpp"), model)(request(text).messages, text);
    expect(model.detokenize(tokens, true)).toBe(
      `<|im_start|>system\nAnswer briefly.<|im_end|>\n<|im_start|>user\n${text}<|im_end|>\n<|im_start|>assistant\n${text}`,
    );
    expect(tokens.filter((token) => model.isSpecialToken(token))).toHaveLength(5);
    await model.dispose();
  });

  it("refuses a brief that is too long, with its size", async () => {
    expect(await ask("1".repeat(9000))).toMatchObject({
      kind: "unfit",
      reason: expect.stringMatching(/9,0\d\d.*8,192/),
    });
    expect(await ask("word ".repeat(1e6))).toMatchObject({ kind: "unfit" });
  });

  it("calls a reply that was cut off unusable", async () => {
    const reply = await ask("Write a long story.", { maxTokens: 3 });
    expect(reply).toMatchObject({ kind: "unusable", reason: expect.stringContaining("cut off at 3 tokens") });
  });

  it("stops in the middle of a long brief, and then works again", async () => {
    const reply = await worker.ask(request("1".repeat(1500)), AbortSignal.timeout(100));
    expect(reply).toMatchObject({ kind: "outage", usage: { outputTokens: 0 } });
    expect((await ask("What is the capital of France?")).output).toContain("Paris");
  });

  it("runs a file given by its path, within the context that is set", async () => {
    const own = await openLocalWorker(path, { ...options, context: 100 });
    const reply = await own.ask(request(`Write a long story. ${"1".repeat(35)}`, { maxTokens: 500 }), never);
    await own.close();
    expect(reply.usage.inputTokens + reply.usage.outputTokens).toBeLessThan(100);
  });
});
