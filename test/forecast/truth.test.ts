import { expect, test } from "vitest";
import { matches } from "../../src/engine/forecast/compare.js";
import { yaml } from "../engine/rig.js";
import { doubler, doubling, engineWith } from "./support.js";

test.each([
  ["12.50", 12.5, true],
  ["$1,234.50", 1234.5, true],
  ["12,50", 12.5, true],
  ["-1,234.50", 1234.5, false],
  ["－１，２３４．５", -1234.5, true],
  ["Ａ１７", "A17", true],
  ["１２", 13, false],
  ["10²", 102, false],
  [0.3, 0.1 + 0.2, true],
  [1e12, 1e12 + 1, false],
  ["", 0, false],
  ["", null, true],
  ["TRUE", true, true],
  [" New  York", "New York", true],
  ["007", "7", false],
  ['["a","b"]', ["a", "b"], true],
  [["a"], ["a", "b"], false],
  [{ a: 1 }, { a: 1, b: 2 }, true],
  [{ "a.b": "1", "output.status": "x" }, { a: { b: 1 }, status: "x" }, true],
  [{ a: 1 }, { b: 1 }, false],
  [{ "Order ID": "Zu\u0308rich" }, { order_id: "Zürich" }, true],
])("%j against %j is %s", (expected, actual, same) => {
  expect(matches(expected, actual)).toBe(same);
});

test.each([
  ["t.csv", "source,status,reason,value\n0,accepted,,0\n1,accepted,,3\n2,failed,no,\n9,accepted,,18\n"],
  ["t.csv", "index,value\n０,０\n１,３\n9,１８\n"],
  ["t.csv", "index;value;comment\n0;0.0;fine\n1;3;\n9;18;\n"],
  ["t.csv", "\ufeffIndex\tvalue\r\n0\t0\r\n\r\n1\t3\r\n9\t18\r\n"],
  ["t.jsonl", '{"key":0,"output":0}\n{"key":1,"output":3}\n{"key":9,"output":18}\n'],
  ["t.json", '{"0":0,"1":3,"9":18}'],
  ["t.yaml", "- { source: 0, value: 0 }\n- { source: 1, value: 3 }\n- { source: 9, value: 1 }"],
])("%s grades what it covers, and reports the row that matches nothing", async (file, text) => {
  const engine = await engineWith({ cheap: doubler() }, { [file]: text });
  const { loops, notes } = await engine.forecast(doubling(3), { truth: file });
  expect(loops[0]).toMatchObject({ wrong: { count: 1, of: 2 }, wrongItems: ["1"], truth: { unmatched: ["9"] } });
  expect(notes.join()).toContain("1 row of the truth matched no item");
});

test("rows whose fields no output has grade nothing", async () => {
  const made = await (await engineWith({ cheap: doubler() })).forecast(doubling(2), {
    truth: [{ index: 0, total: 0 }],
  });
  expect(made).toMatchObject({ graded: false, loops: [{ truth: { ignored: ["total"] } }] });
});

test("one slip in a chain is one error: rows count up to it, and an expression grades every step", async () => {
  const plan = yaml(
    `steps: { up: { each: "[1, 1, 1, 1, 1]", carry: 1, ask: Go., with: { n: previous }, output: integer, worker: cheap } }`,
  );
  const engine = await engineWith({ cheap: doubler((n) => (n === 4 ? 9 : undefined)) });
  const rows = [2, 4, 8, 16, 32].map((output) => ({ source: "1", output }));
  const { loops } = await engine.forecast(plan, { truth: rows, id: "s" });
  expect(loops[0]).toMatchObject({ wrong: { count: 1, of: 3 }, truth: { graded: "to the first divergence" } });
  for (const truth of ["previous * 2", "output == previous * 2"])
    expect((await engine.forecastFrom("s", { truth })).loops[0].wrong).toMatchObject({ count: 1, of: 5 });
});

test.each([
  [{ truth: "missing.csv" }, "missing.csv"],
  [{ truth: "nameless.csv" }, "no column that names the item"],
  [{ truth: "answers.txt" }, '"answers" is none of those'],
  [{ truth: "item *" }, "ends too soon"],
  [{ truth: { twise: "item" } }, 'Did you mean "twice"'],
  [{ truth: [] }, "holds no answers"],
  [{ target: 95 }, "between 0 and 1"],
  [{ sample: 0 }, "whole number"],
  [{ try: ["nobody"] }, "nobody"],
])("%j is refused before anything is spent", async (options, message) => {
  const engine = await engineWith({ cheap: doubler() }, { "nameless.csv": "a,b\n1,2\n" });
  await expect(engine.forecast(doubling(3), options)).rejects.toThrow(message);
  expect(await engine.runs()).toEqual([]);
});
