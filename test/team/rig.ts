import { join } from "node:path";
import { onTestFinished } from "vitest";
import { describeReport } from "../../src/cli/recipes/team/words.js";
import { drive } from "../../src/engine/drive/driver.js";
import { showStep } from "../../src/engine/look/show.js";
import { statusOf } from "../../src/engine/look/status.js";
import { closeSite, openSite } from "../../src/engine/site.js";
import { retry } from "../../src/engine/steer/steer.js";
import { reportOf } from "../../src/recipes/team/records.js";
import { planTeam, startTeam } from "../../src/recipes/team/team.js";
import { folder } from "../support/cli.js";
import { git, repository } from "../support/repository.js";

export const OBJECTIVE = "Make sum add its numbers";
export const CHECK = "grep -q + sum.js";
export const FILES = { "sum.js": "export const sum = (a, b) => a - b;\n", "docs/use.md": "Call sum.\n" };

export const ACCOUNT = { summary: "Trust me, it is perfect.", tests: "All green." };
export const PASS = { summary: "It is sound.", findings: [], verdict: "pass" };
export const PLAN = { summary: "One edit.", steps: [{ action: "Turn the minus round", files: ["sum.js"] }], risks: [] };

export const edit = (old: string, text: string) => ({ edit: { path: "sum.js", old, new: text } });
export const put = (path: string, text = "x\n") => ({ write: { path, text } });
export const finding = (quote: string, more = {}) => ({
  summary: "It has a fault.",
  findings: [{ file: "sum.js", line: 1, quote, problem: "Text is joined, not added.", severity: "major", ...more }],
  verdict: "fail",
});

/** What the roles do where a test says nothing. */
const USUAL = [
  { step: "planner", reply: PLAN },
  { step: "architect", reply: { summary: "No caller breaks.", steps: [], risks: [] } },
  { step: "implementer", calls: [edit("a - b", "a + b")], reply: ACCOUNT },
  { reply: PASS },
];

export function script(rules: object[] = []) {
  return `mock/${join(folder({ "replies.json": [...rules, ...USUAL] }), "replies.json")}`;
}

export function project(files = {}) {
  const { dir, env } = repository({ ...FILES, ...files });
  const site = openSite({ dir, env, durability: "process" });
  onTestFinished(() => closeSite(site));
  const plan = (recipe, options) => planTeam(site, recipe, { objective: OBJECTIVE, ...options });
  const start = async (recipe, options, rules) =>
    finish(await startTeam(site, await plan(recipe, options), { worker: script(rules) }));
  const finish = async (run) => {
    await drive(run, {});
    const [status, report] = [await statusOf(run), await reportOf(run)];
    return {
      ...status,
      ...report,
      why: status.reason,
      text: describeReport(status, report),
      roles: report.records.map(({ role }) => role.slice(4).toLowerCase()),
      retry: (rules) => retry(run, { worker: script(rules) }).then(() => finish(run)),
      show: (step: string) => showStep(run, step),
      transcript: async (step: string) =>
        JSON.stringify((await showStep(run, step)).history[0].transcript.filter(({ role }) => role === "tools")),
      read: (file: string) => git(dir, "show", `${status.branch.name}:${file}`),
    };
  };
  return {
    dir,
    env,
    site,
    plan,
    team: (options = {}, rules = []) => start("team", { maxCycles: 3, ...options }, rules),
    delegate: (options = {}, rules = []) => start("delegate", options, rules),
  };
}
