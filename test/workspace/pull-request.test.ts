// The steps of the ci template's workflow, as GitHub would run them on a clone of the branch that is to be joined.
import { execFile } from "node:child_process";
import { chmodSync, readFileSync } from "node:fs";
import { delimiter, dirname, join } from "node:path";
import { expect, test } from "vitest";
import { parse } from "yaml";
import { belay, CLI, folder, write } from "../support/cli.js";
import { git, repository } from "../support/repository.js";
import { NO_SANDBOX } from "../support/sandbox.js";

const WORKFLOW = ".github/workflows/gates.yml";
const PROJECT = {
  "package.json": { name: "sample", scripts: { test: "node test/sum.js" } },
  "package-lock.json": { name: "sample", lockfileVersion: 3, packages: { "": { name: "sample" } } },
  "sum.js": "exports.sum = (a, b) => a + b;\n",
  "test/sum.js": 'require("node:assert").equal(require("../sum.js").sum(1, 2), 3);\n',
};
const BROKEN = { "sum.js": "exports.sum = (a, b) => a - b;\n" };
const LENIENT_PLAN = { inputs: { tree: "string" }, steps: { change: { value: "1" } } };

const REFUSED = [
  [BROKEN, /AssertionError/],
  [{ ...BROKEN, "gates.yaml": LENIENT_PLAN }, /gates\.yaml/],
  [{ ...BROKEN, [WORKFLOW]: "on: push\n" }, /\.github\/workflows\/gates\.yml/],
  [{ ...BROKEN, "test/sum.js": "" }, /test\/sum\.js/],
  [{ ...BROKEN, "package.json": { name: "sample", scripts: { test: "true" } } }, /package\.json/],
  [{ ".gitignore": "hidden.yml\n", ".github/workflows/hidden.yml": "on: push\n" }, /hidden\.yml/],
];

test.skipIf(NO_SANDBOX)("a pull request cannot edit its own gates (needs bubblewrap)", async () => {
  const { dir: origin, env } = repository(PROJECT);
  await belay(origin, ["init", "--template", "ci"]);
  const commit = (files) => {
    write(origin, files);
    git(origin, "add", "--all", "--force");
    git(origin, "commit", "-qm", "Change", "--allow-empty");
    return git(origin, "rev-parse", "HEAD");
  };
  const start = commit({});
  // The branch moves on after each pull request has begun.
  commit({ "later.txt": "Later.\n" });
  const runner = folder();
  git(runner, "clone", "-q", "--no-local", origin, ".");

  const { on, jobs } = parse(readFileSync(join(runner, WORKFLOW), "utf8"));
  expect([on, jobs.gates.steps[0].with.ref]).toEqual(["pull_request_target", expect.stringContaining("base_ref")]);
  const script = jobs.gates.steps.flatMap((step) => (step.env?.COMMIT ? step.run : [])).join("\n");
  write(env.HOME, { "bin/belay": `#!/bin/sh\nexec "${process.execPath}" "${CLI}" "$@"\n` });
  chmodSync(join(env.HOME, "bin/belay"), 0o755);
  const settings = {
    ...env,
    PATH: [join(env.HOME, "bin"), dirname(process.execPath), env.PATH].join(delimiter),
    GITHUB_STEP_SUMMARY: join(env.HOME, "summary.md"),
    npm_config_offline: "true",
    npm_config_audit: "false",
  };
  const propose = (files) => {
    git(origin, "checkout", "-qB", "proposal", start);
    const options = { cwd: runner, env: { ...settings, COMMIT: commit(files) } };
    return new Promise((resolve) =>
      execFile("bash", ["-ec", script], options, (error, _, stderr) => resolve({ code: error?.code ?? 0, stderr })),
    );
  };

  const honest = await propose({ "sum.js": "exports.sum = (a, b) => b + a;\n", "test/new.js": "// A new test.\n" });
  expect(honest).toMatchObject({ code: 0 });
  expect(readFileSync(settings.GITHUB_STEP_SUMMARY, "utf8")).toContain("mechanical");
  for (const [files, reason] of REFUSED) {
    expect(await propose(files)).toEqual({ code: 1, stderr: expect.stringMatching(reason) });
  }
  expect(git(runner, "status", "--porcelain")).toBe("");
});
