import { rmSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { rig, yaml } from "./rig.js";

test("nested steps see the names around them, and `with` is laid over the inputs", async () => {
  const { run, called } = await rig();
  const done = await run(`
    inputs: { a: { default: 1 }, b: { default: 2 } }
    steps:
      outer:
        each: "[10, 20]"
        with: { b: item }
        steps:
          inner: { call: echo, with: { v: "[inputs.a, inputs.b, index, late]" } }
        result: inner
      late: { value: "'seen'" }
    result: outer`);
  expect(done.result).toEqual([
    [1, 10, 0, "seen"],
    [1, 20, 1, "seen"],
  ]);
  expect(called).toEqual(["outer[0].inner", "outer[1].inner"]);
});

test("a used file gets `with` as its inputs, finds others beside itself, and is frozen with the run", async () => {
  const { run, engine, dir } = await rig({
    files: {
      "lib/twice.yaml": "{ inputs: { n: integer }, steps: { s: { use: add.yaml, with: { a: inputs.n } } }, result: s }",
      "lib/add.yaml": "{ inputs: { a: integer }, steps: { s: { value: inputs.a + inputs.a } }, result: s }",
    },
  });
  await run(
    `{ steps: { ok: { approve: Go? }, s: { use: lib/twice.yaml, with: { n: "4" }, needs: [ok] } }, result: s }`,
  );
  rmSync(join(dir, "lib"), { recursive: true });
  await engine.amend("r", { base: 1, add: { more: { value: "s" } } });
  expect(await engine.approve("r", "ok")).toMatchObject({ status: "done", result: 8 });
});

test("`fail` fails only the enclosing plan, which its parent may tolerate", async () => {
  const { run, called } = await rig();
  const done = await run(`
    steps:
      part:
        tolerate: true
        steps:
          a: { value: "1", then: fail }
          b: { call: echo, needs: [a] }
      after: { value: outcome(part) }
    result: after`);
  expect(done).toMatchObject({ status: "done", result: { status: "failed", root: "part.a" } });
  expect(called).toEqual([]);
});

test("retry inside nested plans keeps every step that had been accepted", async () => {
  let mended = false;
  const flaky = ({ n }: { n: number }) => (mended || n !== 2 ? n : Promise.reject(new Error("down")));
  const { run, engine, called } = await rig({ functions: { flaky } });
  const failed = await run(`
    steps:
      outer:
        each: "[1, 2, 3]"
        steps:
          first: { call: echo, with: { v: item } }
          second: { call: flaky, with: { n: first } }
        result: second
    result: outer`);
  expect(failed.reason).toContain("outer[1].second: down");
  mended = true;
  expect((await engine.retry("r")).result).toEqual([1, 2, 3]);
  expect(called).toHaveLength(3);
});

test("each item has its own rounds", async () => {
  const { run } = await rig();
  const done = await run(`
    steps:
      outer:
        each: "[1, 3]"
        steps:
          n:
            value: "latest(n) == null ? 1 : latest(n) + 1"
            route_on: output < item
            routes: { "true": { to: n, limit: 2 } }
        result: n
    result: outer`);
  expect(done.result).toEqual([1, 3]);
});

const COMPUTED = `
  inputs: { plan: any }
  steps:
    sub: { use: { plan: inputs.plan } }
  result: sub`;

test("a plan that a model wrote runs, with the step's `with` as its inputs", async () => {
  const written = "inputs: { n: integer }\nsteps:\n  a: { value: inputs.n + 1 }\nresult: a";
  const { run } = await rig({ model: () => written });
  const done = await run(`
    steps:
      planner: { ask: Write a plan. }
      sub: { use: { plan: planner }, with: { n: "1" } }
    result: sub`);
  expect(done).toMatchObject({ status: "done", result: 2 });
});

test.each([
  ["a command", "a: { run: touch made }", /run/],
  ["a command in a nested plan", "a: { steps: { b: { run: touch made } } }", /run/],
  ["a command gate", "a: { value: '1', gates: [command: touch made] }", /command/],
  ["another file", "a: { use: other.yaml }", /use/],
  ["a worker that its parent has not", "a: { ask: Hi, worker: openai/gpt-4o }", /may not use the worker/],
  ["an escalation that its parent has not", "a: { ask: Hi, escalate: [openai/gpt-4o] }", /may not use the worker/],
  ["a hidden file", "a: { read: .env }", /hidden/],
  ["a file outside the folder", "a: { read: ../nothing.txt }", /outside/],
  ["a function of the program", "a: { call: echo }", /call|function/],
  ["an unknown step", "a: { value: nowhere }", /nowhere/],
])("a computed plan may not hold %s", async (_, step, reason) => {
  const { run, calls, called } = await rig({ files: { ".env": "A=1", "other.yaml": "steps: { a: { value: '1' } }" } });
  const done = await run(COMPUTED, { inputs: { plan: yaml(`steps: { ${step} }`) } });
  expect(done).toMatchObject({ status: "failed", reason: expect.stringMatching(reason) });
  expect([...calls, ...called]).toEqual([]);
});

test("a computed plan cannot give itself more budget than the run has", async () => {
  const { run } = await rig();
  const plan = yaml("{ budget: { calls: 100 }, steps: { a: { repeat: 10, ask: Hi } } }");
  const paused = await run(COMPUTED, { inputs: { plan }, budget: { calls: 3 } });
  expect(paused).toMatchObject({ status: "paused", usage: { calls: 3 } });
});

test("a computed plan that keeps using itself is stopped by the limit on depth", async () => {
  const { run } = await rig();
  const plan = yaml(`
    inputs: { plan: any }
    steps:
      sub: { use: { plan: inputs.plan }, with: { plan: inputs.plan } }`);
  const stop = AbortSignal.timeout(5000);
  const done = await run(JSON.stringify(plan), { inputs: { plan }, signal: stop });
  expect(done).toMatchObject({ status: "failed", reason: expect.stringMatching(/deep|computed/) });
});

test("a failure tolerated inside a nested plan is still reported at the top", async () => {
  const { run } = await rig();
  const done = await run(`steps: { outer: { each: "[1]", steps: { inner: { call: boom, tolerate: true } } } }`);
  expect(done).toMatchObject({ status: "done", steps: [{ reason: expect.stringContaining("outer[0].inner") }] });
});
