import fc from "fast-check";
import { expect, it } from "vitest";
import { checkQuote } from "../../src/gates/quote.js";

it.each([
  ["box was crushed", "The  box\r\n  was\tcrushed.", "box\r\n  was\tcrushed"],
  ["café's office", "Le cafe\u0301’s oﬃce!", "cafe\u0301’s oﬃce"],
  ["包裹损坏", "😀我的包裹\n损坏了", "包裹\n损坏"],
  ["1 200", "a 1\u00a0\n200 b", "1\u00a0\n200"],
])("finds %j, with offsets in the original", (quote, source, original) => {
  const [{ start, end }] = checkQuote(quote, source).evidence;
  expect(source.slice(start, end)).toBe(original);
});

it.each([
  [" \u200b\n", "is blank"],
  [null, "is blank"],
  [[], "no quote"],
  [{ a: "box" }, "is not text"],
  [["box", "crate"], "Quote 2 is not in the source"],
  ["120", "is not in the source"],
  ["BOX", "is not in the source"],
])("refuses %j", (quote, reason) => {
  expect(checkQuote(quote, "box 1 20")).toEqual({ result: "fail", reason: expect.stringContaining(reason) });
});

it("looks in each text of a source, but not across two or in keys", () => {
  const source = [{ text: "one" }, { text: "two" }];
  expect(checkQuote("two", source).evidence).toEqual([{ start: 0, end: 3, in: "[1].text" }]);
  expect([checkQuote("one two", source).result, checkQuote("text", source).result]).toEqual(["fail", "fail"]);
});

it("finds any run of words, however it is wrapped", () => {
  const words = fc.array(fc.constantFrom("a", "ﬁn", "e\u0301", "12", "3.", "中文", "😀", "“x”"), { minLength: 1 });
  fc.assert(
    fc.property(words, words, words, fc.constantFrom("\n", "  ", "\u00a0"), (before, middle, after, gap) => {
      const source = [...before, ...middle, ...after].join(gap);
      const [{ start, end }] = checkQuote(middle.join(" "), source).evidence;
      expect(source.slice(start, end)).toBe(middle.join(gap));
    }),
    { seed: 1 },
  );
});
