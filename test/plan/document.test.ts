import { expect, test } from "vitest";
import { z } from "zod";
import { parseDocument } from "../../src/plan/document.js";
import { faultsFrom, faultsOf, planOf, told } from "./support.js";

const settings = z.strictObject({ workers: z.record(z.string(), z.strictObject({ model: z.string() })).default({}) });

test("a document is parsed by its schema, and an empty one is an empty map", () => {
  expect(parseDocument("# nothing\n", "belay.yaml", settings, "BAD_SETUP")).toEqual({ workers: {} });
});

test("a document's faults are located, under the caller's code", () => {
  const parse = () => parseDocument("workers:\n  big:\n    modle: x", "belay.yaml", settings, "BAD_SETUP");
  expect(parse).toThrow(expect.objectContaining({ code: "BAD_SETUP" }));
  expect(faultsFrom(parse)).toMatchObject([
    { file: "belay.yaml", line: 2, message: '"model" is missing.' },
    { line: 3, column: 5, at: "workers.big.modle", fix: 'Did you mean "model"?' },
  ]);
});

test("a byte order mark, CRLF and JSON indented with tabs change nothing", () => {
  const plain = planOf("steps:\n  a:\n    ask: |\n      one\n      two\n");
  expect(planOf("\uFEFFsteps:\r\n  a:\r\n    ask: |\r\n      one\r\n      two\r\n")).toEqual(plain);
  expect(planOf(JSON.stringify({ steps: { a: { ask: "one\ntwo\n" } } }, null, "\t"))).toEqual(plain);
});

test("an anchor may be used by many steps, and merged", () => {
  const copies = Array.from({ length: 500 }, (_, i) => `  s${i}: { attempts: 5, <<: *base }`);
  const { steps } = planOf(["steps:", "  a: &base { ask: Hi, attempts: 2 }", ...copies].join("\n"));
  expect(steps[500]).toMatchObject({ attempts: 5, action: { text: ["Hi"] } });
});

test.each([
  ["ask: {{ inputs }}", 'Put it in quotes: "{{ inputs }}"'],
  ["ask: {{ inputs }} and more", 'ask: "{{ inputs }} and more"'],
  ["value: true ? 1 : 2", 'value: "true ? 1 : 2"'],
  ["ask: Answer this: why?", 'ask: "Answer this: why?"'],
  ["value: !true", 'value: "!true"'],
  ["value: 'a' + 'b'", `value: "'a' + 'b'"`],
  ["value: { a: true ? 1 : 2 }", "quote any value"],
  ["read: *.txt", "starts with *"],
  ["value: .inf", "JSON cannot hold .inf"],
  ["value: 12345678901234567890", "JSON cannot hold"],
  ["value: &a [*a]", "no finished anchor"],
])("the slip %s is shown with its fix", (line, fix) => {
  const text = `steps:\n  a:\n    ${line}\n`;
  expect(told(text)).toEqual([expect.stringContaining(fix)]);
  expect(faultsOf(text)[0].line).toBe(3);
});

test.each([
  ["", "The plan is empty"],
  ["steps:\n\ta: 1", "Indent with spaces"],
  ["steps:\n  a: { value: 1 }\n  a: { value: 2 }", 'steps.a: The key "a" appears twice'],
  ["open: true\n---\nopen: true", "more than one YAML document"],
  [`result: ${"[".repeat(300)}${"]".repeat(300)}`, "nested more than 200 deep"],
  [`result: ${"[".repeat(20_000)}${"]".repeat(20_000)}`, "nested more than 200 deep"],
  [`# ${"x".repeat(17 * 1024 * 1024)}`, "larger than 16 MB"],
  [
    ["a0: &a0 [x]", ...Array.from({ length: 40 }, (_, i) => `a${i + 1}: &a${i + 1} [*a${i}, *a${i}]`)].join("\n"),
    "aliases expand too far",
  ],
])("text %# is refused", (text, words) => {
  expect(told(text)).toEqual([expect.stringContaining(words)]);
});
