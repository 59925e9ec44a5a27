import fc from "fast-check";
import { describe, expect, test } from "vitest";
import { compile } from "../../src/plan/compile.js";
import { faultsOf, files, planOf, SEED, stepsOf, told } from "./support.js";

describe("the frozen plan", () => {
  test("has defaults filled in and no undefined keys", () => {
    expect(planOf("steps: { a: { ask: Hi }, b: { value: null } }", { file: "x/greet.yaml" })).toStrictEqual({
      name: "greet",
      inputs: {},
      steps: [
        ["a", { verb: "ask", text: ["Hi"], examples: [], forbidden: [] }, 3],
        ["b", { verb: "value", value: { source: null, names: [] } }, 1],
      ].map(([id, action, attempts]) => ({
        ...{ id, action, attempts, hash: expect.any(String), briefHash: expect.any(String) },
        ...{ uses: [], needs: [], gates: [], escalate: [], capabilities: [] },
      })),
    });
  });

  test("hashes ignore descriptions, comments and key order, and briefHash ignores all but the brief", () => {
    const hashes = (step) => stepsOf(`steps:\n  a: ${step}`).a;
    const plain = hashes("{ ask: Hi, attempts: 2 }");
    expect(hashes("{ attempts: 2, description: d, ask: Hi } # note")).toEqual(plain);
    expect(hashes("{ ask: Hi }").briefHash).toBe(plain.briefHash);
    expect(hashes("{ ask: Hi }").hash).not.toBe(plain.hash);
    expect(hashes("{ ask: Hi, attempts: 2, output: number }").briefHash).not.toBe(plain.briefHash);
    expect(hashes("{ steps: { b: { value: 1 } } }").hash).not.toBe(hashes("{ steps: { b: { value: 2 } } }").hash);
  });

  test("shares nothing with the object it was made from", () => {
    const source = { steps: { a: { value: [1], when: undefined } } };
    const compiled = compile(source);
    source.steps.a.value.push(2);
    expect(compiled.source).toStrictEqual({ steps: { a: { value: [1] } } });
  });

  test("when skips items only if it names a variable of the step's own loop", () => {
    const { a, b, c } = stepsOf(`
      steps:
        a: { each: [1], when: item > 0, value: item, tolerate: true }
        b: { each: [1], when: size(a) > 0, value: item, tolerate: 2 }
        c: { each: [1], steps: { d: { repeat: 2, when: item > 0, value: previous, until: output == index } } }`);
    expect([a.when, a.loop.when.source, a.loop.tolerate, a.tolerate]).toEqual([
      undefined,
      "item > 0",
      Number.MAX_SAFE_INTEGER,
      true,
    ]);
    expect([b.when.source, b.loop.when, b.loop.tolerate, b.tolerate]).toEqual(["size(a) > 0", undefined, 2, undefined]);
    expect(c.action.plan.steps[0]).toMatchObject({
      when: { names: ["item"] },
      loop: { until: { names: ["index", "output"] } },
    });
  });

  test("routes know their direction, and approvals take either spelling", () => {
    const { b } = stepsOf(`
      steps:
        a: { ask: "Write. {{ feedback }}" }
        b: { approve: "{{ a }}", timeout: 1h, routes: { approve: c, reject: { to: a, limit: 2, else: { to: b, limit: 1, else: stop } } } }
        c: { value: 1 }`);
    expect(b.timeoutMs).toBe(3_600_000);
    expect(b.routes).toEqual({
      approved: { to: "c" },
      rejected: {
        to: "a",
        backward: true,
        limit: 2,
        else: { to: "b", backward: true, limit: 1, else: { to: "stop" } },
      },
    });
  });

  test.each([
    ["number", { type: "number" }],
    ["any", {}],
    ["string[]", { type: "array", items: { type: "string" } }],
    [["date"], { type: "array", items: { type: "string", format: "date" } }],
    [["done"], { type: "string", enum: ["done"] }],
    [[1, 2, null], { type: ["number", "null"], enum: [1, 2, null] }],
    [[["a", "b"]], { type: "array", items: { type: "string", enum: ["a", "b"] } }],
    [
      { z: "integer?", "y?": ["a", "b"], type: "string" },
      {
        type: "object",
        properties: {
          z: { type: ["integer", "null"] },
          y: { type: ["string", "null"], enum: ["a", "b", null] },
          type: { type: "string" },
        },
        required: ["type"],
        additionalProperties: false,
      },
    ],
  ])("output: %j", (output, schema) => {
    expect(JSON.stringify(stepsOf({ steps: { a: { ask: "?", output } } }).a.schema)).toBe(JSON.stringify(schema));
  });

  test("inputs take shorthand or keywords", () => {
    expect(
      planOf({ inputs: { a: "string", b: "number?", c: { type: "integer", minimum: 1 } }, open: true }).inputs,
    ).toEqual({
      a: { type: "string" },
      b: { type: ["number", "null"], default: null },
      c: { type: "integer", minimum: 1 },
    });
  });
});

describe("names", () => {
  test("naming makes a use, outcome and needs make a need, and latest makes nothing", () => {
    const { e } = stepsOf(`
      steps:
        a: { value: 1 }
        b: { value: 1 }
        c: { value: 1 }
        e: { needs: [a, c], value: "[a, outcome(b).status, latest(e), latest(f), [1].map(f, f)]" }
        f: { value: e }`);
    expect([e.uses, e.needs, e.action.value.names]).toEqual([
      ["a"],
      ["b", "c"],
      ["a", "latest(e)", "latest(f)", "outcome(b)"],
    ]);
  });

  test("an outer step named from inside is a dependency of the step that encloses it", () => {
    const { outer } = stepsOf(`
      steps:
        a: { value: 1 }
        b: { value: 1 }
        c: { value: 1 }
        d: { value: 1 }
        outer:
          with: { extra: 1 }
          steps:
            c: { value: inputs.extra }
            middle: { steps: { inner: { needs: b, value: a + c } } }
          result: d`);
    const middle = outer.action.plan.steps[1];
    expect([outer.uses, outer.needs, middle.uses]).toEqual([["a", "d"], ["b"], ["c"]]);
    expect(middle.action.plan.steps[0]).toMatchObject({ uses: [], needs: [] });
  });

  test("a step wins over a key of with, unless it is the step itself", () => {
    const { b } = stepsOf({
      steps: { a: { value: 1 }, b: { ask: "{{ a }} {{ b }} {{ c }}", with: { a: 1, b: 2, c: 3 } } },
    });
    expect([b.uses, b.holes.names]).toEqual([["a"], ["a", "b", "c"]]);
  });
});

describe("faults", () => {
  test.each([
    ["{ ask: Hi, atempts: 2 }", 'steps.a.atempts: Unknown key "atempts". Did you mean "attempts"?'],
    ["{ ask: Hi, depends_on: z }", 'Did you mean "needs"?'],
    ["{ module: audt }", 'Did you mean "audit"?'],
    ["{ ask: Hi, then: { to: stop, mind: x } }", "can have no mind"],
    ["{ when: true }", "It has no verb"],
    ["hello", "Expected a map, but found text"],
    ["{ ask: Hi, run: ls }", "more than one verb"],
    ["{ run: true }", 'Put it in quotes: "true"'],
    ["{ ask: Hi, attempts: 0 }", "Use at least 1"],
    ["{ read: x, as: cvs }", 'Did you mean "csv"?'],
    ["{ run: ls, examples: [] }", "means nothing beside run"],
    ["{ value: 1, timeout: 1s }", "means nothing beside value"],
    ["{ value: 1, until: true }", "means nothing without repeat"],
    ["{ value: 1, each: [1], carry: 0, concurrency: 2 }", "both carry and concurrency"],
    ["{ value: 1, tolerate: 2 }", "without each"],
    ["{ ask: Hi, timeout: soon }", "cannot be a timeout"],
    ["{ wait: soon }", "not a duration or a time"],
    ["{ ask: Hi, with: { tone: friendly } }", `"'friendly'"`],
    ["{ ask: Hi, with: { tone: very friendly } }", `"'very friendly'"`],
    ["{ ask: Hi, with: { day: 2030-11-12 } }", "is a subtraction"],
    ["{ ask: 'Hi {{ z' }", "never closed"],
    ["{ value: a }", "depends on itself"],
    ["{ steps: { b: { value: a } } }", "depends on itself"],
    ["{ value: inputs.cuont }", 'Did you mean "count"?'],
    ["{ value: count }", "Write inputs.count"],
    ["{ value: x, with: { x: 1 } }", "only in {{ }} holes"],
    ["{ value: 1, each: item }", "item exists in a step with each"],
    ["{ value: feedback }", "backward route"],
    ["{ value: index / 2, repeat: 2 }", "drops the fraction"],
    ["{ value: 1, each: inputs.count }", "must be a list"],
    ["{ value: 1, needs: zz }", 'There is no step "zz". Did you mean "z"?'],
    ["{ value: item.txt, each: z }", 'Did you mean "text"?'],
    ["{ ask: Hi, output: { sum: number }, gates: [{ assert: output.summ > 0 }] }", 'Did you mean "sum"?'],
    ["{ ask: Hi, gates: [{ quote: { text: output } }] }", '"in" is missing'],
    ["{ ask: Hi, gates: [{ cite: z, message: m }] }", "only with assert"],
    ["{ ask: Hi, output: { n: int } }", 'Did you mean "integer"?'],
    ["{ ask: Hi, output: [strng] }", 'Did you mean "string"?'],
    ["{ ask: Hi, output: { type: object, properties: {} } }", "under schema"],
    ["{ ask: Hi, output: { n: number }, examples: [{ output: { n: one } }] }", "Expected a number"],
    ["{ value: 1, then: z }", "unbounded cycle. Give it a limit: { to: z, limit: 3 }"],
    ["{ value: 1, then: { to: z, limit: 1, else: a } }", "steps.a.then.else: The route back"],
    ["{ value: 1, then: { to: z, limit: 1.5 } }", "steps.a.then.limit: Expected a whole number"],
    ["{ value: 1, then: stpo }", 'Did you mean "stop"?'],
    ["{ ask: Hi, routes: { ok: stop } }", "has no verdict"],
    ["{ ask: Hi, output: { verdict: [pass, redo] }, routes: { pas: stop, failed: stop } }", 'Did you mean "pass"?'],
    ["{ ask: Hi, route_on: output == 'x', routes: { yes: stop, false: stop } }", 'never "yes"'],
    ["{ use: { plan: z }, budget: { usd: 1 } }", "takes no budget"],
  ])("%s", (step, words) => {
    expect(told(`inputs: { count: number }\nsteps:\n  z: { read: x }\n  a: ${step}`)).toEqual([
      expect.stringContaining(words),
    ]);
  });

  test.each([
    ["steps: { my-step: { value: 1 } }", '"my_step"'],
    ["steps: { item: { value: 1 } }", "reserved"],
    ["steps: { constructor: { value: 1 } }", "reserved"],
    ["steps: { __proto__: { value: 1 } }", "reserved"],
    ["steps: [{ ask: Hi }]\nresult: a", "must be a map"],
    ["name: x", "no steps"],
    ["[1]", "not a plan"],
    ["open: true\ninputs: { n: { type: number, default: many } }", "Expected a number"],
    ["open: true\ninputs: { n: { type: strng } }", 'Did you mean "string"?'],
    ["open: true\ninputs: { n: { defualt: 1 } }", 'Did you mean "default"?'],
    ["open: true\ninputs: { n: 3 }", "{ type: number, default: 3 }"],
    ["steps: { a: { value: c }, b: { needs: a, value: 1 }, c: { value: outcome(b) } }", "a -> c -> b -> a"],
    ["steps: { a: { value: b, then: b }, b: { value: 1 } }", "a -> b -> a"],
  ])("%s", (text, words) => {
    expect(told(text)).toEqual([expect.stringContaining(words)]);
  });

  test("come all at once, in order, each with its file, line and column", () => {
    const text =
      "steps:\n  a:\n    ask: '{{ nope }}'\n    colour: red\n    gates:\n      - asert: x\n      - assert: 1 +\nbudget: { usd: lots }";
    expect(faultsOf(text, { file: "p.yaml" }).map((f) => `${f.file}:${f.line}:${f.column} ${f.at}`)).toEqual([
      "p.yaml:3:5 steps.a.ask",
      "p.yaml:4:5 steps.a.colour",
      "p.yaml:6:9 steps.a.gates[0].asert",
      "p.yaml:6:9 steps.a.gates[0]",
      "p.yaml:7:9 steps.a.gates[1].assert",
      "p.yaml:8:11 budget.usd",
    ]);
  });

  test("include what the engine says of workers, functions and schemas", () => {
    const steps = { a: { ask: "?", worker: "ok", escalate: ["ok", "bad"], schema: {} }, b: { call: "ad" } };
    const checkWorker = (name) => (name === "ok" ? undefined : { message: "No.", fix: "Add it." });
    expect(
      faultsOf({ steps }, { checkWorker, functions: ["add"], checkSchema: () => "no" }).map(({ at }) => at),
    ).toEqual(["steps.a.schema", "steps.a.escalate[1]", "steps.b.call"]);
  });

  test("an object must be JSON", () => {
    const loop = {};
    Object.assign(loop, { a: loop, b: loop });
    expect(told({ steps: { a: { value: [() => 1, Number.NaN, new Date()] } } })).toHaveLength(3);
    expect(told({ steps: { a: { value: loop } } })).toEqual([expect.stringContaining("hold themselves")]);
  });

  test("a plan that a model wrote starts no command and uses no file, at any depth", () => {
    const inner = { a: { run: "ls" }, b: { ask: "?", gates: [{ command: "ls" }] }, c: { use: "x.yaml" } };
    expect(told({ steps: { s: { steps: inner } } }, { untrusted: { tools: [] } })).toEqual(
      Array(3).fill(expect.stringContaining("a model wrote")),
    );
    const { s } = stepsOf({ steps: { s: { steps: { r: { read: "*" } } } } }, { untrusted: { tools: [] } });
    expect(s.action.plan.steps[0].action.confined).toBe(true);
  });

  test("any step at all gives a plan that is JSON, or faults with fixes", () => {
    const key = fc.constantFrom(
      ..."ask run read value steps use wait approve with each repeat output schema gates routes then when env examples result assert to __proto__ constructor".split(
        " ",
      ),
    );
    const { value } = fc.letrec((tie) => ({
      value: fc.oneof(
        { maxDepth: 3 },
        fc.constantFrom("a", "b", "string", "{{ b }}", "", 1, true, null),
        fc.array(tie("value"), { maxLength: 2 }),
        fc.dictionary(key, tie("value"), { maxKeys: 3 }),
      ),
    }));
    fc.assert(
      fc.property(fc.dictionary(key, value, { maxKeys: 3 }), (a) => {
        const source = { steps: { b: { value: 1 }, a } };
        const faults = faultsOf(source);
        if (faults.length === 0) expect(JSON.parse(JSON.stringify(planOf(source)))).toStrictEqual(planOf(source));
        for (const { message, fix } of faults)
          expect(`${message}\n${fix}`).toMatch(/^(?!.*undefined).+\n(?!.*undefined).+/);
      }),
      { ...SEED, numRuns: 2_000 },
    );
  });
});

describe("use", () => {
  const part =
    "inputs: { n: number, k: { default: 1 } }\nbudget: { usd: 1, calls: 2 }\nsteps: { a: { value: inputs.n } }";

  test("inlines a file found from the file that names it, under the step's budget", () => {
    const options = files({
      "plans/lib/mid.yaml": "steps: { m: { use: ../part.yaml, with: { n: 1 }, budget: { usd: 0.5 } } }",
      "plans/part.yaml": part,
    });
    const { u } = stepsOf("steps: { u: { use: lib/mid.yaml } }", options);
    expect(u.action.plan.steps[0].action.plan).toMatchObject({ name: "part", budget: { usd: 0.5, calls: 2 } });
  });

  test.each([
    ["{ use: part.yaml }", 'needs the input "n"'],
    ["{ use: part.yaml, with: { n: 1, kk: 2 } }", 'has no input "kk"'],
    [`{ use: part.yaml, with: { n: "'1'" } }`, "takes a number here, not text"],
    ["{ use: gone.yaml }", "Cannot read plans/gone.yaml"],
    ["{ use: back.yaml }", "plans/main.yaml -> plans/back.yaml -> plans/main.yaml"],
  ])("%s", (step, words) => {
    const options = files({ "plans/part.yaml": part, "plans/back.yaml": "steps: { b: { use: ./main.yaml } }" });
    expect(told(`steps: { u: ${step} }`, options)).toEqual([expect.stringContaining(words)]);
  });

  test("a used file sees no outer name, and its faults are told once, in its own lines", () => {
    const options = files({ "plans/p.yaml": "steps:\n  a: { value: u }" });
    expect(faultsOf("steps: { u: { use: p.yaml }, v: { use: p.yaml } }", options)).toMatchObject([
      { file: "plans/p.yaml", line: 2 },
    ]);
  });
});

describe("size", () => {
  const chain = (length, name = "s") => ({
    steps: Object.fromEntries(
      Array.from({ length }, (_, i) => [`s${i}`, { value: i + 1 < length ? `${name}${i + 1}` : 0 }]),
    ),
  });

  test("the longest chain compiles, and one step more is refused", () => {
    expect(planOf(chain(100_000)).steps).toHaveLength(100_000);
    expect(told(chain(100_001))).toEqual([expect.stringContaining("more than 100,000 steps")]);
  });

  test("nesting is bounded", () => {
    const nest = (depth) => (depth === 0 ? { value: 1 } : { steps: { a: nest(depth - 1) } });
    expect(told(nest(17))).toEqual([]);
    expect(told(nest(18))).toEqual([expect.stringContaining("more than 16 deep")]);
  });

  test("suggestions stop in a plan with very many faults, and every fault is still told", () => {
    const faults = faultsOf(chain(2_000, "misspelt"));
    expect(faults).toHaveLength(1_999);
    expect(faults[0].fix).not.toContain("Check its spelling.");
    expect(faults.at(-1).fix).toContain("Check its spelling.");
  });
});
