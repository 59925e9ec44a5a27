import { expect, test } from "vitest";
import { CLI, write } from "../support/cli.js";
import { ASK, project } from "./project.js";

async function hosted(plan: string) {
  const made = await project(plan);
  const paused = await made.run("--worker", "host");
  expect([paused.code, paused.stderr]).toEqual([3, expect.stringContaining("Next: belay next r")]);
  const next = async (...flags: string[]) => (await made.cli("next", "r", ...flags)).json();
  const take = async () => (await next()).steps[0];
  const submit = ({ step, token }: { step: string; token: string }, text: string) => {
    write(made.dir, { answer: text });
    return made.cli("submit", "r", step, "--token", token, "--file", "answer");
  };
  return { ...made, next, take, submit };
}

test("next and submit alone take a run to its end, commands between the steps included", async () => {
  const { next, take, submit, json, calls } = await hosted(`
    steps:
      a: { ask: Pick., with: { from: "[1, 2]" }, output: { n: integer }, forbidden: [Guessing] }
      twice: { run: "n={{ a.n }}; echo $((n * 2))", output: integer }
      b: { ask: "Name {{ twice }}." }
    result: b`);
  const first = await take();
  expect(first).toMatchObject({
    step: "a",
    brief: { fill: "Pick.", rules: [], data: { from: [1, 2] }, write: [], forbidden: ["Guessing"], schema: {} },
    prompt: expect.stringContaining("Guessing"),
  });
  expect(await next()).toMatchObject({ steps: [], status: "paused" });
  expect((await submit(first, '```json\n{"n": 2}\n```')).json()).toMatchObject({ status: "accepted" });
  const second = await take();
  expect(second.brief.fill).toBe("Name 4.");
  expect((await submit(second, "four\n")).json()).toMatchObject({ status: "accepted", runStatus: "done" });
  expect(await next()).toMatchObject({ steps: [], status: "done" });
  expect([(await json("status")).result, calls]).toEqual(["four", []]);
});

test("a wrong token or an unreadable file saves nothing, and a repeated submit changes nothing", async () => {
  const { take, submit, json } = await hosted(ASK);
  const lease = await take();
  const stale = await submit({ ...lease, token: "0000" }, '{"n": 9}');
  expect([stale.code, stale.json().error.code]).toEqual([1, "STALE_LEASE"]);
  expect(await submit(lease, '{"n": ')).toMatchObject({ code: 2, stderr: expect.stringContaining("lease stands") });
  const first = await submit(lease, '{"n": 1}');
  expect(await submit(lease, '{"n": 2}')).toMatchObject({ code: 0, stdout: first.stdout });
  expect((await json("status")).result).toBe(1);
});

test("a lease that has run out cannot write, and three expiries block the step", async () => {
  const { take, next, submit } = await hosted(ASK.replace("Pick.,", "Pick., timeout: 1ms,"));
  const first = await take();
  expect((await submit(first, '{"n": 1}')).code).toBe(1);
  expect(new Set([first.token, (await take()).token, (await take()).token]).size).toBe(3);
  expect(await next()).toMatchObject({ steps: [], status: "failed", reason: "a: its lease ran out 3 times" });
});

test("a host may answer that it is blocked, which fails the run with its reason", async () => {
  const { take, submit, json } = await hosted(ASK);
  const said = await submit(await take(), '{"blocked": "I have no access"}');
  expect(said.json()).toMatchObject({ status: "blocked", runStatus: "failed", next: "belay retry r" });
  expect((await json("status")).reason).toBe("a: I have no access");
});

test("submit runs the command gate, and the next brief says why it refused", async () => {
  const gate = `gates: [command: "test {{ output.n }} = 2 || { echo try-$((1+1)); false; }"],`;
  const { take, submit } = await hosted(ASK.replace("Pick.,", `Pick., ${gate}`));
  const refused = await submit(await take(), '{"n": 1}');
  expect([refused.code, refused.json().status]).toEqual([1, "rejected"]);
  const again = await take();
  expect(again.prompt).toContain("try-2");
  expect((await submit(again, '{"n": 2}')).json()).toMatchObject({ status: "accepted", runStatus: "done" });
});

test("next --limit takes several steps, which can be renewed and released", async () => {
  const { next, take, cli } = await hosted(`steps: { a: { each: "[1, 2]", ask: Go. } }`);
  const { steps } = await next("--limit", "5");
  expect(steps).toHaveLength(2);
  const { step, token, expires } = steps[1];
  expect((await cli("renew", "r", step, "--token", token)).json().expires > expires).toBe(true);
  expect((await cli("release", "r", step, "--token", token)).json()).toEqual({ step, status: "open" });
  expect((await take()).step).toBe(step);
});

const APPROVAL = "{ steps: { ok: { approve: Send it? } }, result: ok }";

test("approve gives the note to the plan", async () => {
  const { run, cli, json } = await project(APPROVAL);
  expect(await run()).toMatchObject({ code: 3, stderr: expect.stringMatching(/Send it\?\nNext: belay approve r ok/) });
  expect(await cli("approve", "r", "okay")).toMatchObject({ code: 2, stderr: expect.stringContaining("are: ok") });
  expect((await json("approve", "r", "ok", "--note", "fine")).result).toEqual({ verdict: "approved", note: "fine" });
});

test("reject fails the step, and retry asks again", async () => {
  const { run, cli } = await project(APPROVAL);
  await run();
  expect((await cli("reject", "last", "ok", "--note", "too soon")).stdout).toMatch(/has failed[\s\S]*too soon/);
  expect(await cli("retry")).toMatchObject({ code: 3, stderr: expect.stringContaining("Send it?") });
});

test("amend and close steer an open plan", async () => {
  const { run, cli, json } = await project("{ open: true, steps: { a: { value: '1' } }, result: a }", undefined, {
    "change.yaml": "{ base: 1, replace: { a: { value: '2' } } }",
  });
  expect(await run()).toMatchObject({ code: 3, stderr: expect.stringContaining("belay close r") });
  expect((await cli("amend", "r", "change.yaml")).stdout).toContain("revision 2");
  expect((await cli("amend", "r", "change.yaml")).code).toBe(2);
  expect(await json("close", "r")).toMatchObject({ status: "done", result: 2 });
});

test("a step's own command cannot approve a step of its run", async () => {
  const { json } = await project(
    `steps: { ok: { approve: Go? }, self: { run: ${JSON.stringify([process.execPath, CLI, "approve", "r", "ok"])} } }`,
  );
  expect((await json("run", "plan.yaml", "--id", "r")).reason).toContain("may not steer its own run");
});
