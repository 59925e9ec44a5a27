import { spawn, spawnSync } from "node:child_process";
import { once } from "node:events";
import { expect, onTestFinished, test } from "vitest";
import { CLI, until } from "../support/cli.js";
import { project, RUN } from "./project.js";

const PLAN = `steps: { a: { each: "[1, 2, 3, 4, 5]", concurrency: 1, ask: Go., output: { n: integer } } }`;
/** One refusal, three answers, and then silence. */
const model: Parameters<typeof project>[1] = ({ number }) =>
  number === 1 ? "no idea" : number < 5 ? { json: { n: 1 }, delayMs: 400 } : { hang: true };
const hasScript = spawnSync("script", ["--version"], { encoding: "utf8" }).stdout?.includes("util-linux");

test.runIf(hasScript)("a terminal shows live progress, and Ctrl-C there clears it and pauses", async () => {
  const { dir, env } = await project(PLAN, model);
  const terminal = spawn("script", ["-qefc", `exec "$NODE" "$CLI" ${RUN.join(" ")}`, "/dev/null"], {
    cwd: dir,
    env: { ...env, PATH: process.env.PATH, HOME: dir, TERM: "xterm", NODE: process.execPath, CLI },
  });
  onTestFinished(() => void terminal.kill());
  let screen = "";
  terminal.stdout.setEncoding("utf8").on("data", (text) => {
    screen += text;
  });
  await until(() => /3 of 5 done[\s\S]*last refusal/.test(screen));
  expect(screen).toMatch(/a: 3 of 5 done, [\d.]+\/(s|min), \w+ left\s+0 of 1 steps?, 4 calls, \d+ tokens, \$0\.0\d+/);
  terminal.stdin.write("\x03");
  expect((await once(terminal, "close"))[0]).toBe(3);
  expect(screen.split("\x1b[J").at(-1)).toMatch(/^Pausing.*\s+Run r is paused[\s\S]*Next: belay resume r\s*$/);
});

test("anywhere else, progress is plain lines", async () => {
  const { begin } = await project(PLAN, model);
  const { seen } = begin(...RUN);
  await until(() => seen.stderr.includes("a: 3 of 5 done"));
  expect(seen.stderr).toContain("a[0]: attempt 1 by openai/gpt-4o-mini refused");
  expect(seen.stderr).not.toContain("\x1b");
});
