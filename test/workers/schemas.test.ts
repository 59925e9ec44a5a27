import { expect, test } from "vitest";
import { checkShape } from "../../src/gates/shape.js";
import { sampleOf } from "../../src/workers/mock/sample.js";

test.each([
  ["#/$defs/line%20item", { "line item": { type: "integer" } }],
  ["#/$defs/a~1b", { "a/b": { type: "integer" } }],
  ["#/$defs/either/anyOf/1", { either: { anyOf: [{ type: "string" }, { type: "integer" }] } }],
])("the mock's answer fits a schema that refers to %s", ($ref, $defs) => {
  const schema = { type: "object", required: ["n"], properties: { n: { $ref } }, $defs };
  expect(checkShape(schema, sampleOf(schema))).toEqual({ result: "pass" });
});
