import { expect, test } from "vitest";
import { coerceInput } from "../../src/plan/inputs.js";
import { fill, parseTemplate } from "../../src/plan/template.js";
import { parseDuration, parseWait } from "../../src/plan/time.js";

test("a hole ends at the first }} outside its strings and maps", () => {
  expect(parseTemplate(`a {{ {'k': {'l': "}}"}} }}{{b}} }}`)).toEqual([
    "a ",
    { hole: `{'k': {'l': "}}"}}` },
    { hole: "b" },
    " }}",
  ]);
});

test("text fills a hole as it is, and anything else as JSON", () => {
  expect(fill([{ hole: "a" }, " ", { hole: "b" }], { a: "{{ b }}", b: [null, "x"] })).toBe('{{ b }} [null,"x"]');
});

test.each([
  ["500ms", 500],
  ["5 min", 300_000],
  ["1h30m", 5_400_000],
  ["2 Days", 172_800_000],
  ["1.5", 1_500],
  [2, 2_000],
  ...["", "5 months", "1h30", "-1s", "s", -1, Number.NaN, "9999999999 days"].map((text) => [text, undefined]),
])("the duration %j", (text, ms) => {
  expect(parseDuration(text)).toBe(ms);
});

const noon = new Date(2030, 0, 31, 12, 0).getTime();
test.each([
  ["30s", noon + 30_000],
  ["12:01", noon + 60_000],
  ["12:00", new Date(2030, 1, 1, 12, 0).getTime()],
  ["2030-03-01T09:00:00+01:00", Date.UTC(2030, 2, 1, 8)],
  ["2030-03-01 09:00", new Date(2030, 2, 1, 9).getTime()],
  ...["24:00", "2030-02-30T09:00Z", "tomorrow", "March 3"].map((text) => [text, undefined]),
])("the wait %j", (text, end) => {
  expect(parseWait(text, noon)).toBe(end);
});

test.each([
  ["007", { type: "string" }, "007"],
  ["007", { type: "integer" }, 7],
  ["", { type: "number" }, ""],
  ["12345678901234567890", { type: "integer" }, "12345678901234567890"],
  ["1e999", { type: "number" }, "1e999"],
  ["no", { type: "boolean" }, false],
  ["null", { type: ["number", "null"] }, null],
  ["1, 2", { type: "array", items: { type: "string" } }, ["1", "2"]],
  ['[1, "a"]', { type: "array" }, [1, "a"]],
  ['{"a": 1}', { type: "object" }, { a: 1 }],
  ["5", { default: "x" }, "5"],
  ["5", {}, 5],
  ["five", {}, "five"],
])("the input %j as %j", (text, schema, value) => {
  expect(coerceInput(text, schema)).toEqual(value);
});
