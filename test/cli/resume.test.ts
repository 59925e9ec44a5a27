import { describe, expect, onTestFinished, test } from "vitest";
import { until, write } from "../support/cli.js";
import { isAlive, project, RUN, range } from "./project.js";

const items = (length: number, rest = "") => `
  steps:
    a: { each: "${JSON.stringify(range(length))}", ask: "Echo <{{ item }}>.", output: { n: integer }${rest} }
  result: a.map(x, x.n)`;
const itemIn = (prompt: string) => Number(/<(\d+)>/.exec(prompt)?.[1]);

test("two failures among 98 items rerun two", async () => {
  let broken = [17, 60];
  const { run, cli, calls } = await project(items(98), ({ prompt }) =>
    broken.includes(itemIn(prompt)) ? "no idea" : { json: { n: itemIn(prompt) } },
  );
  const failed = await run();
  expect(failed).toMatchObject({ code: 1, stdout: "" });
  expect(failed.stderr).toContain("2 of 98 items failed");
  expect(failed.stderr).toContain("Next: belay retry r");
  broken = [];
  calls.length = 0;
  const done = await cli("retry", "r");
  expect([done.code, done.json()]).toEqual([0, range(98)]);
  expect(calls.map(({ prompt }) => itemIn(prompt)).sort()).toEqual([17, 60]);
});

test("retry --plan puts the new wording to the failed items only", async () => {
  const { run, json, calls, dir } = await project(items(4), ({ prompt }) =>
    itemIn(prompt) === 2 && !prompt.includes("Kindly") ? "no" : { json: { n: itemIn(prompt) } },
  );
  await run();
  write(dir, { "kind.yaml": items(4).replace("Echo", "Kindly echo") });
  calls.length = 0;
  expect(await json("retry", "r", "a", "--plan", "kind.yaml")).toMatchObject({ status: "done", result: range(4) });
  expect(calls).toHaveLength(1);
});

test.each(["SIGINT", "SIGKILL"] as const)("after %s, resume repeats no answered call", async (signal) => {
  let hang = true;
  const { begin, json, calls } = await project(items(6, ", concurrency: 1"), ({ prompt }) =>
    hang && itemIn(prompt) === 3 ? { hang: true } : { json: { n: itemIn(prompt) } },
  );
  const { child, done } = begin(...RUN);
  await until(() => calls.length === 4);
  child.kill(signal);
  const stopped = await done;
  if (signal === "SIGINT")
    expect([stopped.code, stopped.stderr]).toEqual([3, expect.stringContaining("belay resume r")]);
  expect(await json("status")).toMatchObject({ status: "paused", next: "belay resume r", usage: { calls: 3 } });
  hang = false;
  expect(await json("resume")).toMatchObject({ result: range(6), usage: { calls: 6 }, unconfirmed: { calls: 1 } });
  expect(calls.map(({ prompt }) => itemIn(prompt))).toEqual([0, 1, 2, 3, 3, 4, 5]);
});

test("a pause inside a nested plan repeats nothing", async () => {
  const { run, cli, calls, read } = await project(`
    steps:
      parts:
        each: "['x', 'y']"
        steps:
          draft: { ask: "Draft {{ item }}." }
          log: { run: "echo {{ item }} >> log", needs: [draft] }
          ok: { approve: Go on?, needs: [log] }
          end: { ask: End., needs: [ok] }`);
  const paused = await run();
  expect([paused.code, paused.stderr]).toEqual([3, expect.stringContaining("belay approve r 'parts[1].ok'")]);
  await cli("approve", "r", "parts[0].ok");
  expect((await cli("resume", "r")).code).toBe(3);
  await cli("approve", "r", "parts[1].ok");
  expect((await cli("resume", "r")).code).toBe(0);
  expect(calls).toHaveLength(4);
  expect(read("log").split("\n").sort()).toEqual(["", "x", "y"]);
});

describe("a command that was at work when the engine was killed", () => {
  async function killed(rest = "") {
    const made = await project(`
      steps:
        post: { run: "echo sent >> log; test -e pid || { sleep 60 & echo $! > pid; wait; }; echo 1"${rest} }
      result: post`);
    const { child, done } = made.begin(...RUN);
    await until(() => made.read("pid").endsWith("\n"));
    child.kill("SIGKILL");
    await done;
    return made;
  }

  test("leaves no process behind, and pauses the run until a person has it run again", async () => {
    const { cli, read } = await killed();
    await until(() => !isAlive(Number(read("pid"))));
    const paused = await cli("resume", "r");
    expect([paused.code, read("log")]).toEqual([3, "sent\n"]);
    expect(paused.stderr).toMatch(/unknown.*belay approve r post.*\nNext: belay retry r post/);
    expect((await cli("retry", "r", "post")).code).toBe(0);
    expect(read("log")).toBe("sent\nsent\n");
  });

  test("is not run again if a person says that it took effect, and gives its output", async () => {
    const { cli, json, read, dir } = await killed(", output: integer");
    expect((await cli("approve", "r", "post")).code).toBe(2);
    write(dir, { "out.json": "42" });
    expect(await json("approve", "r", "post", "--file", "out.json")).toMatchObject({ status: "done", result: 42 });
    expect(read("log")).toBe("sent\n");
  });

  test("is simply run again if it is idempotent", async () => {
    const { cli, read } = await killed(", idempotent: true");
    expect([(await cli("resume")).code, read("log")]).toEqual([0, "sent\nsent\n"]);
  });
});

test("Ctrl-C lets a command finish, so that its outcome is known", async () => {
  const { begin, cli, read, dir } = await project(`
    steps:
      a: { run: "echo a >> log; until test -e go; do sleep 0.05; done" }
      b: { run: echo b >> log, needs: [a] }`);
  const { child, seen, done } = begin(...RUN);
  await until(() => read("log"));
  child.kill("SIGINT");
  await until(() => seen.stderr.includes("Waiting for 1 command"));
  write(dir, { go: "" });
  expect([(await done).code, read("log")]).toEqual([3, "a\n"]);
  expect([(await cli("resume")).code, read("log")]).toEqual([0, "a\nb\n"]);
});

test("a step leaves no orphan, and a timeout is not a success even if the command then exits 0", async () => {
  const { json, read } = await project(`
    steps:
      leaves: { run: "sleep 60 & echo $! > left" }
      slow: { run: "trap 'exit 0' TERM; sleep 60 & echo $! > held; wait", timeout: 1s, tolerate: true }
      gated: { run: "true", gates: [command: "trap 'exit 0' TERM; sleep 60 & wait"], timeout: 1s, tolerate: true }
    result: [outcome(leaves).status, outcome(slow).status, outcome(gated).status]`);
  expect((await json(...RUN)).result).toEqual(["accepted", "failed", "failed"]);
  for (const file of ["left", "held"]) await until(() => !isAlive(Number(read(file))));
});

test("cancel from another process stops the run and its commands, and resume takes it up", async () => {
  const { begin, cli, read } = await project(`
    steps:
      a: { ask: Go. }
      b: { run: "test -e pid || { echo $$ > pid; exec sleep 60; }", idempotent: true, needs: [a] }`);
  const { done } = begin(...RUN, "--json");
  await until(() => read("pid").endsWith("\n"));
  expect((await cli("cancel", "r")).code).toBe(0);
  const stopped = await done;
  expect([stopped.code, stopped.json().status, isAlive(Number(read("pid")))]).toEqual([1, "cancelled", false]);
  expect((await cli("resume", "r", "--json")).json()).toMatchObject({ status: "done", usage: { calls: 1 } });
  expect((await cli("cancel", "r")).code).toBe(2);
});

test("--detach returns at once, and its process goes on after an approval and then exits", async () => {
  const { run, cli, json, read } = await project(`
    steps:
      ok: { approve: Go? }
      a: { ask: Pick., output: { n: integer }, needs: [ok] }
    result: a.n`);
  const detached = await run("--detach");
  const pid = Number(/process (\d+)/.exec(detached.stderr)?.[1]);
  onTestFinished(() => void (isAlive(pid) && process.kill(pid, "SIGKILL")));
  expect(detached).toMatchObject({ code: 0, stdout: "r\n" });
  await cli("approve", "r", "ok");
  await until(() => !isAlive(pid));
  expect(await json("status", "r")).toMatchObject({ status: "done", result: 1 });
  expect(read(".belay/runs/r/log")).toContain("Run r is done");
});
