import { existsSync, readFileSync } from "node:fs";
import { join, resolve } from "node:path";
import { vi } from "vitest";
import * as output from "../../src/cli/output.js";
import { orchestrate } from "../../src/cli/recipes/orchestrate/orchestrate.js";
import { showStep } from "../../src/engine/look/show.js";
import { closeSite, openSite } from "../../src/engine/site.js";
import { openRun } from "../../src/engine/store/run.js";
import { fromTask } from "../../src/recipes/orchestrate/contracts.js";
import { verify } from "../../src/recipes/verify.js";
import { folder, write } from "../support/cli.js";
import { repository } from "../support/repository.js";

export const TASK = {
  schemaVersion: 1,
  id: "add",
  type: "bugfix",
  riskTier: "normal",
  scope: { summary: "Make sum add." },
  acceptance: [{ id: "adds", description: "It adds.", verification: { command: "grep -q + src/sum.js" } }],
  requiredReviewers: ["math-reviewer"],
  permissions: { allow: ["Read", "Edit(src/**)", "Bash(grep:*)"], deny: ["Edit(src/frozen.js)"] },
  doneRequires: ["review", "evidence-bundle"],
  evidencePath: ".harness/evidence/add.json",
};
export const TASK_FILE = ".harness/task-contracts/add.json";
export const REVIEW_FILE = ".harness/reviews/add/math-reviewer.json";

export const lane = (id: string, more = {}) => ({
  id,
  title: id,
  role: "explore",
  toolPolicy: "read-only",
  prompt: `Do ${id}.`,
  outputPath: `.harness/orchestration/<run-id>/lanes/${id}.json`,
  ...more,
});
export const contract = (lanes: object[], more = {}) => ({
  schemaVersion: 1,
  id: "look",
  pattern: "fanout",
  maxConcurrency: 1,
  permissionProfile: "read-only",
  requiredArtifacts: ["manifest"],
  lanes,
  ...more,
});

export const review = (more = {}) => ({
  checkedFiles: ["src/sum.js"],
  checkedInvariants: ["It adds."],
  unreviewedRiskAreas: [],
  findings: [],
  summary: "Sound.",
  confidence: "high",
  decision: "pass",
  ...more,
});
export const BLOCK = review({
  decision: "block",
  summary: "It joins text.",
  findings: [{ evidence: "a + b", fix: "Convert first.", severity: "high", blocking: true }],
});
export const FIX = { edit: { path: "src/sum.js", old: "a - b", new: "a + b" } };

export function script(rules: object[]) {
  return `mock/${join(folder({ "replies.json": [...rules, {}] }), "replies.json")}`;
}

/** Each command gets a site of its own, as a process would. */
export function project(place = { dir: folder(), env: { PATH: process.env.PATH, HOME: folder() } }, workers = {}) {
  const withSite = async (work) => {
    const site = openSite({ ...place, durability: "process", workers });
    return work(site).finally(() => closeSite(site));
  };
  const text = (path: string) => readFileSync(resolve(place.dir, path), "utf8");
  const json = (path: string) => JSON.parse(text(path));
  const command = async (flags: object, words: string[] = []) => {
    const printed = vi.spyOn(output, "printJson").mockImplementation(() => {});
    const said = vi.spyOn(output, "say").mockImplementation(() => {});
    const before = said.mock.calls.length;
    const code = await withSite((site) => orchestrate(site, { json: true, ...flags }, words));
    const stdout = printed.mock.lastCall[0];
    const file = (name: string) => join(stdout.outDir, name);
    const summary = stdout.outDir && existsSync(file("summary.json")) ? json(file("summary.json")) : undefined;
    return {
      code,
      ...stdout,
      file,
      summary,
      statuses: summary?.results.map(({ status }) => status),
      stderr: said.mock.calls.slice(before).join("\n"),
      show: (step: string) => withSite(async (site) => showStep(await openRun(site, stdout.runId), step)),
    };
  };
  return {
    ...place,
    text,
    json,
    command,
    verify: (id: string) => withSite((site) => verify(site, id)),
    has: (path: string) => existsSync(resolve(place.dir, path)),
    run: (flags = {}) => command({ run: true, transport: "mock", ...flags }, "contract" in flags ? [] : ["Look"]),
    lines: (path: string) =>
      text(path)
        .trimEnd()
        .split("\n")
        .map((line) => JSON.parse(line)),
  };
}

/** A repository with a task, and the contract add-review that is derived from it. */
export function contracted(task = {}, files = {}, workers = {}) {
  const place = repository({ "src/sum.js": "export const sum = (a, b) => a - b;\n", ...files });
  write(place.dir, { [TASK_FILE]: { ...TASK, ...task } });
  fromTask(place.dir, "add", {});
  const made = project(place, workers);
  return {
    ...made,
    work: (rules, flags = {}) => made.run({ contract: "add-review", transport: script(rules), ...flags }),
  };
}
