import { Ajv2020 } from "ajv/dist/2020.js";
import addFormats from "ajv-formats";
import { expect, test } from "vitest";
import { loadConfig } from "../../src/workers/config.js";
import { openWorker } from "../../src/workers/registry.js";
import { readScores, scoreRule } from "../../src/workers/scores.js";
import { FREE, folder, ORDER, request } from "./harness.js";

async function open(name, files = {}) {
  const dir = folder(files);
  const worker = await openWorker(name, await loadConfig(dir), { dir, env: {} });
  return { worker, ask: (options, signal = new AbortController().signal) => worker.ask(request(options), signal) };
}
const scripted = (script) => open("mock/script.yaml", { "script.yaml": script });

test("plain mock is scripted and free, and says so", async () => {
  const { worker, ask } = await open("mock");
  expect(worker.scripted).toBe(true);
  expect(worker.ceiling(request())).toEqual(FREE);
  expect(await ask({})).toEqual({ kind: "answer", output: expect.stringContaining("scripted"), usage: FREE });
});

test.each([
  ORDER,
  { type: "array", minItems: 2, items: { enum: ["a", "b"] } },
  { type: "string", minLength: 20 },
  { type: "string", maxLength: 2 },
  { type: "string", format: "date" },
  { type: "integer", exclusiveMinimum: 10, multipleOf: 5 },
  { type: "number", exclusiveMinimum: 0, exclusiveMaximum: 1 },
  { type: "number", maximum: -3 },
  { anyOf: [{ type: "boolean" }, { type: "null" }] },
  {
    allOf: [{ $ref: "#/$defs/order" }, { required: ["note"] }],
    $defs: { order: { ...ORDER, additionalProperties: true } },
  },
])("plain mock fits %j", async (schema) => {
  const { output } = await (await open("mock")).ask({ schema });
  expect(addFormats(new Ajv2020({ strict: false })).validate(schema, output)).toBe(true);
});

test("the first rule that matches the path, the name or the prompt answers", async () => {
  const { ask } = await scripted(`
- { step: "facts[a.txt]", reply: path }
- { step: facts, match: urgent, reply: both }
- { step: facts, reply: name }
- { match: urgent, reply: prompt }`);
  const replies = await Promise.all([
    ask({ step: "facts[a.txt]" }),
    ask({ step: "facts[b.txt]", prompt: "It is urgent." }),
    ask({ step: "outer[1].facts#2[b.txt]" }),
    ask({ step: "artifacts", prompt: "It is urgent." }),
    ask({ step: "artifacts" }),
  ]);
  expect(replies.map((reply) => reply.output ?? reply.kind)).toEqual([
    "path",
    "both",
    "name",
    "prompt",
    "misconfigured",
  ]);
});

test("attempts are answered by number, in any order, and the last repeats", async () => {
  const { ask } = await open("fake", {
    "belay.yaml": `
workers:
  fake:
    model: mock
    replies:
      - attempts: [{ text: "{broken" }, { text: 'Here: {"order": "A"}' }, { reply: { order: B } }]`,
  });
  const replies = await Promise.all([9, 2, 1].map((attempt) => ask({ attempt, schema: ORDER })));
  expect(replies.map((reply) => reply.output ?? reply.kind)).toEqual([{ order: "B" }, { order: "A" }, "unusable"]);
});

test("an outage lasts as many calls as scripted, for each step", async () => {
  const { ask } = await scripted("replies: [{ outage: 2, reply: Hi }]");
  const kinds = [];
  for (const step of ["a", "a", "b", "a"]) kinds.push((await ask({ step })).kind);
  expect(kinds).toEqual(["outage", "outage", "outage", "answer"]);
});

test.each([[[""]], [["A", "B"]]])("plain mock gives readable scores for %j", async (names) => {
  const { output } = await (await open("mock")).ask({ messages: [{ role: "system", content: scoreRule(names) }] });
  expect(readScores(output, undefined, names).kind).toBe("answer");
});

test("scripted tokens spell the likeliest reply, with their probabilities if asked", async () => {
  const { ask } = await scripted('- tokens: ["It is ", { B: 0.3, A: 0.6 }]');
  expect(await ask({})).toEqual({ kind: "answer", output: "It is A", usage: FREE });
  const { tokens } = await ask({ probabilities: true });
  expect(tokens[1]).toMatchObject({ text: "A", probability: 0.6, alternatives: [{ text: "A" }, { text: "B" }] });
});

test("a delay ends on abort", async () => {
  const { ask } = await scripted("- delay: 1h");
  expect(await ask({}, AbortSignal.timeout(20))).toMatchObject({ kind: "outage" });
});

test("a faulty script is refused with its line", async () => {
  await expect(scripted("- reply: a\n- replyy: b")).rejects.toThrow(/script.yaml:2.*Did you mean "reply"/s);
  await expect(scripted("- { reply: a, text: b }")).rejects.toThrow("only one of");
});

test("scripted calls come turn by turn, and then the answer", async () => {
  const { ask } = await scripted(
    "- calls: [{ read: { path: a } }, [{ shop/find: }, { shell: { command: ls } }]]\n  reply: { blocked: No. }",
  );
  const turns = [];
  const next = async () => {
    const reply = await ask({ tools: [], turns });
    turns.push(reply.turn, { role: "tools", results: [] });
    return reply.turn?.calls ?? reply.output;
  };
  expect(await next()).toEqual([{ id: "call_1_1", name: "read", input: { path: "a" } }]);
  expect(await next()).toMatchObject([{ name: "shop/find", input: {} }, { name: "shell" }]);
  expect(await next()).toEqual({ blocked: "No." });
  expect(await ask({})).toMatchObject({ kind: "misconfigured", reason: expect.stringContaining("has no tools") });
});
