/** The verifier's four questions as tools. Each is a run, so one that outlasts the call goes on without it. */
import { z } from "zod";
import { BelayError } from "../base/errors.js";
import { loadPlan } from "../engine/load/plans.js";
import { type Judging, planJudging, type Questions } from "../engine/load/verifier.js";
import { statusOf } from "../engine/look/status.js";
import { defineTool, type Tool } from "../recipes/tool.js";
import { actorOf, patienceOf } from "./caller.js";
import { type Policy, startWithin } from "./policy.js";
import { awaitRun, isAtRest, standingOf } from "./standing.js";

const texts = z.array(z.string());

export function verifyTools(policy: Policy): Tool[] {
  const tool = (kind: Judging, description: string, fields: z.ZodRawShape): Tool =>
    defineTool({
      name: `verify_${kind}`,
      description,
      input: z.strictObject({ task: z.string().describe("What was to be done"), ...fields }),
      async run(context, question) {
        const { site } = context;
        const { plan, options } = planJudging(kind, question as Questions[Judging]);
        const run = await startWithin(policy, site, await loadPlan(site, plan), options);
        await awaitRun(run, patienceOf(context), () => isAtRest(run));
        const { status, result, reason } = await statusOf(run);
        if (status === "done") return JSON.stringify({ ...(result as object), run: run.id });
        if (status !== "failed") return JSON.stringify(await standingOf(run, actorOf(context)));
        throw new BelayError(
          "REFUSED",
          `There is no verdict: ${reason}\nDecide from evidence, or retry run ${run.id} with belay_steer.`,
        );
      },
    });
  return [
    tool("compare", "Has a judge say which of two answers is better. Scores guide a choice, and are no evidence.", {
      candidate_a: z.string(),
      candidate_b: z.string(),
    }),
    tool("select", "Has a judge find the best of several answers, by a tournament.", { candidates: texts }),
    tool("track", "Has a judge score how near to done the task was after each step.", { trajectory: texts }),
    tool("rollout", "Has a model make several separate attempts at the task, and a judge find the best.", {
      n: z.number().optional().describe("From 2 to 8. Default: 3"),
      rollout_model: z.string().optional().describe("The worker that makes them. Default: the judge"),
    }),
  ];
}
