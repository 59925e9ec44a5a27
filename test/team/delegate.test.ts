import { existsSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { write } from "../support/cli.js";
import { git } from "../support/repository.js";
import { NO_SANDBOX } from "../support/sandbox.js";
import { ACCOUNT, CHECK, edit, FILES, finding, PASS, PLAN, project, put } from "./rig.js";

/** Through the shell, which no file tool's own refusal can stop. */
const overwrite = (file: string) => ({
  calls: [{ shell: { command: `mkdir -p $(dirname ${file}); echo '{}' > ${file}` } }],
  reply: ACCOUNT,
});

describe.skipIf(NO_SANDBOX)("one role (needs bubblewrap)", () => {
  test("a reader cannot write, by a tool or through its shell", async () => {
    const { dir, delegate } = project();
    const calls = [put("sum.js"), { shell: { command: "echo x > sum.js" } }, { shell: { command: "cat sum.js" } }];
    const done = await delegate({ mode: "INDEPENDENT_REVIEW" }, [{ step: "code_reviewer", calls, reply: PASS }]);
    expect(await done.transcript("code_reviewer")).toMatch(/Read-only file system.*a - b/s);
    expect(done.branch.head).toBe(done.branch.base);
    expect(readFileSync(join(dir, "sum.js"), "utf8")).toBe(FILES["sum.js"]);
  });

  test("a change outside the allowed scope, or inside the forbidden one, is refused", async () => {
    const attempts = ["sum.js", "docs/use.md", "docs/new.md"].map(overwrite);
    const options = { allowedScope: "docs/, *.{md,txt}", forbiddenScope: "use.md" };
    const done = await project().delegate(options, [{ step: "implementer", attempts }]);
    expect(done.records[0].refusals).toEqual([
      expect.stringContaining("sum.js (modified) is outside"),
      expect.stringContaining("docs/use.md (modified) is protected"),
    ]);
    expect(done.read("docs/new.md")).toBe("{}");
  });

  test("a writer can weaken neither a test that the final gate runs, nor a role, nor the setup", async () => {
    const { team } = project({ "test/sum.test.sh": `${CHECK}\n`, Makefile: "test:\n\tsh test/sum.test.sh\n" });
    const attempts = ["test/sum.test.sh", "belay/roles/verifier.yaml", "package.json"].map(overwrite);
    const done = await team({ pipeline: "trivial", setup: "test ! -e package.json" }, [
      { step: "implementer", attempts },
    ]);
    expect(done.records[0].refusals).toEqual([
      expect.stringContaining("is an existing test"),
      expect.stringContaining("is protected"),
      expect.stringContaining("The setup exited with 1"),
    ]);
    expect(done.branch.head).toBe(done.branch.base);
  });

  test("a handoff over its limits is refused", async () => {
    const attempts = [{ reply: { ...PLAN, steps: Array(21).fill(PLAN.steps[0]) } }, { reply: PLAN }];
    const done = await project().delegate({ role: "planner" }, [{ step: "planner", attempts }]);
    expect(done.records[0]).toMatchObject({ handoff: PLAN, refusals: [expect.stringContaining("20")] });
  });

  test("shell characters, holes and new lines in the user's words stay text", async () => {
    const { dir, delegate } = project();
    const words = "Say \"$(touch made)\" `touch made`; {{ 1 + 1 }}\nand 'more'";
    const done = await delegate({ objective: words, findings: words, constraints: words, check: [CHECK] });
    expect((await done.show("implementer")).prompt.split(words)).toHaveLength(4);
    expect(git(dir, "diff", "--name-only", "main", done.branch.name)).toBe("sum.js");
    expect(existsSync(join(dir, "made"))).toBe(false);
  });

  test("credentials.ts is ordinary source, secrets stay behind, and no worktree is left in the project", async () => {
    const { dir, delegate } = project();
    write(dir, { "credentials.ts": "old\n", ".env": "KEY=1\n" });
    const before = git(dir, "status", "--porcelain");
    const calls = [{ edit: { path: "credentials.ts", old: "old", new: "new" } }];
    const done = await delegate({}, [{ step: "implementer", calls, reply: ACCOUNT }]);
    expect(done.read("credentials.ts")).toBe("new");
    expect(git(dir, "ls-tree", "--name-only", done.branch.name)).not.toContain(".env");
    expect(git(dir, "status", "--porcelain")).toBe(before);
    expect(git(dir, "worktree", "list").split("\n")).toHaveLength(1);
  });

  test("a record's worktree path carries the work from implementer to verifier to fixer", async () => {
    const { dir, delegate } = project();
    const made = await delegate({ check: ["grep -q Number sum.js"] });
    expect(made).toMatchObject({ status: "failed", why: expect.stringContaining("grep -q Number") });
    expect(made.records[0].id).toBe(made.run);
    const [worktreePath, baseCommit] = ["WORKTREE PATH", "BASE COMMIT"].map(
      (label) => new RegExp(`${label}: (.*)`).exec(made.text)[1],
    );

    const judged = await delegate({ role: "verifier", worktreePath }, [{ step: "verifier", reply: finding("a + b") }]);
    expect(judged).toMatchObject({ status: "failed", why: "standing: a blocking finding remains" });

    const fix = [{ step: "fixer", calls: [edit("a + b", "Number(a) + b")], reply: ACCOUNT }];
    for (const from of [{ worktreePath, baseCommit }, { baseCommit: worktreePath }]) {
      const fixed = await delegate({ role: "DSH_FIXER", ...from }, fix);
      expect(fixed.read("sum.js")).toContain("Number(a) + b");
      // What a model wrote never becomes a base, which is set up outside the sandbox.
      expect(fixed.branch.base).toBe(git(dir, "rev-parse", "main"));
    }
  });

  test("a base commit leaves out what came after it", async () => {
    const { dir, delegate } = project();
    write(dir, { "sum.js": "later\n" });
    git(dir, "commit", "-qam", "Later");
    expect((await delegate({ baseCommit: "HEAD~1" })).read("sum.js")).toContain("a + b");
  });

  test("a branch that cannot be made, and work that cannot be recorded, abort in the original's words", async () => {
    const { dir, delegate } = project();
    git(dir, "branch", "belay");
    await expect(delegate()).rejects.toThrow(/^DSH_WRITE_ABORTED: WORKTREE_CREATION_FAILED\n.*cannot be made/);
    write(dir, { ".git/index": "damaged" });
    await expect(delegate()).rejects.toThrow(/^DSH_WRITE_ABORTED: DIRTY_WORKSPACE_SNAPSHOT_FAILED\n/);
  });
});
