/** A full disk and a read-only one: a small tmpfs, mounted where only the test's own processes see it. */
import { execFile, spawn, spawnSync } from "node:child_process";
import { once } from "node:events";
import { cpSync, rmSync, statfsSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { describe, expect, onTestFinished, test } from "vitest";
import { CLI, folder, write } from "../support/cli.js";
import {
  artifactsOf,
  doubling,
  doublingServer,
  expectClearError,
  expectValidReceipt,
  MODEL,
  storedIn,
  upTo,
  withEngine,
} from "./support.js";

const canMount =
  spawnSync("unshare", ["--mount", "mount", "-t", "tmpfs", "tmpfs", tmpdir()]).status === 0 &&
  spawnSync("nsenter", ["--version"]).status === 0;

async function smallDisk(files: Record<string, string | object>, env = {}) {
  const dir = folder();
  const keeper = spawn("unshare", ["--mount", "sh", "-c", 'mount -t tmpfs -o size=8m tmpfs "$0" && echo && cat', dir]);
  onTestFinished(() => void keeper.kill("SIGKILL"));
  const [said] = await Promise.race([once(keeper.stdout, "data"), once(keeper, "close")]);
  expect(String(said), "mounting a tmpfs").toBe("\n");
  const outside = `/proc/${keeper.pid}/root${dir}`;
  write(outside, files);
  const inside = (...argv: string[]) =>
    new Promise<{ code: number; stdout: string; stderr: string }>((resolve) => {
      const enter = ["--mount", `--target=${keeper.pid}`, "sh", "-c", 'cd "$0" && exec "$@"', dir];
      execFile(
        "nsenter",
        [...enter, ...argv],
        { env: { PATH: process.env.PATH, HOME: dir, ...env } },
        (error, stdout, stderr) => resolve({ code: error ? Number(error.code ?? Number.NaN) : 0, stdout, stderr }),
      );
    });
  const ballast = join(outside, "ballast");
  return {
    outside,
    belay: (...args: string[]) => inside(process.execPath, CLI, ...args),
    free: () => rmSync(ballast),
    fill(spareBytes = 0) {
      rmSync(ballast, { force: true });
      const { bavail, bsize } = statfsSync(outside);
      writeFileSync(ballast, Buffer.alloc(bavail * bsize - spareBytes));
    },
    remount: async (mode: "ro" | "rw") => expect((await inside("mount", "-o", `remount,${mode}`, dir)).code).toBe(0),
    /** SQLite cannot open a file by way of /proc, so the library is shown a copy. */
    copy() {
      const copy = folder();
      cpSync(join(outside, ".belay"), join(copy, ".belay"), { recursive: true });
      return copy;
    },
  };
}

const FULL = /the disk is full.*\nFree some space/;
const READ_ONLY = /read-only.*\nMake it writable/;
const RUN = ["run", "plan.yaml", "--id", "r", "--json"];

describe.skipIf(!canMount && process.env.CI !== "true")("with unshare, nsenter and the right to mount", () => {
  test("however little room there is at the start, the error says so, and the run finishes once there is more", async () => {
    const { plan, result } = doubling(2);
    const replies = result.map((n, at) => ({ step: `doubled[${at}]`, reply: { n } }));
    const disk = await smallDisk({ "plan.yaml": plan, "replies.yaml": replies });
    const run = () => disk.belay(...RUN, "--worker", "mock/replies.yaml");
    for (const pages of [0, 1, 2, 6, 10, 16, 19, 22, 25]) {
      rmSync(join(disk.outside, ".belay"), { recursive: true, force: true });
      disk.fill(pages * 4096);
      const failed = await run();
      expectClearError(failed, FULL, `with room for ${pages} pages`);
      disk.free();
      const ended = await (failed.stderr.includes("has started") ? disk.belay("resume", "r", "--json") : run());
      expect(JSON.parse(ended.stdout)).toMatchObject({ status: "done", result });
      await expectValidReceipt(disk.copy());
    }
  });

  test("a disk that fills in mid-run loses only the calls in flight", async () => {
    const { plan, result } = doubling(20, 1);
    const { env, asked } = await doublingServer(({ number }) => void (number === 10 && disk.fill()));
    const disk = await smallDisk({ "plan.yaml": plan }, env);
    expectClearError(await disk.belay(...RUN, ...MODEL), FULL);
    expectClearError(await disk.belay("resume", "r"), FULL);
    expectClearError(await disk.belay("run", "plan.yaml", ...MODEL), FULL);
    expect(JSON.parse((await disk.belay("status", "r", "--json")).stdout)).toMatchObject({ usage: { calls: 9 } });
    expect((await disk.belay("runs")).stdout).toMatch(/^r .*paused/m);
    expect((await disk.belay("verify", "r")).code).toBe(0);
    disk.free();
    const status = JSON.parse((await disk.belay("resume", "r", "--json")).stdout);
    expect(status).toMatchObject({ status: "done", result, usage: { calls: 20 }, unconfirmed: { calls: 1 } });
    expect(asked).toEqual([...upTo(10), ...upTo(20).slice(9)]);
    await expectValidReceipt(disk.copy());
  });

  test("an artifact's file that did not fit is written by the next resume", async () => {
    const answer = "x".repeat(1_000_000);
    const plan = { steps: { text: { ask: "Write." }, sure: { approve: "Sure?", needs: ["text"] } } };
    const disk = await smallDisk({ "plan.yaml": plan, answer });
    await disk.belay(...RUN, "--worker", "host");
    const [{ token }] = JSON.parse((await disk.belay("next", "r")).stdout).steps;
    disk.fill(350 * 4096);
    expectClearError(await disk.belay("submit", "r", "text", "--token", token, "--file", "answer"), FULL);
    disk.free();
    expect(JSON.parse((await disk.belay("status", "r", "--json")).stdout).steps[0].status).toBe("accepted");
    expect((await disk.belay("resume", "r")).code).toBe(3);
    expect(Object.keys(artifactsOf(disk.outside))).toEqual(["text.json"]);
    await expectValidReceipt(disk.copy());
  });

  test("a read-only folder takes no first run", async () => {
    const disk = await smallDisk({ "plan.yaml": doubling(1).plan });
    await disk.remount("ro");
    expectClearError(await disk.belay(...RUN, "--worker", "mock"), READ_ONLY);
  });

  test.each(["full", "read-only"])(
    "on a %s disk, a paused run is shown truly or not at all, and kept",
    async (state) => {
      const source = folder({ "plan.yaml": doubling(2).plan });
      await withEngine({ dir: source }, (engine) => engine.run("plan.yaml", { id: "r", worker: "host" }));
      const disk = await smallDisk({});
      cpSync(source, disk.outside, { recursive: true });
      const stored = storedIn(disk.outside);
      const message = state === "full" ? FULL : READ_ONLY;
      await (state === "full" ? disk.fill() : disk.remount("ro"));
      expectClearError(await disk.belay("resume", "r", "--worker", "mock"), message);
      expectClearError(await disk.belay("run", "plan.yaml", "--worker", "mock"), message);
      for (const [command, truth] of [
        ["status", /paused/],
        ["runs", /paused/],
        ["verify", /is valid/],
      ] as const) {
        const ended = await disk.belay(command, ...(command === "runs" ? [] : ["r"]));
        if (ended.code === 1) expectClearError(ended, message, command);
        else expect(ended.stdout).toMatch(truth);
        expect(ended.stderr).not.toContain("NOT valid");
      }
      expect(storedIn(disk.outside)).toEqual(stored);
      await (state === "full" ? disk.free() : disk.remount("rw"));
      expect((await disk.belay("resume", "r", "--worker", "mock")).code).toBe(0);
    },
  );
});
