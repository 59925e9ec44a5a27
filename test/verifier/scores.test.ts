import { expect, test } from "vitest";
import { readScores } from "../../src/workers/scores.js";

/** Of a map of probabilities, the first is the one written. */
function read(script: (string | Record<string, number>)[], names = [""]) {
  const tokens = script.map((part) => {
    const choices = Object.entries(typeof part === "string" ? { [part]: 1 } : part);
    const alternatives = choices.map(([text, probability]) => ({ text, probability }));
    return { ...alternatives[0], alternatives };
  });
  return readScores(tokens.map(({ text }) => text).join(""), tokens, names).output;
}

test.each([
  [["<score>", { A: 0.6, B: 0.3, The: 0.1 }, "</score>"]],
  [["<", "score", { ">A": 0.6, ">B": 0.3, ">": 0.1 }, "</score>"]],
  [["<score>", { " A": 0.6, " b": 0.3, " Z": 0.1 }, " </score>"]],
  [["<score>", "\n", { B: 0.3, A: 0.4, a: 0.2 }]],
  [["İ first thought <score>", { T: 0.9, S: 0.1 }, "</score>. <score>", { A: 0.6, B: 0.3 }, "</score>"]],
])("A at 0.6 and B at 0.3 are worth 0.982 in %j", (script) => {
  expect(read(script)).toBeCloseTo(0.982, 3);
});

test("each name has its own score", () => {
  const script = ["<score_B>", { T: 0.5, A: 0.5 }, "</score_B><score_A>", "A", "</score_A>"];
  expect(read(script, ["A", "B"])).toEqual({ A: 1, B: 0.5 });
});

test("a sampled letter counts though it is not among the likeliest", () => {
  const tokens = [
    { text: "<score>", probability: 1, alternatives: [] },
    { text: "T", probability: 0.25, alternatives: [{ text: "A", probability: 0.75 }] },
  ];
  expect(readScores("<score>T", tokens, [""]).output).toBe(0.75);
});

test("the written letter stands where the tokens do not show it", () => {
  const other = [{ text: "<score>A", probability: 1, alternatives: [] }];
  for (const tokens of [undefined, [], other]) expect(readScores("<score>t</score>", tokens, [""]).output).toBe(0);
  expect(read([{ "<score>A": 0.5, T: 0.5 }])).toBe(1);
});

test.each([
  "Both are good.",
  "<score_A>A</score_A>",
  "<score_A>A</score_A><score_B>Z</score_B>",
  "<score_A>A</score_A><score_B>LETTER</score_B>",
  "<score_A>A</score_A><score_B>I cannot say</score_B>",
  "It says <score_A>A</score_A><score_B>T</score_B>. I say <score_A>B</score_A><score_B>?</score_B>",
])("%j is unusable", (text) => {
  expect(readScores(text, undefined, ["A", "B"])).toMatchObject({ kind: "unusable", text });
});
