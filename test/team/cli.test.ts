import { readdirSync } from "node:fs";
import { describe, expect, test } from "vitest";
import { belay, folder } from "../support/cli.js";
import { repository } from "../support/repository.js";
import { NO_SANDBOX } from "../support/sandbox.js";
import { CHECK, FILES, OBJECTIVE, script } from "./rig.js";

test("a dry run works in any folder, takes every spelling, and creates nothing", async () => {
  const [here, target] = [folder(), folder({ Makefile: "test:\n" })];
  const flags = [
    "--dryRun",
    `--target-path=${target}`,
    "--allowedScope=src",
    "--forbidden-scope",
    "lib",
    "--max-cycles=1",
  ];
  const { code, stdout } = await belay(here, ["team", "--objective", OBJECTIVE, "--pipeline", "High-Risk", ...flags]);
  expect(code).toBe(0);
  expect(stdout).toMatch(/^Run: orch-run-team-.*Checks: make test.*--- implementer\nMake sum add its numbers/s);
  expect(stdout).toMatch(/Change only these files: src\nLeave these files as they are: \*\*\/lib/);
  expect([readdirSync(here), readdirSync(target)]).toEqual([[], ["Makefile"]]);
});

test("a writer outside a repository aborts with exit code 2", async () => {
  const { code, stderr } = await belay(folder(), ["delegate", "--objective", OBJECTIVE, "--worker", "mock"]);
  expect(code).toBe(2);
  expect(stderr).toMatch(/^DSH_WRITE_ABORTED: NOT_A_GIT_REPOSITORY\n.*git init/);
});

describe.skipIf(NO_SANDBOX)("with a sandbox (needs bubblewrap)", () => {
  test("a team that runs out of budget is resumed, and its records and cost are read from the journal", async () => {
    const { dir, env } = repository(FILES);
    const flags = ["--pipeline", "complex", "--check", CHECK, "--worker", script(), "--budget", "calls=3"];
    const paused = await belay(dir, ["team", "--objective", OBJECTIVE, ...flags], env);
    expect(paused.code).toBe(3);
    expect(paused.stdout).toMatch(/PIPELINE PAUSED.*NOT VERIFIED/s);
    expect((await belay(dir, ["resume", "--budget", "calls=9"], env)).code).toBe(0);

    const { status, usage, team } = (await belay(dir, ["team", "--report", "--json"], env)).json();
    expect({ status, calls: usage.calls }).toEqual({ status: "done", calls: 5 });
    expect(team.records.map(({ role }) => role).join()).toBe(
      "DSH_PLANNER,DSH_IMPLEMENTER,DSH_CODE_REVIEWER,DSH_VERIFIER",
    );
    expect(paused.stdout).toContain(`ORCHESTRATION RUN ID: ${team.records[0].id}`);
  });
});
