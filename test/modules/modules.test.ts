import { readdirSync, rmSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { libraryPath } from "../../src/base/library.js";
import { yaml } from "../engine/rig.js";
import { told as faultsTold, stepsOf } from "../plan/support.js";
import { scriptedRig } from "./support.js";

const namesOn = (shelf: string) => readdirSync(libraryPath(shelf)).map((file) => file.replace(".yaml", ""));

describe("the library", () => {
  test("has the ten modules, under names with or without a prefix", () => {
    const names = "audit classify extract fill generate mind-decider query reason transform verify".split(" ");
    expect(namesOn("modules")).toEqual(names);
    for (const name of names) {
      const routes = name === "mind-decider" ? { crusher: { to: "a", limit: 1 } } : undefined;
      const plan = (module: string) => ({ steps: { a: { ask: "Hi" }, b: { module, with: { a: "a" }, routes } } });
      const { b } = stepsOf(plan(name));
      expect(b.schema.additionalProperties).toBe(false);
      expect(stepsOf(plan(`mod-${name}`)).b).toEqual(b);
    }
  });

  test("has nineteen minds, each of which changes a brief", () => {
    const briefWith = (mind?: string) =>
      stepsOf({ steps: { a: { module: "generate", mind, with: { x: 1 } } } }).a.briefHash;
    const minds = namesOn("minds");
    expect(minds).toHaveLength(19);
    expect(new Set(minds.map(briefWith)).size).toBe(19);
    expect(briefWith("mind-write")).toBe(briefWith());
  });
});

const TRIAGE = `
name: triage
inputs:
  folder: { type: string, default: tickets }
budget: { usd: 2, hours: 1 }
steps:
  tickets:
    read: "{{ inputs.folder }}/*.txt"
  facts:
    each: tickets
    key: item.path
    ask: Which order is this ticket about, and what went wrong?
    with: { ticket: item.text }
    output: { order: string, problem: [late, damaged, billing, other], quote: string, refund: "number?" }
    gates:
      - quote: { text: output.quote, in: item.text }
      - assert: item.text.contains(output.order)
    vote: { lead: 2, on: output.problem }
    escalate: [strong]
  late:
    value: facts.filter(f, f.problem == "late")
  letter:
    ask: Write to the carrier about these late orders.
    with: { orders: late }
  review:
    module: audit
    with: { letter: letter, orders: late }
    routes:
      pass: stop
      revise: { to: letter, limit: 2 }
      reject: fail
result: letter`;

test("an audit sends a letter back, but only with evidence that is in the letter", async () => {
  const revise = (evidence: string) => ({ issues: [{ evidence, problem: "No order is named." }], verdict: "revise" });
  const { run, engine, told } = await scriptedRig(
    {
      facts: [{ order: "A-17", problem: "late", quote: "a week late" }],
      letter: ["Some orders were late.", "Order A-17 was late."],
      review: [
        revise("You are thieves"),
        { issues: [], verdict: "revise" },
        revise("Some orders"),
        { issues: [], verdict: "pass" },
      ],
    },
    { "tickets/a.txt": "A-17 came a week late." },
  );
  expect(await run(TRIAGE)).toMatchObject({ status: "done", result: "Order A-17 was late." });
  expect((await engine.show("r", "review#1")).history.map(({ reason }) => reason)).toEqual([
    expect.stringContaining("not in the source"),
    "Give an issue for any verdict but pass.",
    undefined,
  ]);
  expect(told("letter#2")[0]).toContain("No order is named.");
});

test("a verdict against the work that has no route fails the plan", async () => {
  const { run } = await scriptedRig({ check: [{ verdict: "fail" }] });
  const ended = await run(`steps: { check: { module: verify, routes: { pass: ship } }, ship: { value: 1 } }`);
  expect(ended).toMatchObject({ status: "failed", reason: expect.stringContaining('"fail"') });
});

test("a classifier's routes are its categories", async () => {
  const { run, requests } = await scriptedRig({ sort: [{ category: "odd" }, { category: "bug" }] });
  const { result } = await run(`
steps:
  sort: { module: classify, ask: Sort this mail., routes: { bug: fix, praise: stop } }
  fix: { value: sort.category }
result: fix`);
  expect(result).toBe("bug");
  expect(requests.map(({ schema }) => schema.properties.category.enum)).toEqual(Array(2).fill(["bug", "praise"]));
});

test("a step's output is laid over its module's, and expressions are checked against both", () => {
  const plan = (result: string) =>
    `{ steps: { a: { module: generate, output: { title: string } } }, result: ${result} }`;
  expect(stepsOf(plan("a.title + a.content")).a.schema.required).toEqual(["content", "title"]);
  expect(faultsTold(plan("a.contnet"))[0]).toContain('Did you mean "content"?');
});

describe("a project's own", () => {
  const files = {
    "belay/modules/haiku.yaml":
      "\uFEFFask: Write a haiku.\r\noutput: { lines: [string] }\r\nmind: mind-calm\r\nforbidden: Rhyme\r\n",
    "belay/minds/mind-calm.yml": "instruction: Breathe first.",
    "belay/minds/write.yaml": "forbidden: Adverbs",
  };
  const answers = { poem: [{ lines: ["a"] }], prose: [{ content: "b" }] };

  test("modules and minds are found in belay/, and win over the library's", async () => {
    const { run, told } = await scriptedRig(answers, files);
    await run("steps: { poem: { module: haiku }, prose: { module: generate } }");
    expect(told("poem")[0]).toMatch(/Breathe first.*Rhyme.*Write a haiku/s);
    expect(told("prose")[0]).toContain("Adverbs");
  });

  test("work in a computed plan", async () => {
    const { run } = await scriptedRig(answers, files);
    const inner = JSON.stringify(JSON.stringify({ steps: { poem: { module: "haiku" } }, result: "poem" }));
    expect((await run(JSON.stringify({ steps: { a: { use: { plan: inner } } }, result: "a" }))).result).toEqual({
      lines: ["a"],
    });
  });

  test("stay with a run when their files go, so that an amendment redoes nothing", async () => {
    const { run, engine, dir, requests } = await scriptedRig(answers, files);
    await run("{ open: true, steps: { poem: { module: haiku } } }");
    rmSync(join(dir, "belay"), { recursive: true });
    await engine.amend("r", { base: 1, add: { prose: { module: "generate" } } });
    await engine.resume("r");
    expect(requests.map(({ step }) => step)).toEqual(["poem", "prose"]);
  });

  test("have their faults told at their own lines", async () => {
    const { engine } = await scriptedRig({}, { "belay/minds/odd.yaml": "role: audit\nforbiden: x" });
    await expect(engine.check(yaml("steps: { a: { ask: Hi, mind: odd } }"))).rejects.toThrow(
      /belay\/minds\/odd.yaml:2:1.*\n.*"forbidden"/,
    );
  });
});

test.each([
  ["{ module: audit }", "has no data"],
  ["{ module: audit, run: ls }", '"module" means nothing beside run'],
  ["{ module: generate, output: string }", "Write it as a map"],
  ["{ module: mind-decider, with: { x: 1 } }", "chooses among its routes"],
  ["{ module: mind-decider, with: { x: 1 }, routes: { crushr: { to: a, limit: 1 } } }", 'Did you mean "crusher"?'],
  [
    "{ module: mind-decider, with: { x: 1 }, routes: { crusher: { to: a, limit: 1, mind: reason } } }",
    "must bring that mind",
  ],
  ["{ ask: Hi, with: { x: 1 }, mind: audit }", "which is not a map"],
  ["{ value: 1, mind: focus }", '"mind" means nothing beside value'],
  ["{ value: 1, then: { to: a, limit: 1, mind: focus } }", "can have no mind"],
  ["{ ask: Hi, then: { to: stop, jump: true } }", "Only a backward route"],
  ["{ use: 'belay:../../secret' }", "does not name a built-in plan"],
])("%s is refused", (step, words) => {
  expect(faultsTold(`steps: { a: ${step} }`).join("\n")).toContain(words);
});

test("a built-in plan is used by its name, also by a plan that a model wrote", () => {
  const options = {
    file: "plans/a.yaml",
    untrusted: { tools: [] },
    readFile: (path) => `{ steps: {}, result: "'${path}'" }`,
  };
  expect(stepsOf("steps: { a: { use: 'belay:team/review' } }", options).a.action.plan).toMatchObject({
    name: "review",
    result: { source: "'belay:team/review'" },
  });
});

test("a step's own keys are written after its module's reasoning, and before its verdict", () => {
  const keysWith = (module: string) =>
    Object.keys(stepsOf({ steps: { a: { module, output: { own: "string" } } } }).a.schema.properties);
  expect(keysWith("reason")).toEqual(["steps", "conclusion", "own"]);
  expect(keysWith("verify").at(-1)).toBe("verdict");
});
