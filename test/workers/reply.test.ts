import fc from "fast-check";
import { describe, expect, test } from "vitest";
import { readReply } from "../../src/workers/reply.js";

const OBJECT = { type: "object" };
const STRING = { type: "string" };
const answer = (output) => ({ kind: "answer", output });

describe("JSON", () => {
  test.each([
    '{"a":1}',
    '```json\n{"a":1}\n```',
    'Sure! Here it is:\n```\n{"a":1}\n```\nAnything else?',
    'By [the rules], {name} and note [1]: {"a":1}.',
    'The 5" pipe gives {"a":1}',
    '{"a":1}\nAgain: { "a": 1 }',
    '<think>{"a":2} or {"a": "</think>{"a":1}',
    'Hm. <THINKING>{"a":2}</THINKING> {"a":1}',
    'maybe {"a":2} or {\n</think>\n{"a":1}',
    '{"a":1}<think>or {"a":2}',
    '[THINK]{"a":2}[/THINK]{"a":1}',
    '<|channel|>analysis<|message|>{"a":2}<|end|><|start|>assistant<|channel|>final<|message|>{"a":1}',
    '\uFEFF{"a":1}',
  ])("is found in %j", (text) => expect(readReply(text, OBJECT)).toEqual(answer({ a: 1 })));

  test.each([
    [" ", /empty/],
    ['<think>{"a":1}', /only reasoning/],
    ['{"a":1}</think>', /only reasoning/],
    ['<think><reasoning>x</reasoning>{"a":1}', /only reasoning/],
    ['<think>{"a":1}</think>I cannot.', /no JSON/],
    ['{"a":1} so: "x</think>I cannot.', /damaged/],
    ['{"a":1} or {"a":2}', /several/],
    ['{"a":1,"\\u0061":2}', /twice/],
    ['{"a":1,}', /damaged/],
    ["{'a':1}", /damaged/],
    ['{"a":1} No: {"a":2,}', /damaged/],
    ['{"outer": {"a":1}', /damaged/],
    ['{outer: {"a":1}}', /damaged/],
    ['"outer": {"a":1}', /damaged/],
    ['{"a":1}, "b": 2', /damaged/],
    ['{"note":"</think>","inner":{"a":1}', /damaged/],
    ['{"a":9007199254740993}', /9007199254740993/],
    ['{"a":1e999}', /exactly/],
    ['{"a":1e-999}', /exactly/],
    [`${"[".repeat(300)}${"]".repeat(300)}`, /deep/],
  ])("is refused in %j", (text, reason) => {
    expect(readReply(text, OBJECT)).toEqual({ kind: "unusable", reason: expect.stringMatching(reason), text });
  });

  test("keeps numbers that parsing leaves as they are", () => {
    const text = "[100000000000000000000, 6.02e23, 0.000, 0.33333333333333333333, -9007199254740992]";
    expect(readReply(text, { type: "array" })).toEqual(answer([1e20, 6.02e23, 0, 1 / 3, -(2 ** 53)]));
  });

  test("of the wrong kind is left for the shape gate to refuse", () => {
    expect(readReply('Here: [{"a":1}]', OBJECT)).toEqual(answer([{ a: 1 }]));
  });

  test("takes a scalar only from a line of its own", () => {
    expect(readReply("By note [1], the sum is:\n```json\n42\n```", { type: "integer" })).toEqual(answer(42));
    expect(readReply("It is not 42.", { type: "integer" }).kind).toBe("unusable");
  });
});

describe("text", () => {
  test.each([
    ["late", STRING, "late"],
    ['"late"', { enum: ["late"] }, "late"],
    ['<think>no</think>```json\n"late"\n```', STRING, "late"],
    ['It is:\n"late"', { enum: ["late"] }, "late"],
    ['Here:\n```json\n"a b"\n```', STRING, "a b"],
    ['She said:\n"a b"', STRING, 'She said:\n"a b"'],
    ['{"answer":"late"}', STRING, { answer: "late" }],
    ["042", STRING, "042"],
    ["42", STRING, "42"],
    ['Say "hi" [twice', STRING, 'Say "hi" [twice'],
    ["null", { type: ["string", "null"] }, null],
    ["<think>a</think>\n<think>b</think>\nDear Sir", null, "Dear Sir"],
    ["let me see</think>Dear Sir", null, "Dear Sir"],
  ])("%j is read", (text, schema, output) => expect(readReply(text, schema)).toEqual(answer(output)));

  test.each([
    "Models put reasoning between <think> and </think>.",
    "It ends at `</think>`.",
    "```xml\n<think>kept</think>\n```",
    '{"a":"</think>"}',
    '"Quoted"',
  ])("%j is left alone", (text) => expect(readReply(text, null)).toEqual(answer(text)));
});

describe("properties", () => {
  const piece = fc.constantFrom(
    "<think>",
    "</think>",
    "```",
    "```json\n",
    "{",
    "}",
    "[",
    "]",
    '"',
    "\\",
    "\n",
    ": ",
    ",",
    "a",
    " ",
  );
  const tricky = fc.array(piece).map((pieces) => pieces.join(""));
  const object = fc
    .dictionary(tricky, fc.oneof(tricky, fc.array(tricky), fc.jsonValue({ maxDepth: 2 })))
    .map((value) => JSON.parse(JSON.stringify(value)));
  const options = { seed: 7, numRuns: 500 };

  test("no wrapper changes a value", () => {
    const before = fc.constantFrom("", "Here it is: ", "```json\n", '<think>{"x": [</think>', '{"x":1}\n</think>\n');
    const after = fc.constantFrom("", "\n```", "\nHope that helps!");
    const holds = fc.property(object, before, after, fc.nat(2), (value, head, tail, indent) => {
      expect(readReply(head + JSON.stringify(value, null, indent) + tail, OBJECT)).toEqual(answer(value));
    });
    fc.assert(holds, options);
  });

  test("JSON that was cut short is never an answer", () => {
    const holds = fc.property(object, fc.nat(), fc.nat(2), (value, cut, indent) => {
      const text = JSON.stringify(value, null, indent);
      expect(readReply(text.slice(0, cut % text.length), OBJECT).kind).toBe("unusable");
    });
    fc.assert(holds, options);
  });

  test("the answer never comes from reasoning", () => {
    const holds = fc.property(tricky, tricky, (head, tail) => {
      const thought = `${head}{"a":1}${tail}`.replace(/<\/?think>/g, "");
      for (const text of [`<think>${thought}`, `<think>${thought}</think>No.`, `${thought}\n</think>\nNo.`]) {
        expect(readReply(text, OBJECT).kind).toBe("unusable");
      }
    });
    fc.assert(holds, options);
  });

  test.each([
    "{",
    "[1] ",
    '"',
    '\\"',
    ',"',
    " ",
    "\n",
    "0",
    "`",
    "```",
    "<think>",
    "a<think>",
    "</think>",
    "<think></think>",
    "[], ",
  ])("a long run of %j takes linear time", (unit) => {
    const text = `x${unit.repeat(400_000 / unit.length)}x`;
    const started = performance.now();
    for (const schema of [null, STRING, OBJECT, { type: "number" }]) readReply(text, schema);
    expect(performance.now() - started).toBeLessThan(10_000);
  });
});
