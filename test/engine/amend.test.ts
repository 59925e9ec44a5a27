import { expect, test } from "vitest";
import { rig, statuses, yaml } from "./rig.js";

const OPEN = `
  open: true
  steps:
    a: { call: echo, with: { v: "1" } }
    b: { call: echo, with: { v: a + 1 } }
    apart: { call: echo }
  result: b`;

test("an open plan waits for amendments until it is closed", async () => {
  const { run, engine } = await rig();
  expect(await run(OPEN)).toMatchObject({ status: "paused", revision: 1, waiting: [{ cause: "amendment" }] });
  const amended = await engine.amend("r", { base: 1, add: { c: { value: "b * 10" } } });
  expect(amended).toMatchObject({ status: "paused", revision: 2 });
  expect((await engine.show("r", "c")).output).toBe(20);
  expect(await engine.closePlan("r")).toMatchObject({ status: "done", result: 2 });
  await expect(engine.amend("r", { base: 2, drop: ["c"] })).rejects.toMatchObject({ code: "REFUSED" });
  expect((await engine.verify("r")).problems).toEqual([]);
});

test("replacing a step reopens its dependants and no others, and its history stays", async () => {
  const { run, engine, called } = await rig();
  await run(OPEN);
  called.length = 0;
  await engine.amend("r", { base: 1, replace: { a: { call: "echo", with: { v: "5" } } } });
  await engine.closePlan("r");
  expect((await engine.resume("r")).result).toBe(6);
  expect(called).toEqual(["a", "b"]);
  expect((await engine.show("r", "a")).history).toHaveLength(2);
});

test("a dependant whose inputs come out the same keeps its answer", async () => {
  const { run, engine, called } = await rig();
  await run(OPEN);
  called.length = 0;
  await engine.amend("r", { base: 1, replace: { a: { value: "3 - 2" } } });
  expect(statuses(await engine.resume("r")).b).toBe("accepted");
  expect(called).toEqual([]);
});

test.each([
  ["a step that is still used is dropped", { base: 1, drop: ["a"] }, "BAD_PLAN"],
  ["a new step has a taken name", { base: 1, add: { a: { value: "1" } } }, "BAD_PLAN"],
  ["an unknown step is replaced", { base: 1, replace: { z: { value: "1" } } }, "BAD_PLAN"],
  ["it makes a cycle", { base: 1, replace: { a: { value: "b" } } }, "BAD_PLAN"],
  ["it was written for another revision", { base: 7 }, "REFUSED"],
])("nothing of an amendment applies if %s", async (_, faulty, code) => {
  const { run, engine } = await rig();
  const before = await run(OPEN);
  const amendment = { ...faulty, add: { fine: { value: "1" }, ...("add" in faulty && faulty.add) } };
  await expect(engine.amend("r", amendment)).rejects.toMatchObject({ code });
  expect(await engine.status("r")).toMatchObject({ revision: 1, steps: before.steps });
});

test("of two amendments to the same revision, one applies", async () => {
  const { run, engine } = await rig();
  await run(OPEN);
  const both = ["x", "y"].map((name) => engine.amend("r", { base: 1, add: { [name]: { value: "1" } } }));
  expect((await Promise.allSettled(both)).map(({ status }) => status).sort()).toEqual(["fulfilled", "rejected"]);
});

test("only the owner amends, and not while holding a lease", async () => {
  const { run, engine, take } = await rig();
  await run("steps: { a: { ask: Go., worker: host } }", { owner: "ann" });
  const amend = (actor: string) => engine.amend("r", { base: 1, add: { b: { value: "1" } } }, { actor });
  await expect(amend("bob")).rejects.toThrow(/Only its owner/);
  const { token } = await take({ actor: "ann" });
  await expect(amend("ann")).rejects.toThrow(/is working on a/);
  await engine.release("r", "a", token);
  expect((await amend("ann")).revision).toBe(2);
});

test("dropping a step revokes its lease, and may end the run", async () => {
  const { run, engine, take } = await rig();
  await run("{ steps: { a: { ask: Go., worker: host }, b: { value: '1' } }, result: b }");
  const { token } = await take();
  expect(await engine.amend("r", { base: 1, drop: ["a"] })).toMatchObject({ status: "done", result: 1 });
  await expect(engine.submit("r", "a", { token, output: "x" })).rejects.toMatchObject({ code: "STALE_LEASE" });
});

test("replacing the step that failed brings the run back", async () => {
  const { run, engine } = await rig();
  await run("{ steps: { a: { call: boom }, b: { value: a } }, result: b }");
  const mended = await engine.amend("r", { base: 1, replace: { a: { value: "4" } } });
  expect(mended).toMatchObject({ status: "done", result: 4 });
});

test("retry under an edited plan may change the result, and add and remove steps", async () => {
  const { run, engine, called } = await rig();
  await run(`{ steps: { a: { call: echo, with: { v: "1" } }, b: { call: boom, needs: [a] } }, result: b }`);
  const plan = yaml(`{ steps: { a: { call: echo, with: { v: "1" } }, c: { value: a + 1 } }, result: c }`);
  expect(await engine.retry("r", { plan })).toMatchObject({ status: "done", result: 2 });
  expect(called).toEqual(["a", "b"]);
});
