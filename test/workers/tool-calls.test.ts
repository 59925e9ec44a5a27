import { describe, expect, test } from "vitest";
import { Cursor } from "../../src/workers/local/cursor.js";
import { grammarOf } from "../../src/workers/local/grammar.js";
import { asChoice, fromChoice } from "../../src/workers/local/tools.js";
import { readBlocked } from "../../src/workers/reply.js";
import { connect, FREE, ORDER, request } from "./harness.js";

const tool = (name) => ({
  name,
  description: "Looks.",
  schema: { type: "object", properties: { q: { type: "string" } } },
});
const tools = [tool("read"), tool("shop/find")];
const BLOCKED = { blocked: "The file is missing." };
const SHAPES = [null, ORDER, { type: "string" }, { type: "array", items: { type: "number" } }];

const withResults = (turn, text = "Found.") => [
  // As the journal gives it back.
  JSON.parse(JSON.stringify(turn)),
  { role: "tools", results: turn.calls.map(({ id, name }) => ({ id, name, text })) },
];
const exchange = (text, id = "1") =>
  withResults({ role: "model", text: "", calls: [{ id, name: "read", input: {} }] }, text);
const namesIn = ({ body }) => body.tools.map((offered) => offered.name ?? offered.function.name);

describe.each(["openai/gpt-4o-mini", "anthropic/claude-sonnet-4-5"])("%s with tools", (model) => {
  test.each([undefined, true])(
    "makes calls at once, and is shown them again with its reasoning (stream: %s)",
    async (stream) => {
      const made = [
        { name: "shop__find", input: { q: "a" } },
        { name: "read", input: {} },
      ];
      const { ask, calls } = await connect(model, ({ results }) =>
        results.length > 0 ? "Done." : { text: "I will look.", reasoning: "Hmm.", calls: made, stream },
      );
      const { turn, usage } = await ask({ tools });
      expect(turn).toMatchObject({
        text: "I will look.",
        calls: [
          { name: "shop/find", input: { q: "a" } },
          { name: "read", input: {} },
        ],
      });
      expect(usage.usd).toBeGreaterThan(0);
      expect(await ask({ tools, turns: withResults(turn) })).toMatchObject({ kind: "answer", output: "Done." });
      expect(calls[1].results).toEqual(["Found.", "Found."]);
      expect(calls[1].body.messages.find(({ role }) => role === "assistant")).toMatchObject(
        model.startsWith("openai")
          ? { reasoning_content: "Hmm.", tool_calls: made.map(({ name }) => ({ function: { name } })) }
          : {
              content: [{ type: "thinking", thinking: "Hmm.", signature: "signed" }, { text: "I will look." }, ...made],
            },
      );
    },
  );

  test("keeps apart tools whose names a provider would refuse, and calls that share an id", async () => {
    const names = [
      "a/b__c",
      "a__b/c",
      "a_/b",
      "a/_b",
      "a/x.y",
      "a/x_y",
      "é/x",
      `a/${"x".repeat(70)}`,
      `a/${"x".repeat(71)}`,
    ];
    const { ask, calls } = await connect(model, (call) => ({
      calls: namesIn(call).map((name) => ({ name, input: {}, id: "1" })),
    }));
    const { turn } = await ask({ tools: names.map(tool) });
    for (const name of namesIn(calls[0])) expect(name).toMatch(/^[\w-]{1,64}$/);
    expect(turn.calls.map(({ name }) => name)).toEqual(names);
    expect(new Set(turn.calls.map(({ id }) => id)).size).toBe(names.length);
  });

  test("answers in the step's shape, by a tool or in text, and is never held to a format", async () => {
    const answer = (input) => ({ name: "answer", input });
    const replies = [
      { calls: [answer({ order: "A1" })] },
      { json: { order: "A2" } },
      { calls: [answer({ value: [1] })] },
      { calls: [{ name: "read", input: {} }, answer({ order: "early" })] },
    ];
    const { ask, calls } = await connect(model, () => replies.shift());
    expect((await ask({ tools, schema: ORDER })).output).toEqual({ order: "A1" });
    expect((await ask({ tools, schema: ORDER })).output).toEqual({ order: "A2" });
    expect((await ask({ tools, schema: SHAPES[3] })).output).toEqual([1]);
    expect((await ask({ tools, schema: ORDER })).turn.calls).toMatchObject([{ name: "read" }]);
    expect(namesIn(calls[0])).toEqual(["read", "shop__find", "answer"]);
    expect(JSON.stringify(calls[0].body)).not.toMatch(/response_format|output_config|output_format|tool_choice/);
  });

  test.each(SHAPES)("may give up, when the shape is %j", async (schema) => {
    const replies = [{ json: BLOCKED }, { calls: [{ name: "answer", input: BLOCKED }] }];
    const { ask } = await connect(model, () => replies.shift());
    while (replies.length > 0) expect((await ask({ tools, schema })).output).toEqual(BLOCKED);
  });

  test("does not pass on, as sound, a call that was cut off", async () => {
    const made = [
      { name: "read", input: { q: "a" } },
      { name: "read", input: { q: "half" } },
    ];
    const { ask } = await connect(model, () => ({ calls: made, finish: "length" }));
    expect((await ask({ tools })).turn.calls.map(({ input }) => input)).toEqual([{ q: "a" }, '{"q":"half"}']);
  });

  test("counts tools and turns in its ceiling, and against its context", async () => {
    const { ask, worker, calls } = await connect(model, () => "Hi", { context: 5_000 });
    const most = (options) => worker.ceiling(request(options)).inputTokens;
    expect(most({ tools }) - most({})).toBeGreaterThan(JSON.stringify(tools).length);
    expect(most({ tools, turns: exchange("é".repeat(500)) }) - most({ tools })).toBeGreaterThan(1_000);
    const reason = expect.stringContaining("with its tool calls so far, is too long");
    expect(await ask({ tools, turns: exchange("word ".repeat(6_000)) })).toEqual({
      kind: "unfit",
      reason,
      usage: FREE,
    });
    expect(calls).toEqual([]);
  });
});

test("malformed arguments stay text for the tool to refuse, and the dialogue goes on", async () => {
  const inputs = ['{"q": "a', '{"q":"a","q":"b"}', ""];
  const { ask, calls } = await connect("openai/m", () => ({ calls: inputs.map((input) => ({ name: "read", input })) }));
  const { turn } = await ask({ tools });
  expect(turn.calls.map(({ input }) => input)).toEqual([inputs[0], inputs[1], {}]);
  await ask({ tools, turns: withResults(turn) });
  expect(calls[1].body.messages.at(-4).tool_calls.map((call) => call.function.arguments)).toEqual(["{}", "{}", "{}"]);
});

test("reasoning goes back under the names that it came with, and Claude is cached through OpenRouter", async () => {
  const extra_content = { google: { thought_signature: "signed" } };
  const message = {
    role: "assistant",
    content: null,
    reasoning: "Hmm.",
    reasoning_details: [{ type: "reasoning.encrypted", data: "abc" }],
    tool_calls: [{ id: "1", type: "function", function: { name: "read", arguments: "{}" }, extra_content }],
  };
  const body = { choices: [{ message, finish_reason: "tool_calls" }] };
  const { ask, calls } = await connect("openrouter/anthropic/claude-sonnet-4.5", () => ({ status: 200, body }));
  await ask({ tools, turns: withResults((await ask({ tools })).turn) });
  expect(calls[1].body.messages.at(-2)).toEqual(message);
  expect(calls[1].body.cache_control).toEqual({ type: "ephemeral" });
});

test("Anthropic caches the instructions, the last call's dialogue and this one's", async () => {
  const { ask, calls } = await connect("anthropic/claude-sonnet-4-5", () => "Hi");
  await ask({ tools, turns: ["a", "b", "c"].flatMap((text) => exchange(text, text)) });
  const { system, messages } = calls[0].body;
  const marked = [...system, ...messages.flatMap(({ content }) => content)].filter((part) => part.cache_control);
  expect(marked.map((part) => part.text ?? part.content)).toEqual(["Answer with JSON only.", "b", "c"]);
});

test("a model that cannot call tools is unfit, so that the next worker gets the step", async () => {
  const { ask, calls } = await connect("ollama/gemma", () => ({
    status: 400,
    body: { error: "gemma does not support tools" },
  }));
  expect(await ask({ tools, schema: ORDER })).toMatchObject({
    kind: "unfit",
    reason: expect.stringContaining("cannot call tools"),
  });
  expect(calls).toHaveLength(1);
});

test.each([
  ['{"blocked": "No."}', true],
  ['<think>Hmm.</think>I tried.\r\n```json\r\n{\r\n  "blocked": "No."\r\n}\r\n```', true],
  ['It answers {"blocked": "No."}', false],
  ['{"blocked": "No."}\nis what it would answer.', false],
  ['{"blocked": "No.", "order": "A1"}', false],
  ['{"blocked": true}', false],
])("%j gives up: %s", (text, blocked) => {
  expect(readBlocked(text)?.output).toEqual(blocked ? { blocked: "No." } : undefined);
});

describe("a local model with tools", () => {
  test("can write only a call, an answer in the step's shape, or that it is blocked", () => {
    const referring = { type: "object", properties: { n: { $ref: "#/$defs/n" } }, $defs: { n: { type: "integer" } } };
    const { schema } = asChoice(request({ tools: [tools[0], { ...tools[1], schema: referring }], schema: ORDER }));
    const allowed = (value) => Cursor.atStart(grammarOf(schema)).after(JSON.stringify(value)).finished;
    const good = [{ read: { q: "a" } }, { "shop/find": { n: 1 } }, { answer: { order: "A1", refund: null } }, BLOCKED];
    expect(good.filter(allowed)).toEqual(good);
    expect([{ write: {} }, { "shop/find": { n: "1" } }, { answer: "A1" }, { order: "A1" }].filter(allowed)).toEqual([]);
  });

  test("must do something else after making one call twice to the same effect", () => {
    const mayRead = (...results) => {
      const { schema } = asChoice(request({ tools, turns: results.flatMap((text) => exchange(text)) }));
      return Cursor.atStart(grammarOf(schema)).after('{"read":{}}').finished;
    };
    expect([mayRead("a"), mayRead("a", "b"), mayRead("b", "a", "a")]).toEqual([true, true, false]);
  });

  test("has its choice read, and sees it again as it wrote it", () => {
    const read = (output) => fromChoice({ kind: "answer", output, usage: FREE }, request({ tools }));
    expect(read({ answer: "Done." })).toEqual({ kind: "answer", output: "Done.", usage: FREE });
    expect(read({ answer: " " })).toMatchObject({ kind: "unusable" });
    expect(read(BLOCKED).output).toEqual(BLOCKED);
    const turns = withResults(read({ read: { q: "a" } }).turn);
    expect(asChoice(request({ tools, turns })).messages.slice(-2)).toEqual([
      { role: "assistant", content: '{"read":{"q":"a"}}' },
      { role: "user", content: "Result of read:\nFound." },
    ]);
  });
});
