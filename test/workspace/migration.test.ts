import { expect, test } from "vitest";
import { belay, folder } from "../support/cli.js";
import { NO_SANDBOX } from "../support/sandbox.js";
import { migrate } from "./git/migration.mjs";
import { checkout, filesOf } from "./git/support.js";

test.skipIf(NO_SANDBOX)(
  "a migration with eight writers, conflicts and a kill ends green on one branch, and the checkout is as it was",
  async () => expect(await migrate(folder(), 24)).toMatchObject({ commits: 24 }),
  300_000,
);

test.skipIf(NO_SANDBOX)(
  "the migrate template runs as it says, and can be looked at, applied and cleared up",
  async () => {
    const { dir, env } = checkout({ "README.md": "Mine" });
    const cli = (line) => belay(dir, line.split(" "), env);
    expect(await cli("init --template migrat")).toMatchObject({
      code: 2,
      stderr: expect.stringContaining("choices are starter, extract, migrate"),
    });
    const suggested = /belay (run .*)/.exec((await cli("init --template migrate")).stdout)?.[1];
    expect(await cli(`${suggested} --id m`)).toMatchObject({ code: 0 });
    expect((await cli("diff --stat")).stdout).toMatch(/extension.mjs.*\n.*month.mjs.*\n 2 files changed/);
    expect((await cli("apply")).stdout).toContain("Applied run m to 2 files.");
    expect(filesOf(dir)["migrate-sample/src/month.mjs"]).toContain("slice(5, 7)");
    expect((await cli("clean m")).stdout).toMatch(
      /Removed \d worktrees.*\nDeleted belay\/m \(at \w+\) and \d+ side refs/,
    );
  },
);
