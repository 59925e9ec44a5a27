import { existsSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { isAlive, project, RUN } from "../cli/project.js";
import { folder, until } from "../support/cli.js";
import { MCP_SERVER } from "../support/mcp-server.mjs";
import { git, makeRepository } from "../support/repository.js";
import { NO_SANDBOX } from "../support/sandbox.js";
import { rig } from "./rig.js";

const SETTINGS = {
  "belay.yaml": {
    worker: "openai/gpt-4o-mini",
    mcp: { shop: { command: process.execPath, args: [MCP_SERVER], env: { CALLS: "calls.log" } } },
  },
};
const ASK = "{ steps: { a: { ask: Look it up., tools: [shop/*] } }, result: a }";
const FIND = { name: "shop__find", input: { topic: "A1" } };

const toolCalls = (dir) =>
  existsSync(join(dir, "calls.log")) ? readFileSync(join(dir, "calls.log"), "utf8").trim().split("\n") : [];
const shop = (model?) => rig({ files: SETTINGS, model });
/** A model that makes these calls, one a turn, and then answers. */
const making =
  (calls, answer: object | string = "Done.") =>
  ({ results }) =>
    calls[results.length] ? { calls: [calls[results.length]] } : answer;

describe("a tool step", () => {
  test("gives the tool's result, fails with its error, and is refused before the run if there is no such tool", async () => {
    const { run, dir } = await shop();
    const done = await run(`
      steps:
        sums: { each: "[1, 2]", tool: shop/add, with: { a: item, b: "10" }, output: { sum: integer } }
        bad: { tool: shop/fail, tolerate: true }
      result: "[sums, outcome(bad).reason]"`);
    expect(done.result).toEqual([[{ sum: 11 }, { sum: 12 }], expect.stringContaining("no such order")]);
    const misspelt = run("steps: { a: { tool: shop/add }, b: { tool: shop/fnd, needs: [a] } }", { id: "s" });
    await expect(misspelt).rejects.toThrow('Did you mean "find"?');
    expect(toolCalls(dir)).toHaveLength(3);
  });

  const crashing = (rest = "") => `{ steps: { a: { tool: shop/crash, with: { once: "'once'" }${rest} } }, result: a }`;

  test("whose outcome is unknown pauses the run, until a person has it called again", async () => {
    const { run, engine, dir } = await shop();
    expect(await run(crashing())).toMatchObject({ status: "paused", next: "belay retry r a" });
    expect(await engine.resume("r")).toMatchObject({ status: "paused" });
    expect(toolCalls(dir)).toEqual(["crash"]);
    expect(await engine.retry("r", { step: "a" })).toMatchObject({ status: "done", result: "Sent." });
  });

  test("that is idempotent is simply called again", async () => {
    const { run, dir } = await shop();
    expect(await run(crashing(", idempotent: true"))).toMatchObject({ status: "done", result: "Sent." });
    expect(toolCalls(dir)).toEqual(["crash", "crash"]);
  });
});

describe("a model with tools", () => {
  test("must quote what a tool returned in that attempt, and not its own words that an error repeats", async () => {
    const answer = (quote) => ({ calls: [{ name: "answer", input: { quote } }] });
    const replies = [
      { calls: [FIND, { name: "one day", input: {} }] },
      answer("one day"),
      answer("five working days"),
      { calls: [FIND] },
      answer("five working days"),
    ];
    const { run, calls } = await shop(() => replies.shift());
    const done = await run(`
      steps:
        a:
          ask: How long does a refund take?
          tools: [shop/find]
          output: { quote: string }
          gates: [{ quote: { text: output.quote, in: tool_results } }]
      result: a.quote`);
    expect(done).toMatchObject({ status: "done", result: "five working days", usage: { calls: 5 } });
    expect(calls.map(({ results }) => results.length)).toEqual([0, 2, 0, 0, 1]);
  });

  test("is told of a bad call, cannot reach a tool that its step does not name, and may give up", async () => {
    const bad = [
      { name: "shop/crash", input: {} },
      { name: "shell", input: { command: "ls" } },
      { ...FIND, input: "{" },
    ];
    const { run, calls, dir } = await shop(making(bad, { json: { blocked: "No tool fits." } }));
    const failed = await run(ASK.replace("*", "find"));
    expect(failed).toMatchObject({
      status: "failed",
      steps: [{ status: "blocked" }],
      reason: expect.stringContaining("No tool fits."),
    });
    expect(calls[3].results).toEqual([/no tool/, /no tool/, /JSON object/].map((text) => expect.stringMatching(text)));
    expect(JSON.stringify(calls[0].body.messages)).toContain("blocked");
    expect(toolCalls(dir)).toEqual([]);
  });

  test("that ends with a remark where a shape is due is reminded once, and keeps its work", async () => {
    const replies = [{ calls: [FIND] }, "I found it.", "", { calls: [FIND] }, "", { json: { days: 5 } }];
    const { run, calls } = await shop(() => replies.shift());
    expect(await run(ASK.replace("ask:", "output: { days: integer }, ask:"))).toMatchObject({ result: { days: 5 } });
    expect(calls.map(({ prompt }) => prompt.includes("no final answer"))).toEqual([
      false,
      false,
      true,
      false,
      false,
      true,
    ]);
    expect(calls[5].results).toHaveLength(1);
  });

  test("loses no turn and no attempt to an outage", async () => {
    const model = making([FIND, FIND]);
    const { run, calls, dir } = await shop((call) => (call.number === 2 ? { status: 503 } : model(call)));
    expect(await run(ASK.replace("ask:", "attempts: 1, ask:"))).toMatchObject({ result: "Done.", usage: { calls: 3 } });
    expect(calls.map(({ results }) => results.length)).toEqual([0, 1, 1, 2]);
    expect(toolCalls(dir)).toHaveLength(2);
  });

  test("is stopped by the budget, and goes on from the same turn when given more", async () => {
    const { run, engine, calls, dir } = await shop(making([FIND, FIND, FIND]));
    const paused = await run(ASK, { budget: { calls: 2 } });
    expect(paused).toMatchObject({ status: "paused", waiting: [{ cause: "budget" }], usage: { calls: 2 } });
    expect(await engine.resume("r", { budget: { calls: 4 } })).toMatchObject({ result: "Done." });
    expect(calls.map(({ results }) => results.length)).toEqual([0, 1, 2, 3]);
    expect(toolCalls(dir)).toHaveLength(3);
  });

  test("has a limit on its turns in each attempt", async () => {
    const { run, calls } = await shop(() => ({ calls: [FIND] }));
    const failed = await run(ASK.replace("ask:", "max_turns: 3, attempts: 2, ask:"));
    expect(failed).toMatchObject({ status: "failed", reason: expect.stringContaining("3 turns") });
    expect(calls.map(({ results }) => results.length)).toEqual([0, 1, 2, 0, 1, 2]);
  });
});

test("a server that takes a call and never sends a byte is an outage, and uses no attempt", async () => {
  const { run } = await rig({ model: ({ number }) => (number === 1 ? { hang: true } : "Done.") });
  const done = await run("{ steps: { a: { ask: Go., attempts: 1, timeout: 2s } }, result: a }");
  expect(done).toMatchObject({ status: "done", result: "Done." });
});

describe.skipIf(NO_SANDBOX)("a model in a repository (skipped where there is no sandbox)", () => {
  const FILES = { "sum.sh": "echo $((2 - 3))\r\n", "check.sh": "grep -q + sum.sh\n", ".gitignore": "calls.log" };
  const FIX = `
    steps:
      fix: { ask: Mend the sum., write: [sum.sh, notes], tools: [shop/*], gates: [{ command: sh check.sh }] }
    result: fix`;
  const EDIT = { name: "edit", input: { path: "sum.sh", old: "-", new: "+" } };
  const shell = (command) => ({ name: "shell", input: { command } });

  test("reads, searches, edits and runs, and leaves one commit on the branch and the checkout as it was", async () => {
    const made = [
      { name: "search", input: { pattern: "echo" } },
      shell("sh check.sh"),
      EDIT,
      { name: "read", input: { path: "sum.sh" } },
    ];
    const { dir, env, calls } = await project(FIX, making(made), { ...FILES, ...SETTINGS });
    const { engine } = await rig({ dir, env: { ...env, PATH: process.env.PATH, BELAY_WORKTREES: folder() } });
    makeRepository(dir);
    expect(await engine.run("plan.yaml", { id: "r" })).toMatchObject({
      status: "done",
      result: "Done.",
      usage: { calls: 5 },
    });
    expect(calls[4].results).toEqual([
      "sum.sh:1:echo $((2 - 3))",
      "[Exit code 1.]",
      "Changed sum.sh in 1 place.",
      "echo $((2 + 3))",
    ]);
    expect(git(dir, "show", "belay/r:sum.sh")).toBe("echo $((2 + 3))\r");
    expect(git(dir, "rev-list", "--count", "HEAD..belay/r")).toBe("1");
    expect(git(dir, "status", "--porcelain")).toBe("");
    expect(await engine.verify("r")).toMatchObject({ valid: true });
  });

  test("keeps its edits and repeats no recorded call after two kills, and its MCP server dies with the engine", async () => {
    const made = [
      shell("echo once >> notes"),
      { name: "shop__linger", input: {} },
      { name: "shop__hang", input: {} },
      EDIT,
    ];
    const model = making(made);
    const { dir, env, begin, json, calls } = await project(
      FIX,
      (call) => (call.number === 3 ? { hang: true } : model(call)),
      { ...FILES, ...SETTINGS },
    );
    env.BELAY_WORKTREES = folder();
    makeRepository(dir);
    const kill = async ({ child, done }, when) => {
      await until(when);
      child.kill("SIGKILL");
      await done;
    };
    await kill(begin(...RUN), () => calls.length === 3);
    await until(() => !JSON.parse(calls[2].results[1]).pids.some(isAlive));
    await kill(begin("resume"), () => toolCalls(dir).includes("hang"));

    expect(await json("resume")).toMatchObject({ status: "done", usage: { calls: 5 } });
    expect(calls.map(({ results }) => results.length)).toEqual([0, 1, 2, 2, 3, 4]);
    expect(calls[4].results[2]).toMatch(/may or may not have taken effect/);
    expect(toolCalls(dir)).toEqual(["linger", "hang"]);
    expect(git(dir, "show", "belay/r:notes", "belay/r:sum.sh")).toBe("once\necho $((2 + 3))\r");
  });
});
