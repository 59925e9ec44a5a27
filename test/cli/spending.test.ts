import { expect, test } from "vitest";
import { ASK, project, RUN, range, worker } from "./project.js";

const many = (length: number) => `{ each: "${JSON.stringify(range(length))}", ask: Go., max_tokens: 1000 }`;
const FULL = { text: "ok", usage: { input: 20, output: 1000 } };

test("the budget is reserved before each call, so calls at once cannot pass it", async () => {
  const { json, calls } = await project(
    `steps: { a: ${many(20)} }`,
    () => ({ ...FULL, delayMs: 50 }),
    worker({ price: { input: 0, output: 1000 } }),
  );
  const paused = await json(...RUN, "--budget", "usd=3.5");
  expect(paused).toMatchObject({ status: "paused", usage: { calls: 3, usd: 3 } });
  expect(paused.next).toMatch(/^belay resume r --budget usd=/);
  expect(calls).toHaveLength(3);
});

test("a call is charged at the price of the model that really answered, and so are later reservations", async () => {
  const { json, calls } = await project(
    `steps: { a: ${many(20)} }`,
    () => ({ ...FULL, model: "gpt-4o" }),
    worker({ concurrency: 1 }),
  );
  const paused = await json(...RUN, "--budget", "usd=0.025");
  expect(paused.usage.usd).toBeCloseTo((2 * (20 * 2.5 + 1000 * 10)) / 1e6, 6);
  expect((await json("resume", "r")).status).toBe("paused");
  expect(calls).toHaveLength(2);
});

test("one budget covers the whole tree, and survives resume", async () => {
  const { run, cli, json, calls } = await project(
    `
    budget: { calls: 5 }
    steps:
      top: { ask: Go. }
      parts: { each: "[1, 2]", steps: { inner: { use: part.yaml } } }`,
    () => "ok",
    { "part.yaml": `{ budget: { calls: 100 }, steps: { a: ${many(4)} } }` },
  );
  expect([(await run()).code, calls.length]).toEqual([3, 5]);
  expect([(await cli("resume", "r")).code, calls.length]).toEqual([3, 5]);
  expect([(await cli("resume", "r", "--budget", "calls=7")).code, calls.length]).toEqual([3, 7]);
  const { next } = await json("status", "r");
  expect([(await cli(...next.split(" ").slice(1))).code, calls.length]).toEqual([0, 9]);
});

test("an unknown price is shown as unknown, and held to five million tokens", async () => {
  const { run, json, calls } = await project(
    `steps: { a: ${many(5)} }`,
    () => ({ text: "ok", usage: { input: 2_600_000, output: 1 } }),
    worker({ model: "openai/house-model", concurrency: 1 }),
  );
  const paused = await run();
  expect([paused.code, calls.length]).toEqual([3, 2]);
  expect(paused.stderr).toMatch(/price unknown[\s\S]*5,000,000 tokens/);
  expect(paused.stderr).not.toContain("$0");
  expect((await json("status")).usage.usd).toBeNull();
});

test.each([
  ["repeat", "a: { ask: Say DONE., repeat: 6000, until: output == 'DONE' }"],
  ["a route", "a: { ask: Say DONE., route_on: output, routes: { 'not yet': { to: a, limit: 6000 } } }"],
])("a loop by %s stops early when neither the work nor the failure changes", async (_, step) => {
  const { run, calls } = await project(`steps: { ${step} }`, () => "not yet");
  const failed = await run();
  expect([failed.code, calls.length]).toEqual([1, 3]);
  expect(failed.stderr).toContain("3 rounds in a row");
});

test("a step escalates once its attempts are used, and each worker's cost is shown", async () => {
  const { json, calls } = await project(
    ASK.replace("Pick.,", "Pick., attempts: 2, escalate: [strong],"),
    ({ body }) => (body.model === "gpt-4o-mini" ? "no idea" : { json: { n: 5 } }),
    { "belay.yaml": { worker: "openai/gpt-4o-mini", workers: { strong: "anthropic/claude-sonnet-4-5" } } },
  );
  expect(await json(...RUN)).toMatchObject({
    result: 5,
    tally: { escalations: 1 },
    workers: { "openai/gpt-4o-mini": { calls: 2 }, strong: { calls: 1 } },
  });
  expect(calls.map(({ url }) => url.split("/").at(-1))).toEqual(["completions", "completions", "messages"]);
});
