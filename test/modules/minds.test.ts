import { describe, expect, test } from "vitest";
import { stepOf } from "../../src/core/scopes.js";
import { fromSnapshot, toSnapshot } from "../../src/core/snapshot.js";
import { closeSite, openSite } from "../../src/engine/site.js";
import { openRun } from "../../src/engine/store/run.js";
import { checkEvidence } from "../../src/gates/evidence.js";
import { statuses } from "../engine/rig.js";
import { scriptedRig } from "./support.js";

const INVERT = "Invert it";

describe("ban density", () => {
  const files = { "belay/modules/note.yaml": "{ ask: Note it., forbidden: Jargon }" };
  test.each([
    ["{ role: diagnose, forbidden: Haste }", ["Haste", "Slang"], ["Jargon", "Presume"]],
    ["{ role: write, forbidden: Haste }", ["Haste", "Jargon", "Slang"], ["Presume"]],
    ["{ role: review }", ["Presume", "Jargon"], []],
    ["{ role: review, density: precise }", ["Jargon"], ["Presume"]],
  ])("of %s", async (mind, present, absent) => {
    const { run, told } = await scriptedRig({ a: ["x"] }, files);
    await run(`{ minds: { own: ${mind} }, steps: { a: { module: note, mind: own, forbidden: Slang } } }`);
    for (const word of present) expect(told("a")[0]).toContain(word);
    for (const word of absent) expect(told("a")[0]).not.toContain(word);
  });
});

test("a mind's shape and check are gates", async () => {
  const { run, engine } = await scriptedRig({
    a: [
      { text: "x", quotes: ["the sky is blue"] },
      { text: "x", sure: true, quotes: ["grass is red"] },
      { text: "x", sure: true, quotes: ["sky is blue"] },
    ],
  });
  const { result } = await run(`
inputs: { book: { type: string, default: the sky is blue } }
minds: { strict: { enforce: { output: { sure: boolean }, check: { field: quotes, source: inputs.book } } } }
steps: { a: { ask: Say., with: { rumour: "'grass is red'" }, output: { text: string }, mind: strict } }
result: a.quotes`);
  expect(result).toEqual(["sky is blue"]);
  expect((await engine.show("r", "a")).history.map(({ verdicts }) => verdicts.at(-1))).toMatchObject([
    { gate: "shape", result: "fail" },
    { gate: "evidence", result: "fail" },
    { gate: "evidence", result: "pass" },
  ]);
});

test("evidence is found at any depth, and may quote the JSON that the worker saw", () => {
  const output = { a: [{ evidence: ["sky is", { text: '"n":1234' }] }], evidence: "天空" };
  expect(checkEvidence(output, "evidence", { text: "the sky  is 天空", n: 1234 }).result).toBe("pass");
  expect(checkEvidence(output, "evidence", { text: "the sky is 天空" }).result).toBe("fail");
});

describe("a route's mind", () => {
  const loop = (target: string, mind: string) => `
steps:
  draft: ${target}
  judge:
    ask: Judge.
    with: { draft: draft }
    output: { verdict: [pass, rethink, polish] }
    routes: { rethink: { to: draft, limit: 1, mind: ${mind} }, polish: { to: draft, limit: 1 } }`;
  const judge = ["rethink", "polish", "pass"].map((verdict) => ({ verdict }));

  test("replaces the step's own for that round, and no longer", async () => {
    const { run, told, engine } = await scriptedRig({ draft: ["a", "b", "c"], judge });
    await run(loop("{ ask: Write., mind: focus }", "mind-crusher"));
    const rounds = ["draft", "draft#2", "draft#3"].map((step) => told(step)[0]);
    expect(rounds.map((text) => [text.includes(INVERT), text.includes("outside this task")])).toEqual([
      [false, true],
      [true, false],
      [false, true],
    ]);
    expect((await engine.show("r", "draft#2")).prompt).toContain(INVERT);
  });

  test("brings its enforcement, and leaves the step's own in force", async () => {
    const good = { text: "x", basis: "plain facts" };
    const { run, engine } = await scriptedRig({
      draft: [good, good, { ...good, basis: "made up", evidence: ["facts"] }, { ...good, evidence: ["facts"] }, good],
      judge,
    });
    const target = `{ ask: Write., with: { facts: "'plain facts'" }, output: { text: string, basis: string }, mind: decider }`;
    expect((await run(loop(target, "audit"))).status).toBe("done");
    expect((await engine.show("r", "draft#2")).history.map(({ status }) => status)).toEqual([
      "rejected",
      "rejected",
      "accepted",
    ]);
  });

  test("reaches each ask of nested steps", async () => {
    const { run, told } = await scriptedRig({ one: ["a", "b", "c"], judge });
    await run(loop("{ steps: { one: { ask: Write. } }, result: one }", "crusher"));
    expect(["draft.one", "draft#2.one", "draft#3.one"].map((step) => told(step)[0].includes(INVERT))).toEqual([
      false,
      true,
      false,
    ]);
  });

  test("goes forward too, and survives a snapshot", async () => {
    const { run, dir, take } = await scriptedRig({});
    await run("steps: { a: { value: 1, then: { to: b, mind: crusher } }, b: { ask: Write., worker: host } }");
    const site = openSite({ dir });
    const { root } = fromSnapshot(toSnapshot((await openRun(site, "r")).state));
    await closeSite(site);
    expect(root.slots.get("b").node.step).toBe(stepOf(root, "b"));
    expect(stepOf(root, "b").action.rules[0]).toContain(INVERT);
    expect((await take()).prompt).toContain(INVERT);
  });
});

test("a jump goes back into a branch that was not taken, and leaves the one that was", async () => {
  const { run } = await scriptedRig({ judge: [{ verdict: "other" }, { verdict: "pass" }] });
  const ended = await run(`
steps:
  pick: { value: { verdict: "'b'" }, routes: { a: a, b: b } }
  a: { value: { verdict: "'judge'" }, routes: { b: b, judge: judge } }
  b: { value: 2, then: judge }
  judge: { ask: Judge., output: { verdict: [pass, other] }, routes: { other: { to: a, limit: 1, jump: true } } }`);
  expect(statuses(ended)).toEqual({ pick: "accepted", a: "accepted", b: "skipped", judge: "accepted" });
});

test("an amendment can bring one of the plan's minds to a step that it does not touch", async () => {
  const { run, engine, told } = await scriptedRig({
    draft: ["a", "b"],
    judge: [{ verdict: "again" }, { verdict: "pass" }],
  });
  await run("{ open: true, minds: { calm: { instruction: Breathe. } }, steps: { draft: { ask: Write. } } }");
  const routes = { again: { to: "draft", limit: 1, mind: "calm" } };
  const judge = { ask: "Judge.", with: { draft: "draft" }, output: { verdict: ["pass", "again"] }, routes };
  await engine.amend("r", { base: 1, add: { judge } });
  await engine.resume("r");
  expect([told("draft"), told("draft#2")]).toEqual([
    [expect.not.stringContaining("Breathe.")],
    [expect.stringContaining("Breathe.")],
  ]);
});
