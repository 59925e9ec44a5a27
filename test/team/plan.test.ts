import { describe, expect, test } from "vitest";
import { riskOf } from "../../src/formats/team/choice.js";
import { allowedGlobs, forbiddenGlobs } from "../../src/formats/team/scopes.js";
import { project } from "./rig.js";

describe("mistakes fall towards safety", () => {
  test.each([
    ["delegate", { role: "DSH_PLANER" }, 'There is no role "DSH_PLANER". Did you mean "PLANNER"?'],
    ["delegate", { role: "DSH_REVIEWER" }, /CODE_REVIEWER/],
    ["delegate", { role: "DSH_PEN_TESTER" }, /no role .* belay\/roles/],
    ["delegate", { role: "" }, /no role/],
    ["delegate", { mode: "READ_ONLY_AUDT" }, 'Did you mean "READ_ONLY_AUDIT"?'],
    ["team", { pipeline: "audti" }, 'Did you mean "AUDIT"?'],
    ["team", { roleWorker: [["fixr", "mock"]] }, 'Did you mean "FIXER"?'],
    ["team", { objective: " " }, /--objective/],
    ["team", { pipeline: "audit", check: ["true"] }, /nothing would run --check/],
    ["delegate", { noWorktree: true }, /--noWorktree is refused/],
    ["delegate", { worktreePath: "../elsewhere" }, /not the work of a run/],
    ["delegate", { baseCommit: "--all" }, /no such commit/],
    ["delegate", { allowedScope: "src,../other" }, /outside/],
  ])("%s refuses %j", async (recipe, options, message) => {
    await expect(project().plan(recipe, options)).rejects.toThrow(message);
  });

  test.each([
    ["belay/roles/app_engineer.yaml", "ask: Look.", /app_engineer\.yaml:1.*kind/],
    ["belay/pipelines/mine.yaml", "stages:\n  - planner\n  - implementor", /mine\.yaml:3.*\n.*"IMPLEMENTER"/],
    ["belay/pipelines/mine.yaml", "stages: [planner, planner]", /listed twice/],
    ["belay/pipelines/mine.yaml", "stages: [{ role: implementer, each: planner }]", /earlier adviser/],
    ["belay/pipelines/mine.yaml", "stages: [{ role: verifier, touching: '(' }]", /not a valid regular expression/],
  ])("a fault in %s is named: %j", async (file, text, message) => {
    const { plan } = project({ "belay/pipelines/mine.yaml": "stages: [app_engineer]", [file]: text });
    await expect(plan("team", { pipeline: "mine" })).rejects.toThrow(message);
  });
});

test("of the nine roles, only three write", async () => {
  const { plan } = project();
  const writers = ["implementer", "tester", "fixer"];
  const readers = ["planner", "architect", "code_reviewer", "security_reviewer", "database_reviewer", "verifier"];
  for (const role of [...writers, ...readers]) {
    const { loaded, id } = await plan("delegate", { role: `dsh_${role}` });
    expect(loaded.plan.steps[0].access).toBe(writers.includes(role) ? "write" : "read");
    expect(id).toMatch(new RegExp(`^orch-run-${role}-[a-z\\d]{8}-[a-z\\d]{4}$`));
  }
});

test("a role's worker comes from its flag, or else from a file laid over Belay's own", async () => {
  const { plan } = project({
    "belay/roles/planner.yaml": "worker: mock",
    "belay/roles/implementer.yaml": "worker: mock",
  });
  const { loaded } = await plan("team", { pipeline: "complex", roleWorker: [["DSH_IMPLEMENTER", "host"]] });
  expect(loaded.plan.steps.slice(0, 3).map(({ worker }) => worker)).toEqual(["mock", "host", undefined]);
});

test("an objective that names a risk is HIGH_RISK, and no model is asked", async () => {
  const { choice, loaded } = await project().plan("team", { objective: "Just a typo in the Payments page, TRIVIAL" });
  expect(choice).toMatchObject({ pipelines: [{ name: "HIGH_RISK" }], reason: expect.stringContaining('"Payment') });
  expect(loaded.plan.steps[0].id).toBe("planner");
});

test("the rule knows risky words from those that look like them", () => {
  for (const risky of ["Add a migration", "fix OAuth", "check authorisation", "the log-in form", "user_auth.py"])
    expect(riskOf(risky, []), risky).toBeDefined();
  for (const plain of ["Credit the author", "maintenance notes", "a striped table", "more logging", "the catalog in B"])
    expect(riskOf(plain, []), plain).toBeUndefined();
  expect(riskOf("Round down", ["src/billing"])).toContain("allowed scope");
});

test("scopes are read as users write them", () => {
  expect(allowedGlobs("/p", " ./src/, /p/lib ,*.{js,ts},")).toEqual(["src/", "lib", "*.{js,ts}"]);
  expect(forbiddenGlobs("/p", "*.env*, ./dist, a/b, !test/a.js")).toEqual(["**/*.env*", "dist", "a/b", "!test/a.js"]);
});
