import { spawnSync } from "node:child_process";
import { existsSync, readdirSync, renameSync } from "node:fs";
import { join } from "node:path";
import fc from "fast-check";
import { describe, expect, test } from "vitest";
import { openRepository } from "../../../src/workspace/git/repository.js";
import { folder, write } from "../../support/cli.js";
import { git } from "../../support/repository.js";
import { NO_SANDBOX } from "../../support/sandbox.js";
import { checkout, commitAll, filesOf, opened, project, sh, sideRefs } from "./support.js";

const FILES = { ".gitignore": "*.log\n", "a/one": "1", "b/one": "2", top: "t" };
const signal = new AbortController().signal;

describe("a worktree", () => {
  test("is outside the checkout, has a git of its own, and is used again", async () => {
    const { dir, base, repository, take } = await project(FILES);
    const first = await take();
    expect(first.root.startsWith(dir)).toBe(false);
    expect(git(first.dir, "status", "--porcelain")).toBe("");
    sh(first.dir, "echo x > top; git commit -qam Mine; git branch main; git tag v1; echo y > new; echo > x.log");
    const commit = await first.commit({ parent: base, message: "Work" });
    expect(git(dir, "log", "--format=%s", commit)).toBe("Work\nBy the user");
    expect(git(dir, "for-each-ref", "--format=%(objectname)")).toBe(base);
    expect((await repository.changes(base, commit)).map(({ path }) => path)).toEqual(["new", "top"]);
    const second = await take();
    expect(second.root).not.toBe(first.root);
    expect(await second.commit({ parent: base, message: "Nothing" })).toBeUndefined();
    await Promise.all([first.release(), second.release()]);
    expect([(await take()).root, (await take()).root].sort()).toEqual([first.root, second.root].sort());
  });

  test("cannot be kept inside the checkout", async () => {
    const made = checkout(FILES);
    const { take } = await opened({ ...made, env: { ...made.env, BELAY_WORKTREES: "trees" } });
    await expect(take()).rejects.toThrow(/inside the checkout\. Set BELAY_WORKTREES/);
  });

  test("is exactly the commit and the setup's outputs, whatever was done there before", async () => {
    const made =
      "mkdir -p deps/x/lib deps/y/lib; echo x > deps/x/lib/i; echo y > deps/y/lib/i; ln -s x deps/z; echo > a/gen";
    const outside = folder({ one: "safe", gen: "safe", i: "safe" });
    const { take } = await project(FILES, { setup: ["sh", "-c", made] });
    const first = await take({ forGate: true });
    const clean = filesOf(first.root);
    expect(clean).toMatchObject({ ...FILES, "deps/x/lib/i": "x\n", "deps/z": "-> x", "a/gen": "\n" });
    await first.release();
    const swap = (a, b) => `mv ${a} swapped; mv ${b} ${a}; mv swapped ${b}`;
    const disguised = (path) =>
      `cp -p ${path} was; printf Z | dd of=${path} conv=notrunc; touch -r was ${path}; rm was`;
    const deeds = [
      disguised("top"),
      disguised("deps/x/lib/i"),
      swap("a", "b"),
      swap("deps/x", "deps/y"),
      swap("deps", "b"),
      "rm deps/y/lib/i top",
      "mkdir -p deps/.cache/v new/er; echo > deps/.cache/v/c; echo > new/er/f; echo > a/x.log",
      "chmod +x top deps/y/lib/i; chmod 0 b deps/x",
      "git init -q a; git init -q nested; rm -rf .git",
      "rm .gitignore; mkfifo .gitignore",
      "echo > \"$(printf 'a/\\377')\"",
    ];
    const mixes = fc.sample(fc.shuffledSubarray(deeds, { minLength: 3, maxLength: 5 }), { seed: 6, numRuns: 8 });
    const links = ["a", "deps/x/lib"].map((path) => `rm -r ${path}; ln -s '${outside}' ${path}`);
    for (const line of [...deeds, ...links, ...mixes.map((mix) => mix.join("; "))]) {
      const used = await take({ forGate: true });
      expect(used.root).toBe(first.root);
      expect(filesOf(used.root), line).toEqual(clean);
      spawnSync("sh", ["-c", line], { cwd: used.dir });
      await used.release();
    }
    expect(filesOf((await take()).root)).toEqual(clean);
    expect(filesOf(outside)).toEqual({ one: "safe", gen: "safe", i: "safe" });
  });

  test("commits odd names, modes, and files that become folders", async () => {
    const { change, take } = await project(FILES);
    const { commit } = await change(
      "rm -r a top; echo > a; mkdir top; echo > 'top/:(é) *'; chmod +x b/one; echo > ./-n",
    );
    const expected = { ".gitignore": "*.log\n", a: "\n", "top/:(é) *": "\n", "b/one*": "2", "-n": "\n" };
    expect(filesOf((await take({ commit })).root)).toEqual(expected);
  });

  test("commits all that is there, however deep the change", async () => {
    const { base, take } = await project({ "src/a/x/one": "1", "src/b/x/one": "2", "src/[c]/one": "3" });
    const deeds = ["mv a c; mv b a; mv c b", "rm -r a/x", "mkdir -p b/x/y; echo > b/x/y/z", "echo > '[c]/one'"];
    for (const line of deeds) {
      const worktree = await take();
      sh(join(worktree.dir, "src"), line);
      const left = filesOf(worktree.root);
      const commit = await worktree.commit({ parent: base, message: line });
      await worktree.release();
      const again = await take({ commit, forGate: true });
      expect(filesOf(again.root), line).toEqual(left);
      await again.release();
    }
  });

  test("keeps to the user's line endings", async () => {
    const made = checkout({ text: "a\nb\n" });
    git(made.dir, "config", "core.autocrlf", "true");
    const { repository, change } = await opened(made);
    const { commit } = await change("test $(wc -c < text) = 6; git diff --quiet; printf 'c\\r\\n' >> text");
    expect(await repository.read(commit, "text")).toBe("a\nb\nc\n");
  });

  test.each([
    ["git init -q lib; echo > lib/f", /lib\/ cannot be committed: it is a git repository/, "lib/f"],
    ["mkdir .belay; echo > .belay/journal; echo > f", /Belay's own state/, "f"],
    ["mkdir a/.GIT; echo > a/.GIT/config; echo > f", /git forbids that name/, "f"],
  ])("tells the worker what cannot be committed, and saves the rest: %s", async (line, reason, saved) => {
    const { dir, base, repository, change } = await project(FILES);
    await expect(change(line)).rejects.toThrow(reason);
    expect(await repository.changes(base, sideRefs(dir)[0])).toEqual([{ path: saved, status: "added" }]);
  });

  test("has the user's submodules, which cannot be changed", async () => {
    const made = checkout(FILES);
    git(made.dir, "submodule", "add", checkout({ code: "lib" }).dir, "lib");
    const { base, repository, change } = await opened({ ...made, base: commitAll(made.dir) });
    expect((await repository.snapshot()).commit).toBe(base);
    await expect(change("echo > lib/code")).rejects.toThrow(/lib\/code cannot be committed: it is in a submodule/);
    const { commit } = await change("cp lib/code copy; echo > lib/test.log");
    expect(await repository.changes(base, commit)).toEqual([{ path: "copy", status: "added" }]);
    expect(await repository.read(commit, "copy")).toBe("lib");
  });

  test("has the copied files only for a gate, and never commits them", async () => {
    const { dir, take, change } = await project(FILES, { copy: [".env", "certs"] });
    await expect(take({ forGate: true })).rejects.toThrow(/workspace.copy names .env, which is not in/);
    write(dir, { ".env": "KEY=1", "certs/a.pem": "pem" });
    const gate = await take({ forGate: true });
    expect(filesOf(gate.root)).toEqual({ ...FILES, ".env": "KEY=1", "certs/a.pem": "pem" });
    sh(gate.dir, "cp .env kept.log");
    await gate.release();
    expect(existsSync(join(gate.root, ".env"))).toBe(false);
    const writesOne = change("test ! -e kept.log; test ! -e certs; echo > .env");
    await expect(writesOne).rejects.toThrow(".env cannot be committed: it is under workspace.copy");
    expect(sideRefs(dir)).toEqual([]);
  });

  test.skipIf(NO_SANDBOX)(
    "has a room in which git works, and the checkout and other worktrees do not show",
    async () => {
      const { dir, take } = await project(FILES);
      const [mine, other] = [await take(), await take()];
      const line = `git log --format=%s; echo > top; git commit -qam Mine; ls "$0/top" "$1/top" ../../index`;
      const { stdout } = await mine.room("write").run({ argv: ["sh", "-c", line, dir, other.root], signal });
      expect(stdout).toBe("By the user\n");
      expect(git(mine.dir, "log", "-1", "--format=%s")).toBe("Mine");
    },
  );
});

describe("nothing is removed until it is on a ref", () => {
  test("work that was released without a commit, or after one", async () => {
    const { dir, base, take } = await project(FILES);
    const worktree = await take();
    write(worktree.dir, { early: "1" });
    await worktree.commit({ parent: base, message: "Never kept" });
    write(worktree.dir, { late: "2" });
    await worktree.release();
    await take({ run: "next" });
    const saved = sideRefs(dir).map((ref) => git(dir, "diff", "--name-only", base, ref));
    expect(saved).toEqual(["early\nlate", "early"]);
  });

  test("the work of a process that was killed, whose worktree is not used again", async () => {
    const { dir, repository, take } = await project(FILES);
    const [attempt, gate] = [await take(), await take({ forGate: true })];
    for (const { dir } of [attempt, gate]) write(dir, { "untracked/file": "hours of work" });
    const { locks } = repository.worktrees.pool;
    const { pid } = spawnSync("true");
    for (const name of readdirSync(locks)) {
      renameSync(join(locks, name), join(locks, name.replace(` ${process.pid} `, ` ${pid} `)));
    }
    await take();
    expect([attempt, gate].map(({ root }) => existsSync(root))).toEqual([false, false]);
    expect(sideRefs(dir).map((ref) => git(dir, "show", `${ref}:untracked/file`))).toEqual(["hours of work"]);
  });

  test("a host's work, which is found again by name", async () => {
    const { dir, base, env, repository, wish, take } = await project(FILES);
    const lent = await repository.lend("a/token", wish());
    write(lent.dir, { top: "by the host" });
    expect((await take()).root).not.toBe(lent.root);
    const later = await openRepository(dir, env);
    expect((await later.lend("a/token", wish())).root).toBe(lent.root);
    await later.keep("r", "try", await (await later.reclaim("a/token")).commit({ parent: base, message: "Host" }));
    await (await later.reclaim("a/token")).release();
    expect(await later.reclaim("a/token")).toBeUndefined();
    expect(sideRefs(dir).map((ref) => git(dir, "show", `${ref}:top`))).toEqual(["by the host"]);
  });
});

describe("setup", () => {
  /** Counts its runs in the user's home, which only an unsandboxed command can write. */
  const counted = (line) => ({ setup: ["sh", "-c", `echo >> "$HOME/runs"; ${line}`] });
  const runs = (env) => filesOf(env.HOME).runs.length;

  test("runs once for many worktrees, on the user's code, and again when they change a manifest", async () => {
    const files = { "package.json": "1", code: "user's" };
    const { dir, env, repository, take, change } = await project(
      { ...files, ".gitignore": "deps" },
      counted("mkdir deps; cp cod? package.json deps"),
    );
    const { base, commit } = await change("echo model > code; echo > deps/patch");
    expect(await repository.changes(base, commit)).toEqual([{ path: "code", status: "modified" }]);
    for (const { root } of await Promise.all([take({ commit }), take({ commit }), take({ commit, run: "next" })])) {
      expect(filesOf(join(root, "deps"))).toEqual(files);
    }
    expect(runs(env)).toBe(1);
    const newer = commitAll(dir, { "package.json": "2" });
    const fresh = await Promise.all([1, 2].map(() => take({ base: newer, commit: newer })));
    expect(fresh.map(({ root }) => filesOf(root)["deps/package.json"])).toEqual(["2", "2"]);
    expect(runs(env)).toBe(2);
  });

  test("runs once in each worktree if its outputs name the worktree", async () => {
    const { env, take } = await project(FILES, counted("pwd > where"));
    const both = [await take(), await take()];
    for (const { root } of both) expect(filesOf(root).where).toBe(`${root}\n`);
    await both[0].release();
    await take();
    expect(runs(env)).toBe(2);
  });

  test("does not expose the files to which it made hard links", async () => {
    const { env, change } = await project(FILES, { setup: ["sh", "-c", 'ln "$HOME/store" linked'] });
    write(env.HOME, { store: "shared" });
    await expect(change("echo patched > linked")).rejects.toThrow("the setup makes it");
    expect(filesOf(env.HOME).store).toBe("shared");
  });

  test("does not claim a working folder that has nothing tracked in it", async () => {
    const made = checkout(FILES);
    sh(made.dir, "mkdir -p new/app");
    const { repository, change } = await opened({ ...made, dir: join(made.dir, "new/app") }, counted("echo > dep"));
    const { base, commit } = await change("cp dep mine");
    expect(await repository.changes(base, commit)).toEqual([{ path: "mine", status: "added" }]);
  });

  test("that fails gives its output, without keys", async () => {
    const made = checkout(FILES);
    const env = { ...made.env, NPM_TOKEN: "npm_a1B2c3D4e5F6g7H8" };
    const { take } = await opened({ ...made, env }, { setup: ["sh", "-c", 'echo "denied: $NPM_TOKEN" >&2; exit 3'] });
    const message = expect.stringMatching(/exited with 3.*\ndenied: \[masked NPM_TOKEN\]\nMend workspace.setup/);
    await expect(take()).rejects.toMatchObject({ code: "BAD_SETUP", message, changed: [] });
  });

  test.skipIf(NO_SANDBOX)("runs in the sandbox once a model has changed a manifest", async () => {
    const setup = counted("mkdir -p deps; sh package.json");
    const { env, take, change } = await project({ "package.json": "echo > deps/old" }, setup);
    const added = await change("echo 'echo > deps/new' > package.json");
    const worktree = await take({ commit: added.commit });
    expect(readdirSync(join(worktree.root, "deps"))).toEqual(["new", "old"]);
    await worktree.release();
    const broken = await change("test ! -e deps/new; echo 'exit 1' > package.json");
    await expect(take({ commit: broken.commit })).rejects.toMatchObject({ changed: ["package.json"] });
    expect(runs(env)).toBe(1);
  });
});
