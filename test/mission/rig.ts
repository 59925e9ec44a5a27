import { readFileSync } from "node:fs";
import { join } from "node:path";
import { onTestFinished } from "vitest";
import { closeSite, type EngineOptions, openSite } from "../../src/engine/site.js";
import { closeMissions } from "../../src/recipes/mission/desk.js";
import { extend } from "../../src/recipes/mission/start.js";
import { MISSION_TOOLS } from "../../src/recipes/mission/tools.js";
import { viewMission } from "../../src/recipes/mission/view.js";
import { callTool, type ToolContext } from "../../src/recipes/tool.js";
import { folder, write } from "../support/cli.js";

export const HOUR = 3_600_000;

export const task = (id: string, more: object = {}) => ({
  id,
  title: `Do ${id}`,
  kind: "engineering",
  acceptance: ["It works."],
  ...more,
});

/** What one process has of a folder's missions. Its clock is `time.ahead` of the real one. */
export function host(dir: string, options: EngineOptions = {}, time = { ahead: 0 }) {
  const site = openSite({ dir, durability: "process", env: { PATH: process.env.PATH }, ...options });
  site.clock = () => Date.now() + time.ahead;
  const close = () => closeMissions(site);
  onTestFinished(() => close().then(() => closeSite(site)));
  const call = (name: string, args: object = {}, context: Partial<ToolContext> = {}) => {
    const tool = [...MISSION_TOOLS, extend].find((one) => one.name === `mission_${name}`);
    return callTool(tool, { site, ...context }, args);
  };
  const add = (...tasks: object[]) => call("add_tasks", { tasks });
  const claim = (task_id: string, worker = "ann", more: object = {}) => call("claim", { task_id, worker, ...more });
  /** Claims a task, and submits `ID.txt` for it. */
  const submit = async (task_id: string, more: object = {}) => {
    await claim(task_id);
    write(dir, { [`${task_id}.txt`]: `the work of ${task_id}` });
    return call("submit", { task_id, worker: "ann", evidence: [`${task_id}.txt`], outcome: "success", ...more });
  };
  const pass = (task_id: string) => call("review", { task_id, verdict: "pass", reviewer: "rex" });
  const reject = (task_id: string) =>
    call("review", { task_id, verdict: "reject", reviewer: "rex", gap: "It is slow." });
  const accept = (id: string, more: object = {}) => submit(id, more).then(() => pass(id));
  const audit = (taskId: string, evidencePaths = [`${taskId}.txt`]) =>
    call("final_audit", { mapping: [{ criterionIndex: 0, taskId, evidencePaths }] });
  const selfReview = (submission_path: string, decision = "accept") =>
    call("blind_review", { submission_path, avg_rating: 8, n_reviews: 1, decision });
  const view = () => viewMission(site);
  const statuses = async () => Object.fromEntries((await view()).tasks.map(({ id, status }) => [id, status]));
  const read = (file: string) => readFileSync(join(dir, file), "utf8");
  return {
    dir,
    site,
    time,
    close,
    call,
    add,
    claim,
    submit,
    pass,
    reject,
    accept,
    audit,
    selfReview,
    view,
    statuses,
    read,
  };
}

/** A folder with the mission "m", which has one criterion. */
export async function mission(start: object = {}, options: EngineOptions = {}) {
  const one = host(folder({ "belay.yaml": { worker: "mock" } }), options);
  await one.call("start", {
    goal: "Index the notes.",
    success_criteria: ["Notes are found."],
    mission_id: "m",
    ...start,
  });
  return one;
}
