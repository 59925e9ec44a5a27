import { expect, test } from "vitest";
import { rig, statuses } from "./rig.js";

test("a plan with no budget gets 5 USD and 24 hours, and one that names a measure keeps the others", async () => {
  const { run } = await rig();
  expect((await run("steps: { a: { value: '1' } }")).budget).toEqual({ usd: 5, hours: 24 });
  const named = await run("{ budget: { calls: 3 }, steps: { a: { value: '1' } } }", { id: "s", budget: { usd: 9 } });
  expect(named.budget).toEqual({ usd: 9, hours: 24, calls: 3 });
});

test("refused attempts and escalations are paid from the same budget", async () => {
  const { run, calls } = await rig({ model: () => "not JSON" });
  const paused = await run(`
    budget: { calls: 4 }
    steps:
      a: { ask: Go., output: { n: integer }, escalate: [openai/gpt-4o] }`);
  expect(paused).toMatchObject({ status: "paused", usage: { calls: 4 }, waiting: [{ cause: "budget" }] });
  expect(calls).toHaveLength(4);
});

test("a nested plan's own budget fails that plan, and each item has its own", async () => {
  const { run } = await rig();
  const done = await run(`
    steps:
      parts:
        each: "[[1, 2], [1, 2, 3], [1]]"
        budget: { calls: 2 }
        tolerate: true
        steps: { a: { each: item, ask: Go. } }
        result: size(a)
    result: parts`);
  expect(done).toMatchObject({ status: "done", result: [2, null, 1], usage: { calls: 5 } });
});

test("a budget of tokens is never passed, however many calls could run at once", async () => {
  const { run, calls } = await rig({ model: () => ({ text: "ok", usage: { input: 20, output: 1000 } }) });
  const paused = await run(`
    budget: { tokens: 5000 }
    steps:
      a: { each: "[1, 2, 3, 4, 5, 6, 7, 8]", ask: Go., max_tokens: 1000 }`);
  expect(paused.status).toBe("paused");
  expect(paused.next).toMatch(/^belay resume r --budget tokens=\d+$/);
  expect(calls).toHaveLength(4);
});

test("the hours run out on work, and more can be given", async () => {
  const { run, engine } = await rig();
  const paused = await run(`
    budget: { hours: 0.00001 }
    steps:
      a: { run: sleep 0.1 }
      b: { call: echo, needs: [a] }`);
  expect(paused).toMatchObject({ status: "paused", waiting: [{ cause: "budget" }] });
  expect(statuses(paused).b).toBe("open");
  expect((await engine.resume("r", { budget: { hours: 1 } })).status).toBe("done");
});

test("waiting uses none of the hours", async () => {
  const { run } = await rig();
  expect(await run("steps: { nap: { wait: 250ms } }")).toMatchObject({ status: "done", workedMs: 0 });
});

test("a call that reports no usage is never counted as free", async () => {
  const { run } = await rig({ model: () => ({ text: "ok", usage: null }) });
  const { usage, unconfirmed } = await run("steps: { a: { ask: Go. } }");
  expect((usage.usd ?? 0) + (unconfirmed.usd ?? 0)).toBeGreaterThan(0);
});

test("a retry does not refill the budget", async () => {
  const { run, engine, calls } = await rig({ model: () => "not JSON" });
  expect((await run("{ budget: { calls: 4 }, steps: { a: { ask: Go., output: object } } }")).status).toBe("failed");
  expect((await engine.retry("r")).status).toBe("paused");
  expect(calls).toHaveLength(4);
});
