import { Ajv2020 } from "ajv/dist/2020.js";
import fc from "fast-check";
import { describe, expect, it } from "vitest";
import { fitsPlainly, isPlainlySound } from "../../src/gates/plain-shape.js";
import { rulesOf } from "../../src/gates/rules.js";
import { checkSchema, checkShape, withNulls } from "../../src/gates/shape.js";

const object = (properties, rest = {}) => ({
  type: "object",
  properties,
  required: Object.keys(properties),
  additionalProperties: false,
  ...rest,
});
const text = { type: "string" };
const maybe = (schema) => ({ anyOf: [schema, { type: "null" }] });
const reason = (schema, value) => checkShape(schema, value).reason;

describe("checkShape", () => {
  it("lists every fault by field, without the wrong values", () => {
    const schema = object({
      id: text,
      kind: { enum: ["late", "lost"] },
      lines: { type: "array", items: object({ amount: { type: "number" } }) },
    });
    expect(reason(schema, { kind: "WRONG", lines: [{ amount: "12" }], extra: "WRONG" })).toBe(
      'id is missing; extra is not an allowed field; kind must be one of "late", "lost"; lines[0].amount must be a number.',
    );
  });

  it("explains a union by the branch that was meant", () => {
    const schema = object({ a: maybe(text), b: maybe(object({ c: text })), d: maybe({ ...text, enum: ["x"] }) });
    expect(reason(schema, { a: 1, b: { c: 2 }, d: "y" })).toBe(
      'a must be a string or null; b.c must be a string; d must be one of "x".',
    );
    expect(reason(schema, { a: null, b: null, d: 1 })).toBe("d must be a string or null.");
    expect(reason({ anyOf: [object({ a: text }), object({ b: text })] }, {})).toMatch(/^The answer must have one of/);
  });

  it("bounds the reason", () => {
    expect(reason({ type: "array", items: text }, Array(1000).fill(0))).toMatch(
      /\[11\] must be a string; and 988 more\.$/,
    );
  });

  it.each([
    [{ type: "array", items: [text] }, ["a"], [1]],
    [{ $schema: "http://json-schema.org/draft-07/schema#", items: [text] }, ["a"], [1]],
    [{ $schema: "https://json-schema.org/draft/2020-12/schema", prefixItems: [text] }, ["a"], [1]],
    [{ $defs: { a: text }, items: { $ref: "#/$defs/a" } }, ["a"], [1]],
    [{ $id: "same", type: "string", format: "date" }, "2024-02-29", "2023-02-29"],
    [{ $id: "same", multipleOf: 0.01 }, 19.99, 19.995],
    [{ required: ["constructor"] }, { constructor: 1 }, {}],
  ])("applies %j", (schema, good, bad) => {
    expect(checkSchema(schema)).toBeUndefined();
    expect([checkShape(schema, good).result, checkShape(schema, bad).result]).toEqual(["pass", "fail"]);
  });

  it("does not pass what it could not check", () => {
    expect(checkShape({ $ref: "#/nowhere" }, 1).result).toBe("unchecked");
  });
});

describe("withNulls", () => {
  it("fills and orders at any depth, through references and unions", () => {
    const line = object({ name: text, note: { type: ["string", "null"] } });
    const schema = object(
      { a: maybe(text), lines: maybe({ type: "array", items: { $ref: "#/$defs/line" } }) },
      { $defs: { line } },
    );
    expect(JSON.stringify(withNulls(schema, { z: 1, lines: [{ name: "x" }] }))).toBe(
      '{"a":null,"lines":[{"name":"x","note":null}],"z":1}',
    );
  });

  it("leaves absent what may not be null, or does not say", () => {
    const properties = { a: text, b: {}, c: { type: ["string", "null"], enum: ["x"] } };
    expect(withNulls({ properties }, {})).toEqual({});
  });

  it("follows the tag of a union of objects", () => {
    const schema = { oneOf: ["a", "b"].map((tag) => object({ tag: { const: tag }, [tag]: maybe(text) })) };
    expect(withNulls(schema, { tag: "b" })).toEqual({ tag: "b", b: null });
  });

  it("only ever adds nulls, and leaves its argument alone", () => {
    const schema = { properties: { added: maybe(text) }, additionalProperties: { $ref: "#" }, items: { $ref: "#" } };
    fc.assert(
      fc.property(fc.json(), (json) => {
        const value = JSON.parse(json);
        const filled = JSON.stringify(withNulls(schema, value), (key, part) => (key === "added" ? undefined : part));
        expect([filled, JSON.stringify(value)]).toEqual([json, json]);
      }),
      { seed: 1 },
    );
  });
});

it.each([
  [{ type: "object", requird: ["a"] }, '"requird" is not a JSON Schema keyword. Did you mean "required"?'],
  [{ properties: { a: { maxlength: 3 } } }, 'Did you mean "maxLength"?'],
  [{ type: "string", format: "datetime" }, 'Did you mean "date-time"?'],
  [{ properties: { a: { type: "text" } } }, "properties.a.type must be one of"],
  [{ type: "string", pattern: "(" }, "not a valid regular expression"],
  [{ $ref: "#/$defs/gone" }, "can't resolve reference"],
  [{ $async: true, type: "string" }, '"$async" is not'],
  [{ $schema: "http://json-schema.org/draft-04/schema#" }, "draft-07 or 2020-12"],
])("checkSchema refuses %j", (schema, message) => {
  expect(checkSchema(schema)).toContain(message);
});

it("gives a brief each rule once", () => {
  const gates = [{ kind: "cite" }, { kind: "cite" }, { kind: "assert" }, { kind: "assert", message: "Be brief." }];
  expect(rulesOf(gates)).toEqual(["Copy each value exactly as the source writes it.", "Be brief."]);
});

it("the quick check agrees with Ajv on plain schemas, and passes nothing under a keyword that it does not know", () => {
  const key = fc.constantFrom("a", "b", "constructor");
  const scalar = fc.constantFrom(null, true, 0, 1.5, "", "a");
  const some = (part) => fc.uniqueArray(part, { minLength: 1, maxLength: 3 });
  const { schema, value } = fc.letrec((tie) => ({
    value: fc.oneof({ maxDepth: 2 }, scalar, some(tie("value")), fc.dictionary(key, tie("value"))),
    schema: fc.oneof(
      { maxDepth: 2 },
      fc.constantFrom(true, false, text),
      fc.record(
        {
          type: some(fc.constantFrom("null", "boolean", "integer", "number", "string", "array", "object")),
          enum: some(scalar),
          anyOf: some(tie("schema")),
          items: tie("schema"),
          required: some(key),
          properties: fc.dictionary(key, tie("schema")),
          additionalProperties: tie("schema"),
        },
        { requiredKeys: [] },
      ),
    ),
  }));
  const ajv = new Ajv2020({ strict: false, ownProperties: true });
  fc.assert(
    fc.property(schema, fc.array(value, { minLength: 10 }), (schema, values) => {
      const validate = ajv.compile(schema);
      expect(values.map((one) => fitsPlainly(schema, one))).toEqual(values.map((one) => validate(one)));
    }),
    { seed: 1, numRuns: 300 },
  );
  expect(fitsPlainly({ type: "string", minLength: 1 }, "a")).toBe(false);
});

it("a schema is passed without Ajv only if Ajv would pass it", () => {
  const keywords = `title description default type enum required properties items additionalProperties
    minimum maximum minLength maxLength minItems maxItems typo`.split(/\s+/);
  const lists = [[], ["string"], ["string", "string"], ["string", "text"], [1], [{}]];
  const maps = [{}, { type: "string" }, { type: "text" }, { a: true }, { a: { typo: 1 } }, { a: 1 }];
  const rules = [null, true, -1, 0, 1.5, "string", "text", ...lists, ...maps];
  const passed = keywords.flatMap((keyword) => rules.map((rule) => ({ [keyword]: rule }))).filter(isPlainlySound);
  expect(new Set(passed.flatMap(Object.keys)).size).toBe(keywords.length - 1);
  // `anyOf` is not plain, so Ajv is asked.
  expect(checkSchema({ anyOf: passed })).toBeUndefined();
});
