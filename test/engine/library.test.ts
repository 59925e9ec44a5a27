import { spawnSync } from "node:child_process";
import { existsSync, mkdirSync, readFileSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { BelayError, type RunEvent } from "../../src/index.js";
import { folder, ROOT, until } from "../support/cli.js";
import { collect, latch, rig, yaml } from "./rig.js";

const COUNT = `
  inputs: { to: integer }
  steps:
    n: { repeat: 50, carry: "0", call: echo, with: { v: previous + inputs.to } }
  result: n`;

test("several runs go on at once on one engine, each with its own state", async () => {
  const { run, engine } = await rig();
  const numbers = [1, 2, 3, 4, 5, 6];
  const done = await Promise.all(numbers.map((to) => run(COUNT, { id: `r${to}`, inputs: { to } })));
  expect(done.map(({ result }) => result)).toEqual(numbers.map((to) => to * 50));
  for (const { run } of await engine.runs()) expect((await engine.verify(run)).problems).toEqual([]);
});

test("two resumes of one run share its work, and both see it end", async () => {
  const { run, engine, called } = await rig();
  await run(COUNT, { inputs: { to: 1 }, signal: AbortSignal.abort() });
  const both = await Promise.all([engine.resume("r"), engine.resume("r")]);
  expect(both.map(({ result }) => result)).toEqual([50, 50]);
  expect(called).toHaveLength(50);
});

test("close() in mid-run pauses it, and the next engine calls the unfinished function again", async () => {
  const began = latch();
  const signals: AbortSignal[] = [];
  const { run, engine, open, called } = await rig({
    functions: {
      stuck: (_, { signal, step, attempt }) => {
        began.open();
        return signals.push(signal) > 1 ? [step, attempt] : new Promise(() => {});
      },
    },
  });
  const running = run("{ steps: { a: { call: echo }, b: { call: stuck, needs: [a] } }, result: b }");
  await began.opened;
  expect((await engine.status("r")).status).toBe("running");
  await engine.close();
  expect(await running).toMatchObject({ status: "paused", next: "belay resume r" });
  expect(signals[0]?.aborted).toBe(true);
  await expect(engine.status("r")).rejects.toMatchObject({ code: "REFUSED" });
  expect((await (await open()).resume("r")).result).toEqual(["b", 1]);
  expect(called).toEqual(["a"]);
});

test("close() leaves a command's outcome unknown, and a person may then fail it", async () => {
  const { run, engine, open, dir } = await rig();
  const running = run("steps: { a: { run: touch began; sleep 60 } }");
  await until(() => existsSync(join(dir, "began")));
  await engine.close();
  expect(await running).toMatchObject({ status: "paused", waiting: [{ cause: "unknown" }] });
  expect((await (await open()).reject("r", "a")).status).toBe("failed");
});

test("onEvent and events() tell the same story, the latter from any engine at any time", async () => {
  const { run, engine, open } = await rig();
  await run("steps: { ok: { approve: Go? }, a: { call: boom, attempts: 2, tolerate: true, needs: [ok] } }");
  const followed = collect((await open()).events("r"));
  await engine.approve("r", "ok");
  const heard: RunEvent[] = [];
  await engine.resume("r", { onEvent: (event) => heard.push(event) });
  expect(heard).toMatchObject([
    { type: "step", run: "r", step: "a", status: "rejected", attempt: 1 },
    { step: "a", status: "rejected", attempt: 2 },
    { step: "a", status: "failed", reason: "boom" },
  ]);
  expect(await followed).toEqual([expect.objectContaining({ step: "ok", status: "accepted" }), ...heard]);
  expect(await collect(engine.events("r"))).toEqual(await followed);
});

test("closing the engine ends a stream of events", async () => {
  const { run, engine } = await rig();
  await run("steps: { a: { value: '1' }, ok: { approve: Go? } }");
  const steps: unknown[] = [];
  for await (const event of engine.events("r")) {
    steps.push(event);
    await engine.close();
  }
  expect(steps).toHaveLength(1);
});

test("a listener that throws rejects the call, and the run can be resumed", async () => {
  const { run, engine, called } = await rig();
  const onEvent = () => {
    throw new Error("my listener");
  };
  await expect(run(COUNT, { inputs: { to: 1 }, onEvent })).rejects.toThrow("my listener");
  expect((await engine.resume("r")).result).toBe(50);
  expect(called.length).toBeLessThanOrEqual(51);
});

test("a function may use the engine that called it", async () => {
  const { run, engine } = await rig({
    functions: {
      child: async ({ to }): Promise<unknown> => (await engine.run(yaml(COUNT), { inputs: { to } })).result,
    },
  });
  const done = await run(`{ steps: { a: { each: "[1, 2]", call: child, with: { to: item } } }, result: a }`);
  expect(done.result).toEqual([50, 100]);
});

test("a function that changes its input changes nothing for other steps", async () => {
  const { run } = await rig({ functions: { spoil: ({ list }) => list.push("spoilt") } });
  const done = await run(`
    steps:
      a: { value: "[1]" }
      b: { call: spoil, with: { list: a }, attempts: 2, tolerate: true, gates: [assert: output > 2] }
      c: { call: echo, with: { v: a }, needs: [b] }
    result: [a, c, outcome(b).status]`);
  expect(done.result).toEqual([[1], [1], "failed"]);
});

const loop: Record<string, unknown> = {};
loop.self = loop;

test.each([
  ["NaN", Number.NaN],
  ["a BigInt", 1n],
  ["a cycle", loop],
  ["a Map", new Map([["a", 1]])],
])("a function that returns %s fails its step, since JSON would lose it", async (_, value) => {
  const { run } = await rig({ functions: { f: () => ({ value }) } });
  expect((await run("steps: { a: { call: f } }")).status).toBe("failed");
});

test("a function that returns nothing gives null", async () => {
  const { run } = await rig({ functions: { f: () => {} } });
  expect(await run("{ steps: { a: { call: f } }, result: [a] }")).toMatchObject({ status: "done", result: [null] });
});

test("what cannot be done rejects with a BelayError and a code, and leaves no run", async () => {
  const { run, engine, dir } = await rig();
  const code = (promise: Promise<unknown>) => promise.catch((error) => error instanceof BelayError && error.code);
  expect(await code(run("steps: { a: { call: unknown } }"))).toBe("BAD_PLAN");
  expect(await code(engine.run(null as never))).toBe("BAD_PLAN");
  expect(await code(engine.run("missing.yaml"))).toBe("BAD_INPUT");
  for (const inputs of [{}, { to: "one" }, { to: 1, extra: 2 }, { to: Number.NaN }])
    expect(await code(run(COUNT, { inputs }))).toBe("BAD_INPUT");
  for (const options of [{ id: "../up" }, { limit: 0 }, { budget: { usd: -1 } }, { worker: "nobody" }])
    expect(await code(run(COUNT, { inputs: { to: 1 }, ...options }))).toBe("BAD_INPUT");
  expect(await code(engine.resume("nope"))).toBe("UNKNOWN_RUN");
  expect(existsSync(join(dir, ".belay"))).toBe(false);
  await run(COUNT, { inputs: { to: 1 } });
  expect(await code(run(COUNT, { inputs: { to: 1 } }))).toBe("REFUSED");
  expect(await code(engine.show("r", "nope"))).toBe("UNKNOWN_STEP");
});

test("a strict TypeScript program and the documented example run against the built package", () => {
  const dir = folder({
    "package.json": { type: "module" },
    "tsconfig.json": { compilerOptions: { strict: true, module: "nodenext", target: "es2023", types: ["node"] } },
    "example.js": /```js\n([^`]*)```/.exec(readFileSync(join(ROOT, "docs/library.md"), "utf8"))?.[1] ?? "",
    "main.ts": `
      import { BelayError, openEngine, type PlanSource, type RunEvent, type RunStatus } from "belay-engine";
      const plan: PlanSource = {
        inputs: { a: "number" },
        steps: { sum: { call: "add", with: { a: "inputs.a", b: 2 }, gates: [{ assert: "output > 0" }] } },
        result: "sum",
      };
      // @ts-expect-error
      const misspelt: PlanSource = { steps: { sum: { cal: "add" } } };
      const engine = await openEngine({ durability: "process", functions: { add: ({ a, b }) => a + b } });
      const onEvent = (event: RunEvent) => event.type === "step" && console.log(event.step, event.status);
      const { status, result }: RunStatus = await engine.run(plan, { id: "one", inputs: { a: 1 }, onEvent });
      // @ts-expect-error
      status === "finished";
      console.log(status, result, await engine.check(misspelt).catch((e) => e instanceof BelayError && e.code));
      await engine.close();`,
  });
  mkdirSync(join(dir, "node_modules"));
  symlinkSync(ROOT, join(dir, "node_modules/belay-engine"));
  symlinkSync(join(ROOT, "node_modules/@types"), join(dir, "node_modules/@types"));
  const node = (...args: string[]) => spawnSync(process.execPath, args, { cwd: dir, env: {}, encoding: "utf8" });
  expect(node(join(ROOT, "node_modules/typescript/bin/tsc"))).toMatchObject({ status: 0, stdout: "" });
  expect(node("main.js")).toMatchObject({ status: 0, stdout: "sum accepted\ndone 3 BAD_PLAN\n", stderr: "" });
  expect(node("example.js").stdout).toBe("done 6\n");
});
