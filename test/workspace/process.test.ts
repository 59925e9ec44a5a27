import { spawn } from "node:child_process";
import { once } from "node:events";
import { mkdtempSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { buildSync } from "esbuild";
import { afterAll, describe, expect, it, vi } from "vitest";
import { isDead, thisProcess } from "../../src/workspace/holder.js";
import { factsOf, sendSignal } from "../../src/workspace/proc.js";
import { runProcess } from "../../src/workspace/process.js";

const dir = mkdtempSync(join(tmpdir(), "belay-process-"));
afterAll(() => rmSync(dir, { recursive: true }));

const onLinux = process.platform === "linux";
const env = { PATH: process.env.PATH };
const run = (argv, rest = {}) =>
  runProcess({ argv, env, cwd: dir, stdin: "", signal: new AbortController().signal, ...rest });
const sh = (script, rest) => run(["sh", "-c", script], rest);
const isAlive = (pid) => sendSignal(pid, 0) && !factsOf(pid)?.zombie;
const eventually = (check) => vi.waitFor(check, { timeout: 60_000 });
const pidIn = (file) => eventually(() => Number(/\d+(?=\n)/.exec(readFileSync(join(dir, file), "utf8"))[0]));

/** A script for another Node process, which can import from src/workspace. */
function script(name, contents) {
  const outfile = join(dir, name);
  const stdin = { contents, resolveDir: join(import.meta.dirname, "../../src/workspace") };
  buildSync({ stdin, outfile, bundle: true, platform: "node", format: "esm" });
  return outfile;
}

describe("runProcess", () => {
  it("passes input, variables and arguments as they are", async () => {
    const argv = ["sh", "-c", 'cat; printf %s "$1$A" >&2; exit 3', "sh", "$(x) "];
    const stdin = "é😀".repeat(100_000);
    expect(await run(argv, { stdin, env: { ...env, A: "b" } })).toEqual({
      kind: "exited",
      code: 3,
      stdout: stdin,
      stderr: "$(x) b",
    });
  });

  it("does not mind unread input, and reports a signal", async () => {
    expect(await sh("kill -9 $$", { stdin: "x".repeat(1e6) })).toMatchObject({ kind: "killed", signal: "SIGKILL" });
  });

  it("ends a background child that holds the pipes", async () => {
    const { kind, stdout } = await sh("sleep 600 & echo $!");
    expect([kind, isAlive(Number(stdout))]).toEqual(["exited", false]);
  });

  it.for([
    ["ignores the request to stop", 'trap "" TERM;', true],
    ["is in another group", "timeout 600", onLinux],
    ["is in another session", "setsid", onLinux],
  ])("on abort, ends a child that %s", async ([name, prefix, applies], { skip }) => {
    skip(!applies);
    const controller = new AbortController();
    const running = sh(`echo begun; ${prefix} sh -c 'echo $$ > "${name}"; exec sleep 600' & wait`, {
      signal: controller.signal,
    });
    const pid = await pidIn(name);
    controller.abort();
    expect(await running).toMatchObject({ kind: "aborted", stdout: "begun\n" });
    expect(isAlive(pid)).toBe(false);
  });

  it("starts nothing once aborted", async () => {
    expect(await sh("echo ran", { signal: AbortSignal.abort() })).toEqual({ kind: "aborted", stdout: "", stderr: "" });
  });

  it("ends the tree when the engine is killed", async () => {
    const line = `cat; ${onLinux ? "timeout 600" : ""} sh -c 'echo $$ > orphan; exec sleep 600' & wait`;
    const engine = script(
      "engine.mjs",
      `import { runProcess } from "./process.js";
       runProcess({ argv: ["sh", "-c", process.argv[2]], env: process.env, cwd: ".", stdin: "", signal: new AbortController().signal });`,
    );
    const child = spawn(process.execPath, [engine, line], { cwd: dir, env });
    const pid = await pidIn("orphan");
    expect(isAlive(pid)).toBe(true);
    child.kill("SIGKILL");
    await eventually(() => expect(isAlive(pid)).toBe(false));
  });

  it("stops endless output, and says so", async () => {
    expect(await sh("yes >&2")).toEqual({ kind: "overflow", reason: expect.stringContaining("16 MB to stderr") });
  });

  it.each([
    ["was not found", ["./absent"], {}],
    ["chmod +x", ["./plain"], {}],
    ["NUL", ["echo", "a\0"], {}],
    ["too large", ["echo", "x".repeat(4e6)], {}],
    ["working folder", ["echo"], { cwd: join(dir, "gone") }],
    ["names no program", [], {}],
  ])("says why it cannot start: %s", async (reason, argv, rest) => {
    writeFileSync(join(dir, "plain"), "echo");
    expect(await run(argv, rest)).toEqual({ kind: "unstartable", reason: expect.stringContaining(reason) });
  });
});

describe("isDead", () => {
  it("knows a live holder from a dead one, a reused pid and another machine's", async () => {
    const file = script(
      "holder.mjs",
      'import { thisProcess } from "./holder.js"; console.log(JSON.stringify(thisProcess())); process.stdin.resume();',
    );
    const child = spawn(process.execPath, [file]);
    const holder = JSON.parse(String(await once(child.stdout, "data")));
    expect([isDead(thisProcess()), isDead(holder)]).toEqual([false, false]);
    expect(isDead({ ...holder, started: holder.started.replace(/\d+$/, "1") })).toBe(true);
    child.stdin.end();
    await once(child, "exit");
    expect([isDead(holder), isDead({ ...holder, machine: "elsewhere" })]).toEqual([true, false]);
  });

  it.runIf(onLinux)("counts a zombie and a holder from before a reboot as dead", async () => {
    const parent = spawn("sh", ["-c", "sleep 600 & echo $! > zombie; exec sleep 600"], { cwd: dir });
    const pid = await pidIn("zombie");
    await eventually(() => expect(readFileSync(`/proc/${parent.pid}/comm`, "utf8")).toBe("sleep\n"));
    const holder = { ...thisProcess(), pid, started: thisProcess().started.replace(/\d+$/, factsOf(pid).startTicks) };
    expect([isDead(holder), isDead({ ...holder, started: `earlier-${holder.started}` })]).toEqual([false, true]);
    process.kill(pid);
    await eventually(() => expect(isDead(holder)).toBe(true));
    parent.kill();
  });
});
