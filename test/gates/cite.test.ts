import fc from "fast-check";
import { describe, expect, it } from "vitest";
import { checkCite } from "../../src/gates/cite.js";

const result = (value, source) => checkCite({ value }, source, undefined).result;

describe("finds", () => {
  it.each([
    [1234.5, "Total 1,234.50"],
    [1234.5, "Summe 1.234,50 €"],
    [1234.5, "Total 1 234,50"],
    [1234.5, "Total 1\u202f234,50"],
    [1234.5, "CHF 1’234.50"],
    [123456, "Rs.1,23,456"],
    [1200, "1.200 €"],
    [1.2, "1,200 kg zu 3,50"],
    [40, "paid $40.00."],
    [40, "USD40"],
    [40, "2x40"],
    [-40, "-$40.00"],
    [-40, "$-40"],
    [-40, "EUR −40"],
    [-40, "(40.00)"],
    [-40, "40.00- due"],
    [20, "pages 10-20"],
    [0.5, "about .5 l"],
    [1500, "1.5e3"],
    [12, "12kg"],
    [12, "共１２件"],
    [40, "A,3,40.00"],
    [150, "Widget 2 150.00"],
    [2024, "05.03.2024"],
    [0, "0.00"],
    ["A-1", "A-12 or (A-1)."],
    ["A-12", "A-12,40.00"],
    ["Acme Ltd", "Acme\r\n   Ltd."],
    ["Müller's", "Mu\u0308ller’s"],
    ["张三", "客户张三购买了"],
    ["A-1", "订单A-1已发货"],
    ["서울", "서울에서"],
  ])("%j in %j", (value, source) => expect(result(value, source)).toBe("pass"));
});

describe("does not find", () => {
  it.each([
    ...["120", "12.5", "12,5", "1,200", "12,000", "0.12", "-12", "A12", "1.12.3", "12\u00a0000"].map((text) => [
      12,
      text,
    ]),
    ...["120", "12.5", "12,000", "1 2"].map((text) => ["12", text]),
    [200, "1,200"],
    [1.2, "1,200"],
    [1234, "1.234 kg at 3.50"],
    [-20, "10-20"],
    [-12, "A-12"],
    [102, "10²"],
    [2 ** 53, "9007199254740993"],
    ["A-1", "A-12"],
    ["A-1", "A-1B"],
    ["Ann", "Anna"],
    ["cafe", "cafe\u0301"],
    ["acme", "ACME"],
    [" ", "a b"],
  ])("%j in %j", (value, source) => expect(result(value, source)).toBe("fail"));
});

it("quotes the line of each value, preferring a number that stands alone", () => {
  const source = "Date 2024-02-01\r\n  Bolts 2 at $3.50\r\n";
  expect(checkCite({ lines: [{ count: 2 }] }, source, undefined).evidence).toEqual([
    { at: "lines[0].count", quote: "Bolts 2 at $3.50", start: 19, end: 35 },
  ]);
});

it("names the fields that it cannot find, and not their values", () => {
  expect(checkCite({ a: "Zed", b: [99], c: "" }, "text", undefined).reason).toBe(
    "a is not in the source; b[0] is not in the source; c is blank. Copy each value exactly as the source writes it.",
  );
});

it("exempts choices only where the schema offers them", () => {
  const kind = { anyOf: [{ enum: ["late"] }, { type: "null" }] };
  const schema = { items: { properties: { kind: { $ref: "#/$defs/kind" } } }, $defs: { kind } };
  expect(checkCite([{ kind: "late", paid: true, id: "A" }], "A", schema).result).toBe("pass");
  expect(checkCite([{ kind: "late", id: "late" }], "A", schema).reason).toMatch(/^\[0\]\.id is not in the source\./);
});

it("lets an answer say that nothing is there, but vouches for no bare opinion", () => {
  for (const output of [[], { found: false, name: null }]) {
    expect(checkCite(output, "text", undefined)).toEqual({ result: "pass", evidence: [] });
  }
  expect(checkCite({ urgent: true }, "text", undefined).result).toBe("unchecked");
});

it("says which text of a source holds the value", () => {
  expect(checkCite({ n: 7 }, [{ text: "a" }, { n: 7 }], undefined).evidence).toEqual([
    { at: "n", quote: "7", start: 0, end: 1, in: "[1].n" },
  ]);
});

it("finds any amount as any of these locales prints it, with a true and bounded quote", () => {
  const locale = fc.constantFrom("en-US", "de-DE", "fr-FR", "de-CH", "en-IN", "sv-SE", "pt-BR", "zh-CN");
  const noise = fc.string({ unit: fc.constantFrom("😀", "ﬁ", "e\u0301", "字", " "), maxLength: 150, size: "max" });
  fc.assert(
    fc.property(fc.integer(), locale, noise, (cents, locale, noise) => {
      const written = (cents / 100).toLocaleString(locale, { style: "currency", currency: "USD" });
      const source = `${noise} ${written} ${noise}`;
      const [{ quote, start, end }] = checkCite(cents / 100, source, undefined).evidence;
      expect(quote).toBe(source.slice(start, end));
      expect(quote).toContain(written);
      expect(quote).not.toMatch(/\p{Cs}/u);
      expect(quote.length).toBeLessThan(230);
    }),
    { seed: 1, numRuns: 500 },
  );
});

it("agrees with a plain search over words", () => {
  const words = fc.array(fc.constantFrom("a", "b", "ab"), { minLength: 1, maxLength: 4 }).map((list) => list.join(" "));
  fc.assert(
    fc.property(fc.array(words, { minLength: 1 }), fc.array(words), (phrases, parts) => {
      const source = parts.join(" ");
      const missing = phrases.flatMap((phrase, index) => (` ${source} `.includes(` ${phrase} `) ? [] : [`[${index}]`]));
      expect(checkCite(phrases, source, undefined).reason?.match(/\[\d+\]/g) ?? []).toEqual(missing);
    }),
    { seed: 1, numRuns: 500 },
  );
});

it("copes with tens of thousands of values on one long line", () => {
  const output = Array.from({ length: 20_000 }, (_, n) => ({ id: `item-${n}`, n }));
  const source = `${"a".repeat(1e6)} ${"1,".repeat(1e5)} ${output.map(({ id }) => id).join(" ")}`;
  expect(checkCite(output, source, undefined).evidence).toHaveLength(40_000);
});

it("a quote from a long line begins and ends with a whole word", () => {
  const words = "invoices ".repeat(30);
  expect(checkCite(7731, `${words}no. 7731 for ${words}`, undefined).evidence[0].quote).toMatch(
    /^(invoices )+no. 7731 for( invoices)+$/,
  );
});
