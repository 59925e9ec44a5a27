import { setTimeout as sleep } from "node:timers/promises";
import { expect, test } from "vitest";
import { collect, rig } from "./rig.js";

const odd = ({ n }: { n: number }) => (n % 2 ? n : Promise.reject(new Error(`${n} is even`)));

test("each gives its outputs in the list's order, with no more at once than its concurrency", async () => {
  let [busy, most] = [0, 0];
  const nap = async ({ ms, at }: { ms: number; at: number }) => {
    most = Math.max(most, ++busy);
    await sleep(ms);
    busy--;
    return [at, ms];
  };
  const { run } = await rig({ functions: { nap } });
  const done = await run(`
    steps:
      a: { each: "[90, 1, 30, 2]", concurrency: 2, call: nap, with: { ms: item, at: index } }
    result: a`);
  expect(done.result).toEqual([90, 1, 30, 2].map((ms, at) => [at, ms]));
  expect(most).toBe(2);
});

test("an empty list gives an empty list, or the value of carry", async () => {
  const { run } = await rig();
  const done = await run(`
    steps:
      a: { each: "[]", call: boom }
      b: { each: "[]", carry: "7", call: boom }
    result: [a, b]`);
  expect(done.result).toEqual([[], 7]);
});

test("a failed item lets the rest finish, and then fails the step", async () => {
  const { run, engine } = await rig({ functions: { odd } });
  const done = await run(`steps: { a: { each: "[1, 2, 3, 5]", concurrency: 1, call: odd, with: { n: item } } }`);
  expect(done).toMatchObject({ status: "failed", reason: "1 of 4 items failed, the first at a[1]: 2 is even" });
  expect((await collect(engine.export("r", "a"))).map((row) => row.output)).toEqual([1, null, 3, 5]);
});

test.each([
  ["true", "done"],
  ["2", "done"],
  ["1", "failed"],
])("two failed items under tolerate: %s leave the run %s", async (tolerate, status) => {
  const { run } = await rig({ functions: { odd } });
  const done = await run(`
    steps:
      a: { each: "[1, 2, 3, 4]", call: odd, with: { n: item }, tolerate: ${tolerate} }
    result: a`);
  expect(done).toMatchObject({ status, result: status === "done" ? [1, null, 3, null] : null });
});

test("retrying a done run fills in its tolerated items, and computes again what used them", async () => {
  let mended = false;
  const seen: number[] = [];
  const { run, engine } = await rig({ functions: { f: ({ n }) => seen.push(n) && (mended ? n : odd({ n })) } });
  const first = await run(`
    steps:
      a: { each: "[1, 2, 3]", call: f, with: { n: item }, tolerate: true }
      total: { value: "sum(a.filter(n, n != null))" }
    result: total`);
  expect(first.result).toBe(4);
  mended = true;
  expect(await engine.retry("r")).toMatchObject({ status: "done", result: 6, next: null });
  expect(seen).toEqual([1, 2, 3, 2]);
});

test("a `when` that names the item skips single items", async () => {
  const { run, called } = await rig();
  const done = await run(`
    steps:
      a: { each: "[1, 2, 3]", when: item != 2, call: echo, with: { v: item } }
    result: a`);
  expect(done.result).toEqual([1, null, 3]);
  expect(called).toEqual(["a[0]", "a[2]"]);
});

test("a key names an item, whatever it holds, and two items may not share one", async () => {
  const { run, engine } = await rig();
  const keys = ["a.b", "x]y[", "#1", "0", "", "__proto__", "two words"];
  const plan = `
    inputs: { keys: "string[]" }
    steps:
      a: { each: inputs.keys, key: item, call: echo, with: { v: item } }
    result: a`;
  expect((await run(plan, { inputs: { keys } })).result).toEqual(keys);
  expect((await collect(engine.export("r", "a"))).map((row) => row.source)).toEqual(keys);
  for (const { step } of (await collect(engine.events("r"))).filter((event) => event.type === "step"))
    expect(await engine.show("r", step)).toMatchObject({ step, status: "accepted" });
  const clash = await run(plan, { id: "s", inputs: { keys: ["x", "y", "x"] } });
  expect(clash).toMatchObject({ status: "failed", reason: expect.stringContaining("items 0 and 2 have the same key") });
});

test("carry passes each output to the next item, and gives the last", async () => {
  const { run } = await rig();
  const done = await run(`
    steps:
      a: { each: "['x', 'y', 'z']", carry: "'>'", call: echo, with: { v: previous + item } }
    result: a`);
  expect(done.result).toBe(">xyz");
});

test("a chain stops at a failed link, and retry goes on from there", async () => {
  const seen: number[] = [];
  const add = ({ n, to }: { n: number; to: number }) => (seen.push(n) === 2 ? odd({ n }) : n + to);
  const { run, engine } = await rig({ functions: { add } });
  const failed = await run(`
    steps:
      a: { each: "[1, 2, 3]", carry: "0", call: add, with: { n: item, to: previous } }
    result: a`);
  expect([failed.status, seen]).toEqual(["failed", [1, 2]]);
  expect((await engine.retry("r")).result).toBe(6);
  expect(seen).toEqual([1, 2, 2, 3]);
});

test("repeat gives a list, or with until the output that satisfied it", async () => {
  const { run } = await rig();
  const done = await run(`
    steps:
      all: { repeat: 3, value: index }
      doubled: { repeat: 20, carry: 1, value: previous * 2, until: output > 1000 }
      justInTime: { repeat: 3, value: index, until: output == 2 }
    result: [all, doubled, justInTime]`);
  expect(done.result).toEqual([[0, 1, 2], 1024, 2]);
});

test("reaching the limit with until still false fails, and a function may give the same answer all the way", async () => {
  const { run, called } = await rig();
  const done = await run("steps: { a: { repeat: 6, call: echo, until: output == 1 } }");
  expect(done).toMatchObject({ status: "failed", reason: expect.stringContaining("all 6 rounds are used") });
  expect(called).toHaveLength(6);
});

test("a limit cuts each outermost list, and neither inner ones nor a repeat", async () => {
  const { run } = await rig();
  const done = await run(
    `
    steps:
      a:
        each: "[1, 2, 3]"
        steps: { b: { each: "[1, 2, 3]", value: item } }
        result: b
      c: { repeat: 3, value: index }
    result: [a, c]`,
    { limit: 1 },
  );
  expect(done).toMatchObject({ limit: 1, result: [[[1, 2, 3]], [0, 1, 2]] });
});

test("thousands of items come back whole after the engine is reopened", async () => {
  const { run, engine, open } = await rig();
  const numbers = Array.from({ length: 5000 }, (_, n) => n);
  const plan = `
    inputs: { numbers: "integer[]" }
    steps:
      a: { each: inputs.numbers, call: echo, with: { v: item } }
    result: a`;
  await run(plan, { inputs: { numbers } });
  await engine.close();
  const again = await open();
  expect((await again.status("r")).result).toEqual(numbers);
  expect((await again.show("r", "a[4321]")).output).toBe(4321);
  expect((await again.verify("r")).problems).toEqual([]);
});

test("an item with a key can be shown by its position before it is done", async () => {
  const { run, engine } = await rig();
  await run(`steps: { a: { each: "['x', 'y']", key: item, concurrency: 1, ask: "Do {{ item }}.", worker: host } }`);
  expect(await engine.show("r", "a[0]")).toMatchObject({ step: "a[x]", status: "open" });
  expect(await engine.show("r", "a[1]")).toMatchObject({ status: "waiting" });
  await expect(engine.show("r", "a[2]")).rejects.toThrow(/has no step/);
});

test("an item can be shown by its key as that is written, whatever a path has to escape in it", async () => {
  const { run, engine } = await rig();
  const keys = ["app/[id]/page.tsx", "x#1", "x", "50%"];
  await run(`steps: { a: { each: '${JSON.stringify(keys)}', key: item, value: item } }`);
  for (const key of keys) expect((await engine.show("r", `a[${key}]`)).output).toBe(key);
});
