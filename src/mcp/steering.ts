/** The tools that start and follow runs. None approves, amends, applies, or raises a budget: those are a person's. */
import { existsSync, realpathSync } from "node:fs";
import { resolve } from "node:path";
import { z } from "zod";
import { BelayError } from "../base/errors.js";
import type { Json } from "../base/json.js";
import { shellWord } from "../base/words.js";
import { loadPlan } from "../engine/load/plans.js";
import { showStep } from "../engine/look/show.js";
import { listRuns } from "../engine/look/status.js";
import type { Site } from "../engine/site.js";
import * as steer from "../engine/steer/steer.js";
import { openRun } from "../engine/store/run.js";
import { defineTool, type Tool } from "../recipes/tool.js";
import { within } from "../workspace/sandbox/paths.js";
import { grantOf } from "./allowance.js";
import { actorOf, LONGEST_WAIT_SECONDS } from "./caller.js";
import { keepMoving, type Policy, requireRoomFor, startWithin } from "./policy.js";
import { awaitRun, bounded, claimable, isAtRest, standingOf } from "./standing.js";
import { tie } from "./ties.js";

const LISTED_RUNS = 10;

export const startTool = (policy: Policy): Tool =>
  defineTool({
    name: "belay_start",
    description:
      "Starts a run of small, checked steps from a plan file or a goal, and returns its id at once. It goes on in the background and outlives this session. A goal's plan waits for the user's approval.",
    input: z.strictObject({
      plan: z.string().optional().describe("A plan's file or folder in the project"),
      inputs: z.record(z.string(), z.unknown()).optional().describe("The plan's inputs"),
      goal: z.string().optional().describe("In place of a plan: what is to be done"),
      checks: z
        .array(z.string())
        .optional()
        .describe("Commands that must pass for the goal. Default: the project's tests"),
      worker: z
        .string()
        .optional()
        .describe('Does the steps that name none: "host" is you. Default: that of belay.yaml'),
      usd: z.number().positive().optional().describe("The most that it may cost, within the user's daily allowance"),
    }),
    async run(context, { plan, inputs, goal, checks, worker, usd }) {
      const { site } = context;
      const budget = usd === undefined ? undefined : { usd };
      const notices: string[] = [];
      const notify = (message: string): void => void notices.push(message);
      const source =
        plan !== undefined && goal === undefined && !checks
          ? { plan: inProject(site, plan), inputs }
          : goal !== undefined && plan === undefined && !inputs
            ? await (await import("../recipes/goal/goal.js")).planGoal(
                site,
                goal,
                { check: checks, worker, budget },
                notify,
              )
            : undefined;
      if (!source)
        throw new BelayError(
          "BAD_INPUT",
          "Nothing was started. Give either `plan`, with any `inputs`, or `goal`, with any `checks`.",
        );
      const run = await startWithin(policy, site, await loadPlan(site, source.plan), {
        inputs: source.inputs,
        worker,
        budget,
        onEvent: (event) => event.type === "notice" && notify(event.message),
      });
      tie(site.dir, actorOf(context), run.id);
      const standing = await standingOf(run, actorOf(context));
      return JSON.stringify({ ...standing, budget: run.state.account.budget, ...(notices.length > 0 && { notices }) });
    },
  });

/** A fault in a plan quotes its file, so a path elsewhere would be a way to read what the host keeps from its agent. */
export function inProject({ dir }: Site, path: string): string {
  const full = resolve(dir, path);
  if (existsSync(full) ? within(realpathSync(full), realpathSync(dir)) : within(full, dir)) return path;
  throw new BelayError("BAD_INPUT", `${path} is outside the project. Copy it into ${dir}, and name the copy.`);
}

export const statusTool = defineTool({
  name: "belay_status",
  description:
    "Says where a run stands and what to do next, or what became of one step. With no run, lists the latest. Only the status `done` means done.",
  input: z.strictObject({
    run: z.string().optional(),
    step: z.string().optional().describe("Gives its output and attempts"),
    wait_seconds: z
      .number()
      .min(0)
      .optional()
      .describe(`First waits, ${LONGEST_WAIT_SECONDS} at most, until the run ends or needs someone`),
  }),
  async run(context, { run: id, step, wait_seconds = 0 }) {
    if (id === undefined && step === undefined && wait_seconds === 0) {
      const runs = await listRuns(context.site, LISTED_RUNS);
      return JSON.stringify({ runs: runs.map(({ run, name, status, reason }) => ({ run, name, status, reason })) });
    }
    const [run, actor] = [await openRun(context.site, id ?? "last"), actorOf(context)];
    const ms = Math.min(wait_seconds, LONGEST_WAIT_SECONDS) * 1_000;
    await awaitRun(run, ms, () => isAtRest(run) || claimable(run, actor)?.length === 0);
    if (step === undefined) return JSON.stringify(await standingOf(run, actor));
    const { step: path, status, reason, output, evidence, history } = await showStep(run, step);
    const attempts = history.map(({ status, reason, worker }) => ({ status, reason, worker }));
    const shown = { output, ...(evidence !== null && { evidence }), attempts } as Json;
    return JSON.stringify({
      run: run.id,
      step: path,
      status,
      reason,
      ...(bounded(shown, `belay show ${run.id} ${shellWord(path)}`) as object),
    });
  },
});

export const steerTool = (policy: Policy): Tool =>
  defineTool({
    name: "belay_steer",
    description:
      "Resumes an interrupted run. One that an agent started can also be retried or cancelled. Approvals and larger budgets are for the user alone.",
    input: z.strictObject({ run: z.string(), action: z.enum(["resume", "retry", "cancel"]) }),
    async run(context, { run: id, action }) {
      const run = await openRun(context.site, id);
      steer.refuseIfKept(run);
      if (action !== "resume" && (await grantOf(run)) === undefined)
        throw new BelayError(
          "REFUSED",
          `The user started run ${run.id}. Ask them to run \`belay ${action} ${run.id}\`.`,
        );
      if (action === "cancel") await steer.cancel(run);
      else {
        if (run.state.status === "cancelled")
          throw new BelayError(
            "REFUSED",
            `Run ${run.id} was cancelled. Ask the user to run \`belay resume ${run.id}\`, if they want it.`,
          );
        if (action === "retry") await requireRoomFor(policy, run);
        await (action === "retry" ? steer.retry(run, {}) : steer.resume(run, {}));
        await keepMoving(policy, run);
        tie(context.site.dir, actorOf(context), run.id);
      }
      return JSON.stringify(await standingOf(run, actorOf(context)));
    },
  });
