import { PassThrough } from "node:stream";
import { text } from "node:stream/consumers";
import { parse } from "csv-parse/sync";
import fc from "fast-check";
import { expect, it } from "vitest";
import { writeCsv } from "../../src/engine/look/csv.js";
import { checkCite } from "../../src/gates/cite.js";

async function csvOf(rows) {
  const out = new PassThrough();
  const written = text(out);
  await writeCsv(async function* () {
    for (const row of rows) yield { source: "s", status: "accepted", reason: "", ...row };
  }, out);
  expect(out.writableEnded).toBe(false);
  out.end();
  return written;
}
const recordsOf = async (...outputs) => parse(await csvOf(outputs.map((output) => ({ output }))), { columns: true });

it("flattens fields, keeps failed rows and adds the quotes", async () => {
  const output = { to: { city: "Oslo" }, tags: ["a", "b"], paid: false };
  const { evidence } = checkCite(output, "in Oslo\ntag a\ntag b", undefined);
  const rows = [{ status: "failed", reason: "no", output: null }, { output, evidence }, { output: { to: null } }];
  expect(parse(await csvOf(rows))).toEqual([
    ["source", "status", "reason", "to.city", "tags", "paid", "to.city_quote", "tags_quote"],
    ["s", "failed", "no", "", "", "", "", ""],
    ["s", "accepted", "", "Oslo", '["a","b"]', "false", "in Oslo", "tag a\ntag b"],
    ["s", "accepted", "", "", "", "", "", ""],
  ]);
});

it("puts a scalar under value, and writes a header for no rows", async () => {
  expect(await recordsOf(3, "x")).toMatchObject([{ value: "3" }, { value: "x" }]);
  expect(await csvOf([])).toBe("source,status,reason\n");
});

it("writes no formula, and leaves negative numbers alone", async () => {
  const records = await recordsOf("=1+1", "@a", "-1+2", "+x", -5, "-1,200.50");
  expect(records.map(({ value }) => value)).toEqual(["'=1+1", "'@a", "'-1+2", "'+x", "-5", "-1,200.50"]);
  expect(await recordsOf(" =1", "\n=1", "＝1")).toMatchObject([
    { value: "' =1" },
    { value: "'\n=1" },
    { value: "'＝1" },
  ]);
  expect(await csvOf([{ output: { "=h": "a;=1" } }])).toBe('source,status,reason,\'=h\ns,accepted,,"a;=1"\n');
});

it("loses no value and no quote, whatever the fields are called", async () => {
  const key = fc.constantFrom("status", "output", "output.status", "a", "a.a", "a_quote", "value", "", "a[0]");
  const shape = fc.dictionary(key, fc.oneof(fc.constant(0), fc.dictionary(key, fc.constant(0), { minKeys: 1 })), {
    minKeys: 1,
  });
  await fc.assert(
    fc.asyncProperty(shape, async (shape) => {
      const values = [];
      const output = JSON.parse(JSON.stringify(shape), (_, part) =>
        part === 0 ? values.push(values.length + 1) : part,
      );
      const lines = values.map((value) => `is ${value}`);
      const { evidence } = checkCite(output, lines.join("\n"), undefined);
      const [record] = parse(await csvOf([{ output, evidence }]), { columns: true });
      expect(Object.values(record)).toEqual(["s", "accepted", "", ...values.map(String), ...lines]);
    }),
    { seed: 1 },
  );
});

it("refuses to drop a column that appears between its two passes", async () => {
  let pass = 0;
  const rows = async function* () {
    yield { source: "s", status: "accepted", reason: "", output: { [`field${pass++}`]: 1 } };
  };
  await expect(writeCsv(rows, new PassThrough().resume())).rejects.toThrow("Export it again");
});
