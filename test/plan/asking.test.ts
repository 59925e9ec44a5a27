import { describe, expect, test } from "vitest";
import { fill } from "../../src/plan/template.js";
import { faultsOf, stepsOf, told } from "./support.js";

const plan = (step) => `steps:\n  z: { value: 1 }\n  a: ${step}`;
const frozen = (step, options = {}) => stepsOf(plan(step), options).a;
const gate = (source) => `{ ask: Hi, output: number, gates: [${source}] }`;
const checkWorker = (name) => (name === "nobody" ? { message: "No such worker.", fix: "Name another." } : undefined);

describe("wordings", () => {
  test("a variant keeps what it leaves out, and the step has the holes of all", () => {
    const { action, holes, uses } = frozen(`
      ask: Add {{ n }}.
      with: { n: 2 }
      begin: "Sum:"
      examples: [{ ask: Add 1., output: one }]
      variants: [{ ask: "Plus {{ z }}?" }, { begin: "Total:" }, { begin: "{{ n + 1 }} =", examples: [] }]`);
    const example = (begin) => [{ with: {}, output: "one", ask: "Add 1.", begin }];
    expect(action).toMatchObject({ begin: ["Sum:"], examples: example("Sum:") });
    expect(action.variants).toStrictEqual([
      { text: ["Plus ", { hole: "z" }, "?"], begin: ["Sum:"], examples: example("Sum:") },
      { text: action.text, begin: ["Total:"], examples: example("Total:") },
      { text: action.text, begin: [{ hole: "n + 1" }, " ="], examples: [] },
    ]);
    expect([Object.keys(holes.source), uses]).toEqual([["n", "n + 1", "z"], ["z"]]);
  });

  test("score gives the shape", () => {
    const score = { type: "number", minimum: 0, maximum: 1 };
    expect(frozen("{ ask: Hi, score: true }")).toMatchObject({ action: { scores: [""] }, schema: score });
    expect(frozen("{ ask: Hi, score: [A, B] }")).toMatchObject({
      action: { scores: ["A", "B"] },
      schema: { properties: { A: score, B: score }, required: ["A", "B"], additionalProperties: false },
    });
  });
});

describe("vote and best_of", () => {
  test("a vote has its defaults filled in, and depends on what it names", () => {
    expect(frozen("{ ask: Hi, vote: 2 }").vote).toStrictEqual({ lead: 2, sure: 0.99 });
    const { vote, uses } = frozen("{ ask: Hi, vote: { lead: 3, on: [output, z], workers: w, sure: false } }");
    expect(vote).toStrictEqual({ lead: 3, on: { source: ["output", "z"], names: ["output", "z"] }, workers: ["w"] });
    expect(uses).toEqual(["z"]);
  });

  test.each([
    ["best_of: 3", undefined],
    ["best_of: 3, worker: w", "w"],
    ["best_of: 3, worker: host", undefined],
    ["best_of: { count: 3, worker: j, criteria: Short. }, worker: w", "j"],
  ])("with %s the judge is %s", (keys, worker) => {
    const { count, judge } = frozen(`{ ask: Hi, ${keys} }`, { functions: [], untrusted: { tools: [] } }).bestOf;
    expect([count, judge.id, judge.action.verb]).toEqual([3, "judge", "use"]);
    const asks = judge.action.plan.steps.filter(({ action }) => action.verb === "ask");
    expect(new Set(asks.map((step) => step.worker))).toEqual(new Set([worker]));
  });

  test("whatever makes the answer changes briefHash, and a gate does not", () => {
    const hash = (keys) => frozen(`{ ask: Hi, ${keys} }`).briefHash;
    const makers = ["", "vote: 1", "vote: 2", "best_of: 2", "best_of: 3", "best_of: { count: 2, criteria: Short. }"];
    expect(new Set(makers.map(hash)).size).toBe(makers.length);
    expect(hash("gates: [{ review: Short. }]")).toBe(hash(""));
  });
});

describe("asking gates", () => {
  test("a cross-check has a check for each variant, and its step owns their dependencies", () => {
    const { gates, uses, holes } = frozen(`
      ask: Add.
      with: { n: 2 }
      output: number
      gates:
        - crosscheck:
            ask: What is {{ sum }} less {{ n }}?
            with: { sum: output }
            output: number
            assert: answer == z
            worker: w
            max_tokens: 9
            variants: [{ ask: "Is it {{ sum }}?", output: boolean, assert: answer }]`);
    expect([uses, holes]).toEqual([["z"], undefined]);
    const step = {
      id: "crosscheck",
      attempts: 2,
      worker: "w",
      uses: [],
      needs: [],
      gates: [],
      action: { maxTokens: 9 },
    };
    expect(gates[0]).toMatchObject({
      counts: [1, 2],
      checks: [
        {
          step: { ...step, holes: { names: ["n", "sum"] }, schema: { type: "number" } },
          test: { names: ["answer", "z"] },
        },
        {
          step: { ...step, with: { source: { sum: "output" } }, schema: { type: "boolean" } },
          test: { source: "answer" },
        },
      ],
    });
  });

  test("a review numbers its criteria, and shows the work last", () => {
    const [{ checks, counts }] = frozen(
      gate('{ review: { criteria: [Short., "Has {{ n }}."], with: { n: z } } }'),
    ).gates;
    expect([counts, Object.keys(checks[0])]).toEqual([[1], ["step"]]);
    const { step } = checks[0];
    expect(fill(step.action.text, { n: 7 })).toContain("\n1. Short.\n2. Has 7.\n");
    expect(Object.entries(step.with.source)).toEqual([
      ["n", "z"],
      ["work", "output"],
    ]);
    expect(Object.keys(step.schema.properties)).toEqual(["findings", "verdict"]);
    expect(Object.keys(step.schema.properties.findings.items.properties)).toEqual(["quote", "problem"]);
    expect([step.attempts, step.schema.properties.verdict.enum]).toEqual([3, ["pass", "fail"]]);
  });

  test("they go last, each with an id of its own, on any verb that takes gates", () => {
    const check = "{ crosscheck: { ask: Why, assert: answer == output, count: 3 } }";
    const { gates } = frozen(
      `{ call: f, gates: [${check}, { review: A }, { command: x }, ${check}, { review: [B] }, { assert: true }] }`,
    );
    expect(gates.map(({ kind, checks }) => checks?.[0].step.id ?? kind).join(" ")).toBe(
      "assert command crosscheck review crosscheck2 review2",
    );
    expect(gates[2].counts).toEqual([3]);
    expect(
      told(plan(gate(`{ review: A }, { crosscheck: { ask: Why, assert: true } }`)), { untrusted: { tools: [] } }),
    ).toEqual([]);
  });
});

describe("faults", () => {
  test.each([
    ['{ ask: Hi, begin: "{{ z }}", examples: [{ output: x }] }', "examples[0]", "needs a begin of its own"],
    ['{ ask: Hi, variants: [{ ask: "{{ y }}" }] }', "variants[0].ask", 'Unknown name "y"'],
    ['{ ask: "{{ y }}", variants: [{ begin: So }] }', "ask", 'Unknown name "y"'],
    ["{ ask: Hi, variants: [{ examples: [{ output: 1 }] }] }", "variants[0].examples[0].output", "Expected text"],
    ["{ ask: Hi, score: true, output: number }", "output", "both score and output"],
    ["{ ask: Hi, score: true, vote: 2 }", "vote", "both score and vote"],
    ["{ ask: Hi, score: true, variants: [{ begin: So }] }", "variants[0].begin", "both score and begin"],
    ["{ ask: Hi, score: [A, A] }", "score[1]", "listed twice"],
    ["{ ask: Hi, score: [__proto__] }", "score[0]", "reserved word"],
    ["{ ask: Hi, score: [A], gates: [{ assert: output.B > 0 }] }", "gates[0].assert", '"B"'],
    ["{ run: ls, vote: 2 }", "vote", "means nothing beside run"],
    ["{ ask: Hi, vote: 51 }", "vote", "at most 50"],
    ["{ ask: Hi, vote: {} }", "vote.lead", "is missing"],
    ["{ ask: Hi, vote: { lead: 2, sure: 99 } }", "vote.sure", "at most 1"],
    ["{ ask: Hi, vote: { lead: 2, worker: w } }", "vote.worker", 'Did you mean "workers"?'],
    ["{ ask: Hi, vote: { lead: 2, workers: [w, nobody] } }", "vote.workers[1]", "No such worker"],
    ["{ ask: Hi, vote: 2, attempts: 2 }", "attempts", "draws more samples"],
    ["{ ask: Hi, vote: 2, best_of: 2 }", "best_of", "both vote and best_of"],
    ["{ ask: Hi, best_of: 1 }", "best_of", "at least 2"],
    ["{ ask: Hi, best_of: 2, worker: nobody }", "worker", "No such worker"],
    ["{ ask: Hi, best_of: { count: 2, worker: nobody } }", "best_of.worker", "No such worker"],
    ['{ ask: Hi, best_of: { count: 2, criteria: "{{ z }}" } }', "best_of.criteria", "take no holes"],
    ["{ call: belay.rign }", "call", 'Did you mean "belay.ring"?'],
    ["{ ask: Hi, review: Short. }", "review", "is a gate"],
    [gate("{ crosscheck: Why }"), "gates[0].crosscheck", "Expected a map"],
    [gate("{ crosscheck: { ask: Why } }"), "gates[0].crosscheck.assert", "is missing"],
    [gate("{ crosscheck: { assert: true } }"), "gates[0].crosscheck.ask", "is missing"],
    [gate("{ crosscheck: { ask: Why, assert: answer == output } }"), "gates[0].crosscheck.assert", "text"],
    [gate('{ crosscheck: { ask: "{{ answer }}", assert: true } }'), "gates[0].crosscheck.ask", "Unknown name"],
    [gate("{ crosscheck: { ask: Why, assert: true, count: [1, 0] } }"), "gates[0].crosscheck.count[1]", "at least 1"],
    [gate("{ crosscheck: { ask: Why, assert: true, worker: nobody } }"), "gates[0].crosscheck.worker", "No such"],
    [gate("{ crosscheck: { ask: Why, assert: true, output: any, schema: {} } }"), "gates[0].crosscheck.schema", "both"],
    [gate("{ crosscheck: { ask: Why, assert: true }, message: No. }"), "gates[0].message", "inside crosscheck"],
    [gate("{ review: [] }"), "gates[0].review", "It is empty"],
    [gate("{ review: { count: 2 } }"), "gates[0].review.criteria", "is missing"],
    [gate('{ review: [Short., "Is {{ output }}."] }'), "gates[0].review[1]", "cannot name output"],
    [gate('{ review: "Is {{ work }}." }'), "gates[0].review", "Unknown name"],
    [gate("{ review: { criteria: A, with: { work: z } } }"), "gates[0].review.with.work", "Choose another name"],
    [gate("{ review: { criteria: A, worker: nobody } }"), "gates[0].review.worker", "No such worker"],
  ])("%s", (step, at, words) => {
    const faults = told(plan(step), { checkWorker });
    expect(faults).toEqual([expect.stringContaining(`steps.a.${at}: `)]);
    expect(faults[0]).toContain(words);
  });

  test("one faulty key hides no other, and each has its line", () => {
    const text = plan(`
      ask: Hi
      vote:
        lead: 0
        on: outptu
      gates:
        - crosscheck:
            ask: "{{ y }}"
            cuont: 2
            assert: answer`);
    expect(faultsOf(text).map(({ line }) => line)).toEqual([6, 7, 10, 11, 12]);
  });
});
