import { existsSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { belay, folder } from "../support/cli.js";
import { ASK, project, RUN } from "./project.js";

test("the result goes to stdout and all else to stderr, and --json is the object that status gives", async () => {
  const { run, cli, json, read } = await project(ASK, () => ({ json: { n: 7 }, usage: { input: 100, output: 10 } }));
  expect(await run()).toMatchObject({ code: 0, stdout: "7\n", stderr: expect.stringContaining("Run r is done") });
  const second = await json("run", "plan.yaml");
  expect(second).toMatchObject({
    run: expect.stringMatching(/^plan-\w+$/),
    status: "done",
    result: 7,
    reason: null,
    usage: { calls: 1, inputTokens: 100, outputTokens: 10, usd: 0.000021 },
  });
  expect(await json("status")).toEqual(second);
  expect((await json("runs")).runs).toMatchObject([{ run: second.run }, { run: "r" }]);
  expect((await cli("runs", "--limit", "1")).stdout).toMatch(/^RUN .*\nplan-\w+ +done .*\$0.000021 +plan\n$/);
  expect(read(".belay/.gitignore")).toBe("*\n");
});

test("--input is read by its declared type, and --limit tries the first items and says so", async () => {
  const { run } = await project(`
    inputs: { code: string, by: number, list: "integer[]" }
    steps:
      a: { each: inputs.list, value: item * inputs.by }
    result: [inputs.code, a]`);
  const done = await run("--input", "code=007=", "--input", "by=1.5", "--input", "list=2,4,6", "--limit", "2");
  expect(done.json()).toEqual(["007=", [3, 6]]);
  expect(done.stderr).toContain("first 2 items only");
});

test("a faulty plan is refused with every fault, its line and a fix, before anything runs", async () => {
  const { run, cli, dir, calls } = await project(
    [
      "steps:",
      "  fine: { ask: Go. }",
      "  a: { ask: Go., atempts: 2 }",
      "  b: { value: fien }",
      "  c: { value: '1 +' }",
      "  d: { ask: Go., then: d }",
      "  e: { ask: Go., attempts: many }",
    ].join("\n"),
  );
  const refused = await run();
  expect(refused).toMatchObject({ code: 2, stdout: "" });
  expect(refused.stderr.match(/(?<=^plan\.yaml:)\d+/gm)).toEqual(["3", "4", "5", "6", "7"]);
  expect(refused.stderr).toMatch(/"attempts"[\s\S]*"fine"[\s\S]*limit/);
  const checked = await cli("check", "plan.yaml", "--json");
  expect([checked.code, checked.json().error.code, checked.json().error.faults.length]).toEqual([2, "BAD_PLAN", 5]);
  expect([calls, existsSync(join(dir, ".belay"))]).toEqual([[], false]);
});

test.each([
  [["run", "nothing.yaml"], /no file nothing.yaml/],
  [[...RUN, "--input", "x"], /name and a value/],
  [[...RUN, "--input", "x=1"], /x/],
  [[...RUN, "--budget", "usd=lots"], /must be a number/],
  [[...RUN, "--budget", "token=5"], /"tokens"/],
  [[...RUN, "--limit", "0"], /whole number/],
  [[...RUN, "--worker", "opnai/gpt-4o"], /openai/],
  [[...RUN, "--reuse", "gone"], /no runs?/],
  [[...RUN, "--dry-run", "--detach"], /--detach/],
  [["statsu"], /status/],
])("%j exits 2, and says why in words and as JSON", async (args, said) => {
  const { cli, calls } = await project(ASK);
  const { code, stderr, json } = await cli(...args, "--json");
  expect([code, stderr, calls]).toEqual([2, expect.stringMatching(said), []]);
  expect(json().error).toMatchObject({ code: expect.any(String), message: expect.stringMatching(said) });
});

test("a reader that closes the pipe does not stop the run", async () => {
  const { begin, json } = await project(ASK);
  const { child, done } = begin(...RUN);
  child.stdout.destroy();
  child.stderr.destroy();
  expect([(await done).code, (await json("status")).status]).toEqual([0, "done"]);
});

test("init writes a plan that runs as it says, and overwrites nothing", async () => {
  const dir = folder({ "belay.yaml": "worker: mock" });
  const made = await belay(dir, ["init"]);
  expect(made.stdout).toContain("Wrote plan.yaml");
  const suggested = /belay (run .*--worker mock.*)/.exec(made.stdout)?.[1] ?? "";
  const done = await belay(dir, suggested.split(" "));
  expect([done.json().total, done.stderr]).toEqual([83.9, expect.stringContaining("scripted")]);
  expect(await belay(dir, ["init"])).toMatchObject({ code: 2, stderr: expect.stringContaining("nothing was written") });
});

test("doctor tries the key without a call, and names the variable if it is wrong", async () => {
  const { cli, env, calls } = await project(ASK);
  expect(await cli("doctor")).toMatchObject({ code: 0, stdout: expect.stringMatching(/ok +worker openai/) });
  env.OPENAI_API_KEY = "sk-wrong-0123456789";
  const { code, json } = await cli("doctor", "--json");
  expect([code, json().ok, calls]).toEqual([1, false, []]);
  expect(json().checks.at(-1)).toMatchObject({ ok: false, detail: expect.stringContaining("OPENAI_API_KEY") });
});
