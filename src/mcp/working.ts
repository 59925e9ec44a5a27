/** The tools with which an agent does a run's steps. */
import { z } from "zod";
import { BelayError } from "../base/errors.js";
import type { Json, JsonSchema } from "../base/json.js";
import * as protocol from "../engine/steer/protocol.js";
import { refuseIfKept } from "../engine/steer/steer.js";
import { openRun } from "../engine/store/run.js";
import { defineTool, type Tool, type ToolContext } from "../recipes/tool.js";
import { readBlocked, readReply } from "../workers/reply.js";
import { actorOf, patienceOf } from "./caller.js";
import { keepMoving, type Policy } from "./policy.js";
import { awaitRun, claimable, isAtRest, standingOf } from "./standing.js";
import { tie } from "./ties.js";

/** Long enough for quick steps and gates, so that the agent need not pay for a turn to ask again. */
const momentOf = (context: ToolContext): number => Math.min(3_000, patienceOf(context));

const lease = { run: z.string(), step: z.string(), token: z.string().describe("From belay_next") };

export const nextTool = (policy: Policy): Tool =>
  defineTool({
    name: "belay_next",
    description:
      "Claims a run's next steps that are yours to do. Each comes with its prompt, a token, and a folder to work in if it changes files. With none, says why.",
    input: z.strictObject({
      run: z.string(),
      limit: z.int().min(1).max(20).default(1),
      capabilities: z.array(z.string()).default([]).describe("What you can do, for steps that ask"),
    }),
    async run(context, { run: id, limit, capabilities }) {
      const [run, actor] = [await openRun(context.site, id), actorOf(context)];
      let steps = await protocol.claim(run, { actor, limit, capabilities });
      tie(context.site.dir, actor, run.id);
      await keepMoving(policy, run);
      if (steps.length === 0 && !isAtRest(run)) {
        await awaitRun(run, momentOf(context), () => isAtRest(run) || claimable(run, actor) !== undefined);
        steps = await protocol.claim(run, { actor, limit, capabilities });
      }
      if (steps.length === 0) return JSON.stringify({ ...(await standingOf(run, actor)), steps });
      return JSON.stringify({ run: run.id, steps: steps.map(({ brief: _brief, ...step }) => step) });
    },
  });

export const submitTool = (policy: Policy): Tool =>
  defineTool({
    name: "belay_submit",
    description:
      "Hands in a claimed step's output, and gives its gates' verdict. If it is `rejected`, claim the step again: its prompt will say why.",
    input: z.strictObject({
      ...lease,
      output: z.unknown().describe('In the shape that the prompt asks for, or {"blocked": "why"} if it cannot be done'),
    }),
    async run(context, { run: id, step, token, output }) {
      const run = await openRun(context.site, id);
      refuseIfKept(run);
      const answer = answerIn(output, run.state.index.leases.get(token)?.step.schema);
      // Gates that take time are left to a process that outlives this one.
      const submit = (): Promise<protocol.Submitted> => protocol.submit(run, step, token, answer, AbortSignal.abort());
      let verdict = await submit();
      await keepMoving(policy, run);
      if (verdict.status === "needs_review") {
        const isJudged = (): boolean => {
          const node = run.state.index.nodes.get(step);
          return node?.kind !== "task" || node.candidate?.origin.token !== token;
        };
        await awaitRun(run, momentOf(context), () => isJudged() || isAtRest(run));
        if (isJudged()) verdict = await submit();
      }
      const { status: runStatus, result, next } = await standingOf(run, actorOf(context));
      return JSON.stringify({ ...verdict, runStatus, result, next });
    },
  });

/** Models often send JSON as text. What holds no answer at all is a slip, not an attempt. */
function answerIn(output: unknown, schema: JsonSchema | undefined): Json {
  const refuse = (why: string): never => {
    throw new BelayError("BAD_INPUT", `${why} Nothing was saved and the lease stands: call belay_submit again.`);
  };
  if (output === undefined) refuse("`output` is missing.");
  if (typeof output !== "string") return output as Json;
  const reading = readBlocked(output) ?? (schema && readReply(output, schema));
  if (reading === undefined) return output;
  return reading.kind === "answer" ? reading.output : refuse(reading.reason);
}

export const leaseTool = defineTool({
  name: "belay_lease",
  description: "Renews a claimed step's lease before it expires, or releases the step for another to do.",
  input: z.strictObject({ ...lease, action: z.enum(["renew", "release"]) }),
  async run({ site }, { run: id, step, token, action }) {
    const run = await openRun(site, id);
    refuseIfKept(run);
    if (action === "renew") return JSON.stringify({ step, expires: await protocol.renew(run, step, token) });
    await protocol.release(run, step, token);
    return JSON.stringify({ step, status: "open" });
  },
});
