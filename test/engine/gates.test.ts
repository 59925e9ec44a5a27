import { chmodSync, existsSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { write } from "../support/cli.js";
import { rig } from "./rig.js";

test("an output is accepted only once every gate passes on it, and each refusal names its gate", async () => {
  const replies = [
    { total: "many" },
    { total: 13, quote: "It costs 13" },
    { total: 13, quote: "It costs" },
    { total: 3, quote: "It costs" },
    { total: 12, quote: "It costs" },
  ];
  const { run, engine, calls } = await rig({ model: ({ number }) => ({ json: replies[number - 1] }) });
  const done = await run(`
    steps:
      a:
        ask: What does it cost?
        with: { text: "'It  costs 12 for 3.'" }
        output: { total: number, quote: string }
        attempts: 5
        gates:
          - quote: { text: output.quote, in: text }
          - cite: text
          - { assert: output.total > 5, message: That is the quantity. }
    result: a.total`);
  expect(done).toMatchObject({ result: 12, tally: { refusals: { shape: 1, quote: 1, cite: 1, assert: 1 } } });
  expect(calls[4]?.prompt).toContain("That is the quantity.");
  const { history, evidence, output } = await engine.show("r", "a");
  expect(history.map((attempt) => attempt.output)).toEqual([...replies.slice(0, 4), undefined]);
  expect(output).toEqual(replies[4]);
  expect(JSON.stringify(evidence)).toContain("12 for 3");
});

test("a gate that cannot be computed is not a pass", async () => {
  const { run } = await rig();
  const done = await run("steps: { a: { call: echo, with: { v: {} }, gates: [assert: output.missing > 1] } }");
  expect(done).toMatchObject({ status: "failed", reason: expect.stringContaining("could not check") });
});

test("a command gate runs last, reads the output on stdin, and tells the next attempt what it said", async () => {
  const { run, dir, calls } = await rig({ model: ({ number }) => ({ json: { n: number } }) });
  const done = await run(`
    steps:
      a:
        ask: Pick.
        output: { n: integer }
        gates:
          - command: "cat >> seen; test {{ output.n }} = 3 || { echo too-$((1+1))-small; exit 1; }"
          - assert: output.n > 1
    result: a.n`);
  expect(done.result).toBe(3);
  expect(readFileSync(join(dir, "seen"), "utf8").match(/\d/g)).toEqual(["2", "3"]);
  expect(calls[2]?.prompt).toContain("too-2-small");
});

test("a command gate that cannot start pauses the run, and the paid answer waits for it", async () => {
  const { run, engine, dir, calls } = await rig({ model: () => "answer" });
  const paused = await run("{ steps: { a: { ask: Go., gates: [command: ./check] } }, result: a }");
  expect(paused).toMatchObject({ status: "paused", waiting: [{ cause: "gate", next: "belay resume r" }] });
  write(dir, { check: "#!/bin/sh\n" });
  chmodSync(join(dir, "check"), 0o755);
  expect(await engine.resume("r")).toMatchObject({ status: "done", result: "answer" });
  expect(calls).toHaveLength(1);
});

test("a function that outlasts its timeout fails, whatever it then returns", async () => {
  const { run } = await rig({
    functions: {
      late: (_, { signal }) => new Promise((resolve) => signal.addEventListener("abort", () => resolve(1))),
    },
  });
  const done = await run("steps: { a: { call: late, timeout: 50ms } }");
  expect(done).toMatchObject({ status: "failed", reason: expect.stringContaining("50ms") });
});

test("a command with a shape must print JSON that fits it", async () => {
  const { run, dir } = await rig();
  const done = await run(`
    steps:
      prose: { run: echo hello, output: integer, tolerate: true }
      unfit: { run: echo 1.5, output: integer, tolerate: true, gates: [command: touch gated] }
    result: [outcome(prose).status, outcome(unfit).status]`);
  expect(done.result).toEqual(["failed", "failed"]);
  expect(existsSync(join(dir, "gated"))).toBe(false);
});

test("an optional field that is left out becomes null", async () => {
  const { run } = await rig({ model: () => ({ json: { a: 1 } }) });
  const done = await run(`{ steps: { s: { ask: Go., output: { a: integer, b: "number?" } } }, result: s }`);
  expect(done.result).toEqual({ a: 1, b: null });
});
