import { execFileSync } from "node:child_process";
import { chmodSync, existsSync, readFileSync, renameSync, statSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, onTestFinished, test, vi } from "vitest";
import { openEngine } from "../../src/index.js";
import { apply } from "../../src/workspace/git/apply.js";
import { CLI, folder, write } from "../support/cli.js";
import { git } from "../support/repository.js";
import { NO_SANDBOX } from "../support/sandbox.js";
import { checkout, filesOf, opened, sh, sideRefs, stateOf } from "./git/support.js";

vi.mock("node:fs", async (original) => {
  const fs = await original();
  return { ...fs, renameSync: vi.fn(fs.renameSync) };
});

const FILES = { ".gitignore": "*.log\n", edit: "1\n", other: "1\n", "old/deep/file": "1", "dir/a": "1", leaf: "1" };
const CHANGE =
  "echo 2 > edit; rm -r old dir leaf; echo > dir; mkdir -p leaf new/er; ln -s ../edit leaf/link; echo > new/er/run; chmod +x new/er/run; echo > .gitignore; echo > x.log";

describe("applying", () => {
  async function changed(line = CHANGE, made = checkout(FILES)) {
    const { dir, repository, change, take } = await opened(made);
    const { base, commit } = await change(line);
    const expected = filesOf((await take({ commit })).root);
    return { dir, expected, apply: () => apply(repository.git, { base, head: commit }, folder()) };
  }

  test("changes the working files alone, keeps the user's other edits, and knows when it is done", async () => {
    const { dir, expected, apply } = await changed();
    write(dir, { other: "mine", edit: "2\n" });
    const before = stateOf(dir);
    expect((await apply()).written).toHaveLength(8);
    expect(stateOf(dir)).toEqual({ ...before, files: { ...expected, other: "mine" } });
    expect(existsSync(join(dir, "old"))).toBe(false);
    expect(await apply()).toEqual({ written: [] });
  });

  test("refuses every kind of overlap, and writes nothing", async () => {
    const { dir, apply } = await changed();
    sh(dir, `echo mine > edit; echo mine > x.log; echo > dir/mine; ln -s '${folder()}' new; echo 2 > old/deep/file`);
    const before = stateOf(dir);
    expect(await apply()).toEqual({ overlaps: ["dir", "edit", "new/er/run", "old/deep/file", "x.log"] });
    expect(stateOf(dir)).toEqual(before);
  });

  test("undoes what it has done when a later file cannot be written", async () => {
    const { dir, apply } = await changed();
    const before = stateOf(dir);
    const rename = vi.mocked(renameSync).getMockImplementation();
    onTestFinished(() => void vi.mocked(renameSync).mockImplementation(rename));
    vi.mocked(renameSync).mockImplementation((from, to) => {
      if (to === join(dir, "x.log")) throw new Error("ENOSPC: no space left on device");
      rename(from, to);
    });
    await expect(apply()).rejects.toThrow(/x.log cannot be written, so nothing was applied: ENOSPC/);
    expect(stateOf(dir)).toEqual(before);
    expect(existsSync(join(dir, "new"))).toBe(false);
  });

  test("keeps a file's line endings and permissions", async () => {
    const made = checkout(FILES);
    git(made.dir, "config", "core.autocrlf", "true");
    write(made.dir, { edit: "1\r\n" });
    chmodSync(join(made.dir, "edit"), 0o600);
    const { dir, apply } = await changed("printf '2\\r\\n' >> edit", made);
    expect(await apply()).toEqual({ written: ["edit"] });
    expect([filesOf(dir).edit, statSync(join(dir, "edit")).mode & 0o777]).toEqual(["1\r\n2\r\n", 0o600]);
  });
});

describe.skipIf(NO_SANDBOX)("a run's changes", () => {
  async function ran(more = {}) {
    const { dir, env } = checkout({ edit: "1\n", other: "1\n" });
    write(dir, { other: "uncommitted\n" });
    const engine = await openEngine({ dir, env, durability: "process" });
    onTestFinished(() => engine.close());
    await engine.run({ steps: { change: { run: "echo 2 > edit", access: "write" }, ...more } }, { id: "r" });
    return { dir, engine };
  }

  test("leave out the user's own edits, and are refused where the user has edited since", async () => {
    const { dir, engine } = await ran();
    expect(await engine.diff("r")).toMatchObject({
      files: [{ path: "edit", status: "modified" }],
      diff: expect.stringContaining("-1\n+2\n"),
    });
    write(dir, { edit: "mine" });
    await expect(engine.apply("r")).rejects.toThrow(/^Nothing was applied.*\n {2}edit\n.*cherry-pick \w+\.\.belay\/r/);
    await engine.run({ steps: { n: { value: "1" } } }, { id: "plain" });
    await expect(engine.diff("plain")).rejects.toThrow(/has no branch/);
  });

  test("are printed byte for byte, in a file that is not UTF-8 too", async () => {
    const { dir } = await ran({ latin: { needs: ["change"], run: "printf 'caf\\351\\n' > other", access: "write" } });
    execFileSync("git", ["apply"], { cwd: dir, input: execFileSync(process.execPath, [CLI, "diff"], { cwd: dir }) });
    expect(readFileSync(join(dir, "other"), "latin1")).toBe("café\n");
  });

  test("are applied from a run that failed only when asked", async () => {
    const { dir, engine } = await ran({ then: { needs: ["change"], run: "echo 3 > edit; false", access: "write" } });
    await expect(engine.apply("r")).rejects.toThrow(/not done \(failed\).*--partial/);
    expect(await engine.apply("r", { partial: true })).toMatchObject({ written: ["edit"] });
    expect(filesOf(dir).edit).toBe("2\n");
  });

  test("outlast a clean-up, as does a host's unfinished work, until the run is named", async () => {
    const { dir, engine } = await ran({ then: { needs: ["change"], ask: "Go on.", worker: "host", access: "write" } });
    const [{ workspace }] = (await engine.claim("r")).steps;
    write(workspace, { draft: "half done" });
    await expect(engine.clean({ run: "r" })).rejects.toThrow(/belay cancel r/);
    expect((await engine.clean()).left).toEqual([{ path: workspace, reason: expect.stringContaining("host") }]);
    await engine.cancel("r");
    expect(await engine.clean({ run: "r", dryRun: true })).toMatchObject({ worktrees: 1, left: [] });
    expect(existsSync(workspace)).toBe(true);
    await engine.clean();
    expect(existsSync(workspace)).toBe(false);
    expect(git(dir, "show", `${sideRefs(dir).find((ref) => ref.includes("interrupted"))}:draft`)).toBe("half done");
    expect(git(dir, "show", "belay/r:edit")).toBe("2");
    await engine.clean({ run: "r" });
    expect(git(dir, "for-each-ref", "--format=%(refname)")).toBe("refs/heads/main");
  });
});
