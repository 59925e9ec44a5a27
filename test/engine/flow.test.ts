import { existsSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { latch, rig, statuses, yaml } from "./rig.js";

test("a step starts after those it names, whatever their order in the file", async () => {
  const { run, called } = await rig();
  const done = await run(`
    steps:
      c: { call: echo, with: { v: b + 1 } }
      b: { call: echo, with: { v: "2" }, needs: [a] }
      a: { call: echo }
    result: c`);
  expect(done).toMatchObject({ status: "done", result: 3, reason: null, next: null });
  expect(called).toEqual(["a", "b", "c"]);
});

test("a plan with no result gives null, and each top-level artifact is a file", async () => {
  const { run, dir } = await rig();
  const done = await run(`steps: { a: { value: "[1, 2]" }, b: { value: "1", when: "false" } }`);
  expect(done).toMatchObject({ status: "done", result: null });
  expect(readFileSync(join(dir, ".belay/runs/r/artifacts/a.json"), "utf8")).toBe("[1,2]");
  expect(existsSync(join(dir, ".belay/runs/r/artifacts/b.json"))).toBe(false);
});

test("a skip spreads to steps that use the artifact, but not through needs, outcome() or latest()", async () => {
  const { run } = await rig();
  const done = await run(`
    steps:
      a: { value: "1", when: 1 > 2 }
      uses: { value: a + 1 }
      further: { value: uses + 1 }
      after: { value: "'ran'", needs: [a] }
      told: { value: outcome(a).status }
      last: { value: latest(a) }
    result: [after, told, last, uses]`);
  expect(done.result).toEqual(["ran", "skipped", null, null]);
  expect(statuses(done)).toMatchObject({ a: "skipped", uses: "skipped", further: "skipped" });
});

test("a failure fails the plan: work in flight is kept, and nothing further starts", async () => {
  const failed = latch();
  const { run, called } = await rig({ functions: { slow: () => failed.opened.then(() => "kept") } });
  const done = await run(
    `
    steps:
      slow: { call: slow }
      bad: { call: boom }
      next: { call: echo, needs: [slow] }
      after: { call: echo, needs: [bad] }`,
    { onEvent: (event) => event.type === "step" && event.status === "failed" && failed.open() },
  );
  expect(done).toMatchObject({ status: "failed", reason: "bad: boom", next: "belay retry r", result: null });
  expect(statuses(done)).toMatchObject({ slow: "accepted", bad: "failed" });
  expect(called).toEqual(["bad"]);
});

test("a tolerated failure is reported, and outcome() leads to its root", async () => {
  const { run } = await rig();
  const done = await run(`
    steps:
      bad: { call: boom, tolerate: true }
      uses: { value: bad }
    result: [outcome(bad), outcome(uses)]`);
  expect(done).toMatchObject({ status: "done", next: "belay retry r" });
  expect(done.result).toEqual([
    { status: "failed", reason: "boom", root: "bad" },
    { status: "skipped", reason: "it uses bad, which failed", root: "bad" },
  ]);
});

test("a call gets one attempt unless it asks for more", async () => {
  const { run, called } = await rig({ functions: { third: (_, { attempt }) => (attempt < 3 ? -1 : attempt) } });
  const done = await run(`
    steps:
      once: { call: boom, tolerate: true }
      thrice: { call: third, attempts: 3, gates: [assert: output > 0] }
    result: thrice`);
  expect(done.result).toBe(3);
  expect(called).toEqual(["once"]);
});

test("an expression that cannot be computed fails its step, and a result its plan", async () => {
  const { run } = await rig();
  const step = await run(`steps: { a: { call: echo, with: { v: { x: "1" } } }, b: { value: a.y } }`);
  expect(step).toMatchObject({ status: "failed", reason: expect.stringMatching(/^b: .*y/) });
  const result = await run(`{ steps: { a: { value: "1", when: "false" } }, result: a + 1 }`, { id: "s" });
  expect(result).toMatchObject({ status: "failed", reason: expect.stringContaining("a has no artifact") });
});

test("a command gets `with` on stdin and `env` as variables, and a shape parses its output", async () => {
  const { run } = await rig();
  const done = await run(`
    steps:
      plain: { run: 'printf "$WHO $BELAY_RUN $BELAY_STEP"; printf warn >&2', env: { WHO: "'me'" } }
      shaped: { run: [cat], with: { n: 1 + 1 }, output: { n: integer } }
      bad: { run: "echo why >&2; exit 3", tolerate: true }
    result: [plain, shaped, outcome(bad).reason]`);
  expect(done.result).toEqual([
    { stdout: "me r plain", stderr: "warn" },
    { n: 2 },
    expect.stringContaining("exited with 3: why"),
  ]);
});

test("a wait outlasts the engine that began it", async () => {
  const { run, engine, open } = await rig();
  const stop = new AbortController();
  const plan = `steps: { a: { value: "1" }, nap: { wait: 1h, needs: [a] }, b: { call: echo, needs: [nap] } }`;
  const paused = await run(plan, { signal: stop.signal, onEvent: () => stop.abort() });
  expect(paused).toMatchObject({ status: "paused", waiting: [{ cause: "timer", step: "nap" }] });
  await engine.close();
  expect((await (await open()).status("r")).waiting).toEqual(paused.waiting);
});

test("a short wait is sat out, and what needs it then runs", async () => {
  const { run, called } = await rig();
  expect((await run(`steps: { nap: { wait: 50ms }, b: { call: echo, needs: [nap] } }`)).status).toBe("done");
  expect(called).toEqual(["b"]);
});

test("an approval pauses the run while other branches go on, and gives the verdict and note", async () => {
  const { run, engine, called } = await rig();
  const paused = await run(`
    steps:
      ok: { approve: "Send {{ 1 + 1 }} letters?" }
      other: { call: echo }
    result: ok`);
  expect(paused).toMatchObject({ status: "paused", next: "belay approve r ok" });
  expect(paused.reason).toContain("Send 2 letters?");
  expect(called).toEqual(["other"]);
  const done = await engine.approve("r", "ok", { note: "fine" });
  expect(done).toMatchObject({ status: "done", result: { verdict: "approved", note: "fine" } });
  await expect(engine.reject("r", "ok")).rejects.toMatchObject({ code: "UNKNOWN_STEP" });
});

test("an approval that nobody answers in time fails, even if the answer then comes", async () => {
  const { run, engine } = await rig();
  await run(`steps: { ok: { approve: "Go?", timeout: 1ms }, nap: { wait: 20ms } }`);
  await expect(engine.approve("r", "ok")).rejects.toMatchObject({ code: "UNKNOWN_STEP" });
  expect(await engine.status("r")).toMatchObject({ status: "failed", reason: expect.stringContaining("timeout") });
});

test("retry runs only what failed and what it held back", async () => {
  let mended = false;
  const { run, engine, called } = await rig({
    functions: { flaky: () => (mended ? 2 : Promise.reject(new Error("down"))) },
  });
  await run(`
    steps:
      a: { call: echo, with: { v: "1" } }
      b: { call: flaky, needs: [a] }
      c: { call: echo, with: { v: a + b } }
    result: c`);
  expect((await engine.resume("r")).status).toBe("failed");
  mended = true;
  expect(await engine.retry("r")).toMatchObject({ status: "done", result: 3 });
  expect(called).toEqual(["a", "c"]);
  await expect(engine.retry("r")).rejects.toMatchObject({ code: "REFUSED" });
});

test("a step waits for a process that has its capabilities", async () => {
  const plan = "steps: { a: { ask: Hello, capabilities: [gpu] } }";
  const paused = await (await rig()).run(plan);
  expect(paused).toMatchObject({ status: "paused", next: "belay resume r --capabilities gpu" });
  expect((await (await rig({ capabilities: ["gpu"] })).run(plan)).status).toBe("done");
});

test("a result that failed points to an edited plan, under which no step runs again", async () => {
  const { run, engine, called } = await rig();
  const plan = (result: string) => `{ steps: { a: { call: echo, with: { v: { x: "1" } } } }, result: ${result} }`;
  expect((await run(plan("a.y"))).next).toContain("belay retry r --plan");
  expect((await engine.retry("r", { plan: yaml(plan("a.x")) })).result).toBe(1);
  expect(called).toEqual(["a"]);
});
