import { evaluate as standardCel } from "@marcbachmann/cel-js";
import fc from "fast-check";
import { describe, expect, test } from "vitest";
import { ExpressionError, evaluate } from "../../src/plan/expression.js";
import { compute, SEED, told } from "./support.js";

const data = {
  n: 3,
  x: 1.5,
  s: "héllo 🧗 world",
  none: null,
  xs: [3, 1, 2],
  rows: [
    { who: "b", cost: 0.1 },
    { who: "a", cost: 0.2 },
    { who: "b", cost: 4 },
  ],
  m: { a: 1, b: { c: null } },
};

describe("values", () => {
  test.each([
    ["n + 1", 4],
    ["n * x - 1", 3.5],
    ["n / 2", 1.5],
    ["6 / 2", 3],
    ["int(7 / 2)", 3],
    ["int(-7 / 2)", -3],
    ["size(xs) / 2.0", 1.5],
    ["sum(xs) / size(xs)", 2],
    ["n % 2 == 1 && x % 1 == 0.5", true],
    ["n == 3.0 && n in [1.0, 3] && x < 2", true],
    ["xs[n - 1]", 2],
    ["n > 2 ? 1 : 'many'", 1],
    ["n > 5 ? x : null", null],
    ["[1, 'a', x, {'k': n, 'l': [none]}]", [1, "a", 1.5, { k: 3, l: [null] }]],
    ["string(n) + string(3) + string(x)", "331.5"],
    ["0.1 + 0.2", 0.3],
    ["19.99 * 3", 59.97],
    ["0.3 / 0.1", 3],
    ["0 * -1", 0],
    ["sum(rows.map(r, r.cost))", 4.3],
    ["[xs.sum(), sum(1, x), sum([]), xs.min(), max(n, x, 2), max(['a', 'b'])]", [6, 2.5, 0, 1, 3, "b"]],
    ["[round(2.5), round(-2.5), round(1.005, 2), round(1234, -2), x.round(), round(-0.2)]", [3, -3, 1.01, 1200, 2, 0]],
    ["[abs(-x), floor(x), ceil(x)]", [1.5, 1, 2]],
    ["[range(n), range(2, 4), range(-1)]", [[0, 1, 2], [2, 3], []]],
    ["[[1], [2, [3]]].flatten()", [1, 2, [3]]],
    ["[xs.sort(), xs.reverse(), xs.slice(1), xs.slice(-1), xs.slice(0, 1)]", [[1, 2, 3], [2, 1, 3], [1, 2], [2], [3]]],
    ["rows.sortBy(r, -r.cost).map(r, r.who).distinct()", ["b", "a"]],
    ["[{'a': 1, 'b': 2}, {'b': 2, 'a': 1}, 1, '1'].distinct().size()", 3],
    ["rows.groupBy(r, r.who).b.size()", 2],
    ["xs.map(i, i > 1, i * 2)", [6, 4]],
    ["xs.map(i, xs.filter(j, j < i).size())", [2, 0, 1]],
    ["[xs.all(i, i > 0), xs.exists(i, i > 5), xs.exists_one(i, i == 1), m.map(k, k)]", [true, false, true, ["a", "b"]]],
    ["cel.bind(t, sum(xs), xs.map(i, i * t))", [18, 6, 12]],
    ["[size(s), s.indexOf('world'), s.substring(6, n + 4), s.substring(8, 999)]", [13, 8, "🧗", "world"]],
    ["'a-b'.replace('-', '$&').split('$').join('|')", "a|&b"],
    ["['Ab'.matches('(?i)^a'), 'a12 b3'.find('[0-9]+'), 'a12 b3'.findAll('[0-9]+')]", [true, "12", ["12", "3"]]],
    ["[keys(m), values(m.b), merge(m, {'b': 2}), json(m.b)]", [["a", "b"], [null], { a: 1, b: 2 }, '{"c":null}']],
    ["[has(m.b.c), has(m.z), has(none.z), 'a' in m]", [true, false, false, true]],
    ["[m.?z.y.orValue(7), none.?a, xs[?9].hasValue(), m.?a.orValue(7)]", [7, null, false, 1]],
    ["m.z > 1 || true", true],
    ["[int('42'), double(' 1.50 '), bool('true'), type(n)]", [42, 1.5, true, "number"]],
    ["[timestamp('2030-01-31') + duration('36h')]", ["2030-02-01T12:00:00Z"]],
    ["(timestamp('2030-01-02T01:00:00+01:00') - timestamp('2030-01-01')).getHours()", 24],
    ["{'d': duration('1m30s')}", { d: "90s" }],
  ])("%s", (cel, expected) => {
    expect(compute(cel, data)).toEqual(expected);
  });

  test("every string of a structure is an expression, and the rest is itself", () => {
    expect(compute({ a: ["n", 2, null], b: { c: "'n'", d: false } }, data)).toEqual({
      a: [3, 2, null],
      b: { c: "n", d: false },
    });
  });

  test("outcome and latest are read from bindings of that spelling", () => {
    const expression = { source: "[outcome( a ).status, latest(a)]", names: ["latest(a)", "outcome(a)"] };
    expect(evaluate(expression, { "outcome(a)": { status: "failed" }, "latest(a)": null })).toEqual(["failed", null]);
  });

  test("keys that JavaScript treats specially are plain data", () => {
    const d = JSON.parse('{"__proto__": {"x": 1}, "constructor": "c", "toString": 2}');
    expect(compute("[d.constructor, d['__proto__'].x, size(d), d == d, has(e.constructor)]", { d, e: {} })).toEqual([
      "c",
      1,
      3,
      true,
      false,
    ]);
    const built = compute("[merge({'__proto__': {'y': 1}}, {}), keys(d).groupBy(k, k)]", { d });
    expect(JSON.stringify(built)).toBe(
      '[{"__proto__":{"y":1}},{"__proto__":["__proto__"],"constructor":["constructor"],"toString":["toString"]}]',
    );
    expect(() => compute("xs['length']", data)).toThrow(ExpressionError);
  });

  test("bindings are neither copied nor changed, and a large one is walked only once", () => {
    let walks = 0;
    const big = Object.freeze([
      "x".repeat(5_000),
      new Proxy(
        {},
        {
          ownKeys: () => {
            walks++;
            return [];
          },
        },
      ),
    ]);
    expect(compute("{'all': d.big}", { d: { big } }).all).toBe(big);
    const first = walks;
    compute("[d.big, d.big]", { d: { big } });
    expect(walks).toBe(first);
    expect(compute("xs.sort() + xs.reverse()", { xs: Object.freeze([2, 1]) })).toEqual([1, 2, 1, 2]);
  });

  test("a million items can be summed and compared", () => {
    expect(compute("[sum(range(1000000)), max(range(1000000))]")).toEqual([499_999_500_000, 999_999]);
  });

  test("cents add up exactly", () => {
    fc.assert(
      fc.property(fc.array(fc.integer({ min: -1e9, max: 1e9 })), (cents) => {
        expect(compute("sum(xs)", { xs: cents.map((c) => c / 100) })).toBe(cents.reduce((a, b) => a + b, 0) / 100);
      }),
      SEED,
    );
  });

  test("whole-number arithmetic and logic agree with standard CEL", () => {
    const { test: tests } = fc.letrec((tie) => ({
      number: fc.oneof(
        { maxDepth: 3 },
        fc.integer({ min: -9, max: 9 }).map((n) => `(${n})`),
        fc.tuple(tie("number"), fc.constantFrom("+", "-", "*"), tie("number")).map((parts) => `(${parts.join(" ")})`),
        tie("number").map((n) => `(${n} % 4)`),
      ),
      test: fc.oneof(
        { maxDepth: 3 },
        fc.tuple(tie("number"), fc.constantFrom("<", "<=", "==", "!=", ">"), tie("number")).map((p) => p.join(" ")),
        fc.tuple(tie("test"), fc.constantFrom("&&", "||"), tie("test")).map((parts) => `!(${parts.join(" ")})`),
        fc
          .tuple(fc.constantFrom("all", "exists", "exists_one"), tie("number"))
          .map(([m, n]) => `[1, 2, 3].${m}(i, i > ${n})`),
      ),
    }));
    fc.assert(
      fc.property(tests, (cel) => compute(cel) === standardCel(cel)),
      { ...SEED, numRuns: 300 },
    );
  });
});

describe("errors in the run", () => {
  test.each([
    ["m.z", 'Cannot compute `m.z`: m has no key "z"; its keys are a, b.'],
    ["m.b.c.d", 'm.b.c is null, so it has no key "d"'],
    ["xs[n]", "xs has 3 items, and none at position n"],
    ["xs[x]", "none at position x"],
    ["n / (n - 3)", "division by zero"],
    ["9007199254740991 + n", "cannot be held exactly"],
    ["1e308 * n", "too large"],
    ["s + n", '"+" cannot take text and a number'],
    ["sum([n, none])", "item 1 is null"],
    ["min(xs.filter(i, false))", "empty list"],
    ["range(n * 10000000)", "at most 10,000,000 items"],
    ["n ? 1 : 2", "n is a number, not true or false"],
    ["n.map(i, i)", "needs a list"],
    ["timestamp('2030-02-30')", "must be a date"],
  ])("%s", (cel, message) => {
    expect(() => compute(cel, data)).toThrow(ExpressionError);
    expect(() => compute(cel, data)).toThrow(message);
  });

  test.each(["m[s]", "int(s)", "bool(s)", "timestamp(s)", "duration(s)", "'a'.matches(s)", "s.x", "sum([s])", "s < 1"])(
    "%s does not quote the data",
    (cel) => {
      expect(() => compute(cel, { m: { a: 1 }, s: "(hunter2" })).toThrow(/^Cannot compute (?!.*hunter2)/);
    },
  );
});

describe("faults before the run", () => {
  test.each([
    ["7 / 2", "Write 7 / 2.0 to keep the fraction, or int(7 / 2) to drop it."],
    ["(size(a) + 1) / size(a)", "Write (size(a) + 1) / double(size(a)) to keep"],
    ["range(4).map(i, i / 2)", "drops the fraction"],
    ["int(a) / 2", "drops the fraction"],
    ["a / 0", "divides by zero"],
    ["summ(a)", 'Did you mean "sum"?'],
    ["len(a)", "Write size()."],
    ["a.fliter(x, x)", 'Did you mean "filter"?'],
    ["'a' + 1", '"+" cannot take text and a number'],
    ["size(a) == '3'", "never equal"],
    ["round()", "cannot take no arguments"],
    ["[1].length", "Write size([1])."],
    ["size(a) ? 1 : 2", "not true or false"],
    ["a.matches('(')", "not a valid regular expression"],
    ["outcome('a')", "no quotes"],
    ["a +", "ends too soon"],
    ["a.x = 1", "== to compare"],
    ["{{ a }}", "leave out the {{ }}"],
    ["9007199254740993", "cannot be held exactly"],
    [Array(5_000).fill("a").join("+"), "operations deep"],
  ])("%#", (cel, words) => {
    expect(told({ steps: { a: { call: "f" } }, result: cel })).toEqual([expect.stringContaining(words)]);
  });

  test("any string of tokens is refused, or gives JSON or an ExpressionError", () => {
    const token = fc.constantFrom(
      ..."n s xs m none 1 2.5 'a' ( ) [ ] , + - * / . .? ? : == && ! in a size( sum( has( .map(i, i .sort() {".split(
        " ",
      ),
    );
    fc.assert(
      fc.property(fc.array(token, { minLength: 1, maxLength: 6 }), (tokens) => {
        try {
          const value = compute(tokens.join(" "), data);
          expect(JSON.parse(JSON.stringify(value))).toEqual(value);
        } catch (error) {
          expect(["BelayError", "ExpressionError"]).toContain(error.name);
        }
      }),
      { ...SEED, numRuns: 2_000 },
    );
  });
});
