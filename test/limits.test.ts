/** Input past the limits of docs/limits.md. bench/limits.mjs has the slow cases, and the time and memory of each. */
import { truncateSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { LIMITS } from "../src/base/limits.js";
import { weigh } from "../src/base/weigh.js";
import { checkSchema, checkShape } from "../src/gates/shape.js";
import { readFiles } from "../src/workers/read/read.js";
import { rig } from "./engine/rig.js";
import { compute, told } from "./plan/support.js";
import { belay, folder } from "./support/cli.js";

const times = (n, make) => Array.from({ length: n }, (_, i) => make(i));
const nested = (depth) => "[".repeat(depth) + "]".repeat(depth);
const doubled = (first, twice) => `cel.bind(a, ${first}, ${`cel.bind(a, ${twice}, `.repeat(50)}a${")".repeat(51)}`;
const ALIASES = times(30, (i) => `a${i}: &a${i} [${times(9, () => (i ? `*a${i - 1}` : "x"))}]`).join("\n");

describe("expressions", () => {
  const long = "1".repeat(1_000_000);

  test.each([
    ["a text that doubles", doubled("'ab'", "a + a"), /over (256|512) MB/],
    ["a list that holds itself twice", doubled("[1]", "[a, a]"), /over 256 MB/],
    ["that list as text", `size(json(${doubled("[1]", "[a, a]")}))`, /over 256 MB/],
    ["a text put into itself", "replace(long, '1', long)", /over 256 MB/],
    ["a long separator", "join(range(999), long)", /over 256 MB/],
    ["many long texts", "range(999).map(i, long + string(i))", /512 MB of memory/],
    ["a list flattened", "cel.bind(xs, range(1e5), size(flatten(xs.map(i, xs))))", /100,000,000 operations/],
    [
      "a loop of searches, with an error set aside",
      "range(1e5).all(i, !long.contains('x' + string(i))) || true",
      /operations/,
    ],
    ["one value in many fields", times(300, () => "long"), /over 256 MB/],
  ])("refuses %s", (_, cel, message) => expect(() => compute(cel, { long })).toThrow(message));

  test.each([
    ["sum(xs.map(x, x / sum(xs.map(y, 1))))", 9_999.5],
    ["size(xs.filter(x, x * 2 in xs))", 10_000],
    ["size(range(2e4).filter(i, substring(text, i * 3, i * 3 + 2) == 'a🧗'))", 20_000],
    ["size(range(999).filter(i, size(long + string(i)) > 0))", 999],
  ])("%s stays within them", (cel, value) => {
    const data = { xs: times(20_000, (i) => i), text: "a🧗 ".repeat(200_000), long };
    expect(compute(cel, data)).toBeCloseTo(value);
  });

  test("a part of a loop is computed once only if no variable reaches it, and only if it is needed", () => {
    expect(compute("[1, 2].map(a, [10, 20].map(b, [a + 0, b + 0, sum([a].map(a, a * 2))]))")).toEqual([
      [
        [1, 10, 2],
        [1, 20, 2],
      ],
      [
        [2, 10, 4],
        [2, 20, 4],
      ],
    ]);
    expect(compute("[1, 2].map(a, {'k': {string(a): 1}})")).toEqual([{ k: { 1: 1 } }, { k: { 2: 1 } }]);
    expect(compute("[1].map(a, a > 1 ? min(none) : 0)", { none: [] })).toEqual([0]);
  });

  test("a weight is never more than the JSON, and a shared part is as deep as where it is", () => {
    for (const value of [[], {}, [10, 1000, 0.5, -7, 1e20, null, true, "é"], { a: { b: [[]] } }])
      expect(weigh(value)).toBeLessThanOrEqual(JSON.stringify(value).length);
    const deepest = ["x".repeat(5_000), JSON.parse(nested(LIMITS.valueDepth - 1))];
    expect([weigh(deepest) < Infinity, weigh([deepest])]).toEqual([true, Infinity]);
  });
});

describe("patterns", () => {
  const almost = `${"a".repeat(9_999)}!`;

  test("none backtracks", () => {
    expect(compute("[t.matches('^(a+)+$'), t.find('(a+)+$'), t.findAll('(a+)+$')]", { t: almost })).toEqual([
      false,
      "",
      [],
    ]);
    expect(checkShape({ type: "string", pattern: "^(a+)+$" }, almost).result).toBe("fail");
    const keyed = { patternProperties: { "^(a+)+$": true, "^b": true }, additionalProperties: false };
    expect([checkShape(keyed, { [almost]: 1 }).result, checkShape(keyed, { b: 1 }).result]).toEqual(["fail", "pass"]);
  });

  test("JavaScript's spellings hold", () => {
    const cel = String.raw`[t.find(r'(?<=\$)\d+'), t.findAll(r'\p{L}+'), t.matches(r'\u00e9\s'), 'ab'.findAll('')]`;
    expect(compute(cel, { t: "é\u00a0北京 $12" })).toEqual(["12", ["é", "北京"], true, ["", "", ""]]);
  });

  test("what RE2 lacks is refused before a run", () => {
    expect(told({ steps: { a: { value: "'a'.matches('a(?=b)')" } } }).join()).toContain("no lookahead");
    expect(checkSchema({ type: "string", pattern: "(a)\\1" })).toContain("no backreferences");
    expect(checkSchema({ type: "string", pattern: "[ab]{999}".repeat(11) })).toContain("over 10,000");
  });
});

test("uniqueItems compares by content, and names the pair", () => {
  const items = times(20_000, (n) => ({ n, kind: "a" }));
  expect(checkShape({ uniqueItems: true }, [...items, 1, "1"]).result).toBe("pass");
  expect(checkShape({ uniqueItems: false }, [1, 1]).result).toBe("pass");
  expect(checkShape({ uniqueItems: true }, [...items, { kind: "a", n: 7 }]).reason).toContain("items 7 and 20000");
  expect(checkSchema({ required: ["a", "a"] })).toContain("duplicate items");
});

describe("files", () => {
  test.each([
    ["yaml", "aliases that multiply", () => ALIASES, "aliases expand too far"],
    ["yaml", "brackets", () => nested(1e6), "200 deep"],
    ["json", "brackets", () => nested(1e4), "200 deep"],
    ["lines", "line ends", () => "\n".repeat(LIMITS.dataValues + 1), "20,000,000"],
    ["csv", "cells", () => `5" a,${",".repeat(LIMITS.dataValues)}"`, "20,000,000"],
    ["csv", "a long header", () => `${"a".repeat(1e6)}\n${"1\n".repeat(300)}`, "over 256 MB as JSON"],
  ])("refuses %s of %s", async (as, _, content, message) => {
    const reading = readFiles({ dir: folder({ data: content() }), patterns: ["data"], as, confined: false });
    await expect(reading).rejects.toThrow(message);
  });

  test("a plan, belay.yaml and an amendment are refused by size and by encoding", async () => {
    const dir = folder({ "plan.yaml": { steps: { a: { value: 1 } } }, huge: "" });
    truncateSync(join(dir, "huge"), 2 ** 30);
    expect(await belay(dir, ["run", "huge"])).toMatchObject({ code: 2, stderr: expect.stringContaining("over 16 MB") });
    await belay(dir, ["run", "plan.yaml"]);
    expect((await belay(dir, ["amend", "last", "huge"])).stderr).toContain("over 16 MB");
    writeFileSync(join(dir, "belay.yaml"), Buffer.from("worker: mock # café", "latin1"));
    expect((await belay(dir, ["check", "plan.yaml"])).stderr).toContain("belay.yaml: this is not UTF-8");
  });
});

describe("steps", () => {
  const printing = (text) => ({ run: ["printf", "%s", text], schema: { type: "array" } });

  test.each([
    ["a list that nests with each round", { repeat: 999, carry: "[]", value: "[previous]" }, "over 200 deep"],
    ["a text in many holes", { with: { t: "join(range(2e5))" }, ask: "{{ t }}".repeat(300) }, "over 256 MB"],
    ["a command that never stops printing", { run: "yes" }, "more than 16 MB"],
    ["a command's deep JSON", printing(nested(999)), "over 200 deep"],
    ["a command's long integer", printing("[12345678901234567890]"), "cannot be kept exactly"],
  ])("%s fails its step", async (_, a, reason) => {
    const { engine } = await rig();
    expect(await engine.run({ steps: { a } })).toMatchObject({
      status: "failed",
      reason: expect.stringContaining(reason),
    });
  });

  test("a command may print a byte-order mark", async () => {
    const { engine } = await rig();
    expect((await engine.run({ steps: { a: printing("\ufeff[1]\r\n") }, result: "a" })).result).toEqual([1]);
  });
});
