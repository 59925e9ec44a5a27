import { readFileSync } from "node:fs";
import { Ajv } from "ajv";
import { expect, test } from "vitest";
import { parse } from "yaml";
import { FUNCTIONS } from "../../src/plan/cel/functions.js";
import { MACROS } from "../../src/plan/cel/syntax.js";
import { planJsonSchema } from "../../src/plan/schemas.js";
import { told } from "./support.js";

const read = (path) => readFileSync(new URL(`../../${path}`, import.meta.url), "utf8");
const published = JSON.parse(read("schema/plan.schema.json"));
const accepts = new Ajv({ strict: false }).compile(published);
const examples = [
  "README.md",
  "docs/plans.md",
  "docs/expressions.md",
  "docs/reliability.md",
  "docs/modules.md",
].flatMap((page) => [...read(page).matchAll(/```yaml\n(.*?)```/gs)].map(([, text], i) => [page, i, text]));

test("the published schema is current (node scripts/schema.mjs writes it)", () => {
  expect(published).toEqual(planJsonSchema());
});

test.each(examples)("%s: plan %i compiles and fits the published schema", (_page, _i, text) => {
  expect(told(text)).toEqual([]);
  expect(accepts(parse(text))).toBe(true);
});

test.each([
  "name: x",
  "steps: { a: {} }",
  "steps: { a: { ask: Hi, run: ls } }",
  "steps: { a-b: { ask: Hi } }",
  "steps: { a: { steps: { b: { ask: Hi, vote: 0 } } } }",
  "steps: { a: { ask: Hi, gates: [{ crosscheck: { ask: Why } }] } }",
  "steps: { a: { ask: Hi, gates: [{ asert: x }] } }",
  "steps: { a: { ask: Hi, then: { to: a, limit: 1, else: { limit: 1 } } } }",
])("the published schema refuses %s", (text) => {
  expect(accepts(parse(text))).toBe(false);
});

test("every function and step key is documented", () => {
  const missing = (names, page) => names.filter((name) => !new RegExp(`[\`.]${name}\\b`).test(read(page)));
  expect(missing([...FUNCTIONS.keys(), ...MACROS], "docs/expressions.md")).toEqual([]);
  expect(missing(Object.keys(published.definitions.step.properties), "docs/plans.md")).toEqual([]);
});
