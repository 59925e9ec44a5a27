import { expect, test } from "vitest";
import { latch, rig, statuses } from "./rig.js";

const FORK = `
  inputs: { way: string }
  steps:
    fork:
      value: { verdict: inputs.way }
      routes: { left: left, right: right, none: stop, bad: fail }
    left: { call: echo, then: join }
    right: { call: echo, then: join }
    join: { call: echo }
    reader: { value: fork.verdict }
  result: reader`;

test.each([
  ["left", "done", ["left", "join"]],
  ["right", "done", ["right", "join"]],
  ["none", "done", []],
  ["bad", "failed", []],
  ["unheard of", "failed", []],
])("the verdict %s leaves the run %s after %j", async (way, status, steps) => {
  const { run, called } = await rig();
  expect(await run(FORK, { inputs: { way } })).toMatchObject({ status, result: status === "done" ? way : null });
  expect(called).toEqual(steps);
});

test("a step with two routes into it waits for both sources, and runs once", async () => {
  const { run, called } = await rig();
  await run(`
    steps:
      a: { call: echo, then: join }
      nap: { wait: 30ms }
      b: { call: echo, needs: [nap], then: join }
      join: { call: echo }`);
  expect(called).toEqual(["a", "b", "join"]);
});

test("route_on gives the verdict, and then is taken when no route is", async () => {
  const { run, called } = await rig();
  await run(`
    steps:
      a: { value: "5", route_on: output > 3, routes: { "true": big }, then: small }
      b: { value: "1", route_on: output > 3, routes: { "true": never }, then: other }
      big: { call: echo }
      small: { call: echo }
      never: { call: echo }
      other: { call: echo }`);
  expect(called.sort()).toEqual(["big", "other"]);
});

test("a routed failure does not fail the plan, and its handler can see why", async () => {
  const { run } = await rig();
  const done = await run(`
    steps:
      a: { call: boom, routes: { failed: mend }, then: onward }
      mend: { value: outcome(a).reason }
      onward: { call: echo }
    result: mend`);
  expect(done).toMatchObject({ status: "done", result: "boom" });
  expect(statuses(done)).toEqual({ a: "failed", mend: "accepted", onward: "skipped" });
});

test("a backward route reopens the target and its descendants, with the judge's artifact as feedback", async () => {
  const { run, engine, called } = await rig();
  const done = await run(`
    steps:
      before: { call: echo }
      draft:
        call: echo
        needs: [before]
        with: { v: { n: "latest(draft) == null ? 1 : latest(draft).n + 1", heard: feedback } }
      middle: { call: echo, with: { v: draft.n } }
      judge:
        value: { verdict: "middle < 3 ? 'again' : 'pass'", saw: middle }
        routes: { again: { to: draft, limit: 5 } }
    result: draft`);
  expect(done.result).toEqual({ n: 3, heard: { judge: { verdict: "again", saw: 2 } } });
  expect(called).toEqual(["before", "draft", "middle", "draft#2", "middle#2", "draft#3", "middle#3"]);
  expect((await engine.show("r", "draft")).step).toBe("draft#3");
  expect((await engine.show("r", "middle#1")).output).toBe(1);
});

test("past its limit a route takes else, which is by default to fail", async () => {
  const { run, called } = await rig();
  const plan = (rest: string) => `
    steps:
      a: { call: echo, with: { v: { verdict: "'again'" } }, routes: { again: { to: a, limit: 2${rest} } } }
      b: { call: echo, needs: [a] }`;
  expect(await run(plan(""))).toMatchObject({ status: "failed", reason: expect.stringContaining("limit of 2") });
  expect(called.splice(0)).toEqual(["a", "a#2", "a#3"]);
  expect((await run(plan(", else: b"), { id: "s" })).status).toBe("done");
  expect(called).toEqual(["a", "a#2", "a#3", "b"]);
});

test("going back stops a descendant that is at work, and its late answer is not taken", async () => {
  const began = latch();
  const { run } = await rig({
    functions: {
      slow: ({ n }, { signal }) => {
        began.open();
        return n > 1 ? n : new Promise((resolve) => signal.addEventListener("abort", () => resolve("stale")));
      },
      judge: ({ n }) => began.opened.then(() => ({ verdict: n > 1 ? "pass" : "again" })),
    },
  });
  const done = await run(`
    steps:
      a: { value: "latest(a) == null ? 1 : 2" }
      slow: { call: slow, with: { n: a } }
      judge: { call: judge, with: { n: a }, routes: { again: { to: a, limit: 1 } } }
    result: slow`);
  expect(done).toMatchObject({ status: "done", result: 2 });
});

test("an inner loop's limit holds across the rounds of an outer one", async () => {
  const { run, called } = await rig();
  const done = await run(`
    steps:
      a: { call: echo }
      inner: { call: echo, needs: [a], then: { to: inner, limit: 2, else: outer } }
      outer: { call: echo, then: { to: a, limit: 1, else: stop } }`);
  expect(done.status).toBe("done");
  expect(called).toEqual(["a", "inner", "inner#2", "inner#3", "outer", "a#2", "inner#4", "outer#2"]);
});

test("a person's rejection can be routed back, and the model hears their note", async () => {
  const { run, engine, calls } = await rig({ model: ({ number }) => `draft ${number}` });
  await run(`
    steps:
      letter: { ask: Write. }
      ok: { approve: "Send {{ letter }}?", routes: { reject: { to: letter, limit: 1 } } }
    result: letter`);
  await engine.reject("r", "ok", { note: "too curt" });
  expect((await engine.resume("r")).reason).toContain("Send draft 2?");
  expect(calls[1]?.prompt).toContain("too curt");
  expect(await engine.approve("r", "ok")).toMatchObject({ status: "done", result: "draft 2" });
});

test("a model's verdict that has no route is refused, and it is asked again", async () => {
  const { run, calls } = await rig({ model: ({ number }) => ({ json: { verdict: number > 1 ? "yes" : "maybe" } }) });
  const done = await run(`
    steps:
      a: { ask: Well?, output: { verdict: string }, routes: { "yes": b, "no": stop } }
      b: { value: "1" }
    result: b`);
  expect(done.result).toBe(1);
  expect(calls[1]?.prompt).toContain("the verdict must be one of: yes, no");
});

test("a loop whose work keeps changing runs to its limit", async () => {
  const { run, calls } = await rig({ model: ({ number }) => `draft ${number}` });
  await run(`
    steps:
      draft: { ask: Write. }
      judge: { value: { verdict: "'no'" }, needs: [draft], routes: { "no": { to: draft, limit: 5 } } }`);
  expect(calls).toHaveLength(6);
});

test("retry gives a loop that ran out its rounds afresh", async () => {
  let rounds = 0;
  const { run, engine } = await rig({ functions: { count: () => ++rounds } });
  const failed = await run(`
    steps:
      draft: { call: count }
      judge: { value: { verdict: "draft < 4 ? 'no' : 'yes'" }, routes: { "no": { to: draft, limit: 1 } } }
    result: draft`);
  expect([failed.status, rounds]).toEqual(["failed", 2]);
  expect([(await engine.retry("r")).status, rounds]).toEqual(["failed", 3]);
  expect(await engine.retry("r")).toMatchObject({ status: "done", result: 4 });
});

test("stop ends the whole branch, but not a step that watches for it", async () => {
  const { run, engine, called } = await rig();
  await run(`
steps:
  ok: { approve: Deploy?, routes: { reject: stop } }
  deploy: { needs: ok, call: echo }
  quote: { call: echo, with: { v: ok.note } }
  announce: { needs: deploy, call: echo }
  note: { call: echo, with: { v: outcome(deploy).status } }`);
  await engine.reject("r", "ok");
  expect((await engine.resume("r")).status).toBe("done");
  expect(called).toEqual(["note"]);
});
