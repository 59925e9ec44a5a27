import { expect, test } from "vitest";
import { write } from "../support/cli.js";
import { rig, yaml } from "./rig.js";

const model = ({ number }: { number: number }) => ({ json: { n: number } });
const ask = (rest = "") => `{ steps: { a: { ask: Go., output: { n: integer }${rest} } }, result: a.n }`;

test.each([
  ["nothing", "", 1],
  ["the description", ", description: New.", 1],
  ["the attempts", ", attempts: 9", 1],
  ["a gate that the answer passes", ", gates: [assert: output.n > 0]", 1],
  ["a gate that the answer fails", ", gates: [assert: output.n > 1]", 2],
  ["a command gate that the answer fails", ", gates: [command: 'test {{ output.n }} = 2']", 2],
  ["the data", ", with: { x: '1' }", 2],
  ["what is forbidden", ", forbidden: [Guessing]", 2],
  ["the worker", ", worker: openai/gpt-4o", 2],
])("after a change to %s, reuse keeps the answer only if it still stands", async (_, change, result) => {
  const { run } = await rig({ model });
  await run(ask());
  expect(await run(ask(change), { id: "s", reuse: "r" })).toMatchObject({ result, usage: { calls: result - 1 } });
});

test("kept answers can be kept again, and say where they came from", async () => {
  const { run, engine, calls } = await rig({ model });
  await run(ask());
  await run(ask(), { id: "s", reuse: "r" });
  expect(await run(ask(), { id: "t", reuse: "s" })).toMatchObject({ result: 1, tally: { kept: 1 } });
  expect((await engine.show("t", "a")).history).toMatchObject([{ keptFrom: "s" }]);
  expect(calls).toHaveLength(1);
});

test("a scripted answer is never passed off as a model's", async () => {
  const { run } = await rig({ model });
  await run(ask(), { worker: "mock" });
  expect(await run(ask(), { id: "s", reuse: "r" })).toMatchObject({ scripted: false, usage: { calls: 1 } });
  const kept = await run(ask(), { id: "t", reuse: "r", worker: "mock" });
  expect(kept).toMatchObject({ scripted: true, tally: { kept: 1 } });
});

test("a trial on a few items is not paid for twice", async () => {
  const { run, calls } = await rig({ model });
  const plan = `steps: { a: { each: "[1, 2, 3, 4]", ask: "Do {{ item }}." } }`;
  await run(plan, { limit: 2 });
  await run(plan, { id: "s", reuse: "r" });
  expect(calls).toHaveLength(4);
});

test("files are read afresh and a person is asked again", async () => {
  const { run, engine, dir } = await rig({ files: { "a.txt": "old" } });
  const plan = "{ steps: { a: { read: a.txt }, ok: { approve: Go? } }, result: 'a[0].text' }";
  await run(plan);
  await engine.approve("r", "ok");
  write(dir, { "a.txt": "new" });
  expect((await run(plan, { id: "s", reuse: "r" })).status).toBe("paused");
  expect((await engine.approve("s", "ok")).result).toBe("new");
});

test("a command is kept unless it, its data or a step that it needs has changed", async () => {
  const { run, engine } = await rig();
  const plan = (word: string) => `
    steps:
      make: { run: echo ${word} > made }
      look: { run: cat made, needs: [make] }
    result: look.stdout`;
  await run(plan("one"));
  expect((await engine.dryRun(yaml(plan("one")), { reuse: "r" })).calls).toEqual([]);
  expect((await run(plan("two"), { id: "s", reuse: "r" })).result).toBe("two\n");
});

test("the rounds of a loop are kept one for one", async () => {
  const { run, calls } = await rig({ model });
  const plan = `
    steps:
      a: { ask: Go., output: { n: integer }, route_on: output.n < 3, routes: { "true": { to: a, limit: 5 } } }
      b: { ask: Go., output: { n: integer }, needs: [a], repeat: 2 }
    result: [a, b]`;
  const first = await run(plan);
  expect((await run(plan, { id: "s", reuse: "r" })).result).toEqual(first.result);
  expect(calls).toHaveLength(5);
});

test("a dry run calls nothing, records nothing, and says what it cannot know yet", async () => {
  const { engine, calls, called } = await rig({ model });
  const preview = await engine.dryRun(
    yaml(`
    steps:
      a: { each: "[1, 2]", ask: "Do {{ item }}." }
      b: { call: echo }
      c: { ask: Sum up., with: { all: a } }
    result: c`),
  );
  expect(preview.calls.map(({ step }) => step).sort()).toEqual(["a[0]", "a[1]", "b"]);
  expect(preview).toMatchObject({ later: ["c"], problems: [], ceiling: { calls: 2 } });
  expect([...calls, ...called, ...(await engine.runs())]).toEqual([]);
});

test("a dry run does not say that a step will run when it waits on an answer that it does not have", async () => {
  const { engine } = await rig();
  const preview = await engine.dryRun(
    yaml(`
    steps:
      a: { ask: Go. }
      fallback: { ask: Mend., when: outcome(a).status != "accepted" }`),
  );
  expect(preview).toMatchObject({ calls: [{ step: "a" }], later: ["fallback"] });
});

test.each([
  ["nested steps", "{ steps: { compile: { call: echo, with: { v: 0, of: inputs.v } } } }"],
  ["a loop of nested steps", '{ each: "[1]", steps: { compile: { call: echo, with: { v: 0, of: inputs.v } } } }'],
  ["a chain whose last turn is the same", '{ each: "[inputs.v, 9]", carry: 0, call: echo, with: { v: 0, of: item } }'],
  ["a value after a call", "{ needs: first, value: 0 }"],
])("an effect that needs %s is kept only while they were given the same", async (_, build) => {
  const { run, called } = await rig();
  const plan = `
inputs: { v: integer }
steps:
  first: { call: echo, with: { v: 0, of: inputs.v } }
  build: ${build}
  check: { needs: build, call: echo }`;
  const checks = () => called.filter((step) => step === "check").length;
  await run(plan, { inputs: { v: 1 } });
  await run(plan, { id: "same", reuse: "r", inputs: { v: 1 } });
  expect(checks()).toBe(1);
  await run(plan, { id: "other", reuse: "r", inputs: { v: 2 } });
  expect(checks()).toBe(2);
});

test("an item that a retry kept under a new wording is not reused as an answer to that wording", async () => {
  const { run, engine } = await rig();
  const plan = (word: string, test: string) => `
steps:
  all: { each: "[1, 2]", run: "${test} {{ item }} && echo ${word}" }
result: all.map(a, a.stdout.trim())`;
  await run(plan("old", "test 1 ="));
  const edited = plan("new", "test");
  expect((await engine.retry("r", { plan: yaml(edited) })).result).toEqual(["old", "new"]);
  expect((await run(edited, { id: "fresh", reuse: "r" })).result).toEqual(["new", "new"]);
});
