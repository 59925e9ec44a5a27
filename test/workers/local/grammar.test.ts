import fc from "fast-check";
import { getLlama } from "node-llama-cpp";
import { describe, expect, it } from "vitest";
import { Cursor } from "../../../src/workers/local/cursor.js";
import { grammarOf } from "../../../src/workers/local/grammar.js";

const llama = await getLlama({ build: "never", gpu: false });
const start = (schema) => Cursor.atStart(grammarOf(schema));
const object = (properties, required = Object.keys(properties)) => ({ type: "object", properties, required });
const integer = { type: "integer" };
const node = object({ next: { anyOf: [{ allOf: [{ $ref: "#/$defs/a~1b" }] }, { type: "null" }] } });

const CASES = [
  ["fields", object({ a: integer, b: { type: "string" } }), ['{"a":-1,"b":"é\\n"}'], ['{"a":1}', '{"a": 1,"b":""}']],
  ["optional fields", object({ a: integer, b: integer }, []), ["{}", '{"b":1}', '{"a":1,"b":2}'], ['{,"b":1}']],
  ["a nullable field", object({ a: { type: ["number", "null"] } }, []), ['{"a":null}', '{"a":1.5e-3}'], ["{}"]],
  ["odd keys", object({ '"\\😀\n': integer }), ['{"\\"\\\\😀\\n":1}'], ['{"x":1}']],
  ["a map", { type: "object", additionalProperties: integer }, ["{}", '{"x":1,"y":2}'], ['{"x":"1"}']],
  ["an enum", { enum: ["a", "ab", 1, null] }, ['"a"', '"ab"', "1", "null"], ['"b"']],
  ["a counted list", { type: "array", items: integer, minItems: 2, maxItems: 3 }, ["[1,2,3]"], ["[1]", "[1,2,3,4]"]],
  ["a vast list", { type: "array", items: integer, maxItems: 1e9 }, ["[]", "[1,2]"], ["[1,]", "[01]", "[1.5]"]],
  ["a tuple", { type: "array", prefixItems: [integer, { const: "x" }] }, ['[1,"x"]'], ['["x",1]']],
  ["a date", { type: "string", format: "date" }, ['"2025-03-04"'], ['"March 4"']],
  ["recursion", { $ref: "#/$defs/a~1b", $defs: { "a/b": node } }, ['{"next":{"next":null}}'], ['{"next":1}']],
  ["allOf", { allOf: [object({ a: integer }), object({ b: integer })] }, ['{"a":1,"b":2}'], ['{"a":1}']],
  ["a schema that is itself", { anyOf: [{ $ref: "#" }, integer] }, ["1", "[]"], ["x"]],
  ["keywords left to the gate", { type: "string", pattern: "^a$", maxLength: 1, not: {} }, ['"bb"'], ["1"]],
];

describe("a schema's grammar", () => {
  it.each(CASES)("holds %s, here and in llama.cpp", async (_name, schema, good, bad) => {
    const native = await llama.createGrammar({ grammar: start(schema).toGbnf() });
    for (const text of good) {
      expect(start(schema).after(text).alive, text).toBe(true);
      expect(native._testText(text), text).toBe(true);
    }
    for (const text of bad) {
      expect(start(schema).after(text).finished, text).toBe(false);
      expect(native._testText(text), text).toBe(false);
    }
  });

  it("lets llama.cpp take over any JSON at any point", async () => {
    const values = fc.jsonValue({ maxDepth: 3 }).filter((value) => !/\d{16}|e[+-]\d{3}/.test(JSON.stringify(value)));
    await fc.assert(
      fc.asyncProperty(values, fc.nat(), async (value, n) => {
        const text = [...JSON.stringify([value])];
        const cut = n % text.length;
        const rest = await llama.createGrammar({ grammar: start({}).after(text.slice(0, cut).join("")).toGbnf() });
        expect(rest._testText(text.slice(cut).join(""))).toBe(true);
      }),
    );
  });

  it("knows which text is forced", () => {
    const cursor = start(object({ name: { type: "string" }, kind: { enum: ["late", "lost"] }, n: integer }));
    expect(cursor.forced()).toBe('{"name":"');
    expect(cursor.after('{"name":"x').forced()).toBe("");
    expect(cursor.after('{"name":"x"').forced()).toBe(',"kind":"l');
    expect(cursor.after('{"name":"x","kind":"la').forced()).toBe('te","n":');
    expect(cursor.after('{"name":"x","kind":"late","n":1}').finished).toBe(true);
  });
});
