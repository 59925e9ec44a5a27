/** `belay do`. */
import { createInterface } from "node:readline/promises";
import { loadPlan } from "../../../engine/load/plans.js";
import { statusOf } from "../../../engine/look/status.js";
import type { Site } from "../../../engine/site.js";
import { decide } from "../../../engine/steer/decisions.js";
import { startRun } from "../../../engine/steer/start.js";
import type { Run } from "../../../engine/store/run.js";
import { type GoalOptions, planGoal } from "../../../recipes/goal/goal.js";
import { say } from "../../output.js";
import { type DriveFlags, overridesOf, sayNotice, watch, work } from "../../running.js";
import { conclude } from "../../summary.js";

type Flags = DriveFlags & Omit<GoalOptions, "budget"> & { id?: string };

export async function doGoal(site: Site, flags: Flags, words: string[]): Promise<number> {
  const overrides = overridesOf(flags);
  const { plan, inputs } = await planGoal(site, words.join(" "), { ...flags, budget: overrides.budget }, say);
  const options = { ...overrides, id: flags.id, inputs, onEvent: sayNotice };
  const run = await startRun(site, await loadPlan(site, plan), options);
  say(`Run ${run.id} has started.`);
  const canAsk = !flags.yes && !flags.json && process.stdin.isTTY && process.stderr.isTTY;
  for (let answer = canAsk ? "" : "yes"; answer !== "yes"; ) {
    await watch(run, {});
    const status = await statusOf(run);
    const wait = status.waiting.find(({ cause }) => cause === "approval");
    if (!wait?.step) return conclude(status, flags);
    answer = await confirm(run, wait.step, wait.reason);
    if (answer === "later") return conclude(status, flags);
  }
  return work(run, flags);
}

async function confirm(run: Run, step: string, question: string): Promise<"yes" | "no" | "later"> {
  say(`\n${question.slice(question.indexOf(": ") + 2)}\n`);
  const terminal = createInterface({ input: process.stdin, output: process.stderr });
  const closed = new Promise<undefined>((resolve) => terminal.once("close", () => resolve(undefined)));
  const typed = await Promise.race([
    terminal.question("Type yes, no, or what to change: ").catch(() => undefined),
    closed,
  ]);
  terminal.close();
  const answer = typed?.trim();
  if (!answer) return "later";
  const approved = /^(y|yes|ok|okay|sure|go)[.!]?$/i.test(answer);
  await decide(run, step, approved, { note: approved || /^no?[.!]?$/i.test(answer) ? "" : answer });
  return approved ? "yes" : "no";
}
