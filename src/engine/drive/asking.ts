/** Putting a request to a model or an agent, and reading what comes back. */
import { asText, isObject, type Json } from "../../base/json.js";
import type { Ask, Step } from "../../plan/plan.js";
import { isBlocked } from "../../workers/reply.js";
import { readScores } from "../../workers/scores.js";
import type { Bench, Request, Worker } from "../../workers/worker.js";
import type { Job, Result } from "./jobs.js";

const TURNS = 50;

export async function ask(worker: Worker, step: Step, request: Request, job: Job, bench?: Bench): Promise<Result> {
  const { scores, maxTurns = TURNS } = step.action as Ask;
  let { transcript: log, ...reply } = await worker.ask(request, job.signal, bench);
  const reasoning = reply.kind === "answer" && scores ? asText(reply.output) : undefined;
  if (reply.kind === "answer" && scores)
    reply = { ...readScores(asText(reply.output), reply.tokens, scores), usage: reply.usage };
  const left = { usage: reply.usage, transcript: log ? [{ role: "log", text: log } as const] : undefined };
  switch (reply.kind) {
    case "answer": {
      const { output, tokens } = reply;
      if ((worker.agent || request.tools) && givesUp(step, output))
        return { kind: "blocked", reason: output.blocked, ...left };
      const probability = tokens?.length
        ? tokens.reduce((product, token) => product * token.probability, 1)
        : undefined;
      return { kind: "output", value: output, workings: { probability, reasoning }, ...left };
    }
    case "calls":
      if ((request.turns?.length ?? 0) / 2 + 1 < maxTurns) return { kind: "turn", turn: reply.turn, ...left };
      return { kind: "failed", reason: `it had not answered after ${maxTurns} turns with its tools`, ...left };
    case "unusable":
      return { ...reply, kind: "failed", ...left };
    case "outage":
      return { ...reply, patienceMs: worker.patienceMs };
    default:
      return { ...reply, ...left };
  }
}

/** An agent or a host may always say that it cannot do the step, unless that very shape is what was asked for. */
export function givesUp({ schema }: Step, value: Json): value is { blocked: string } {
  return isBlocked(value) && !(isObject(schema?.properties) && "blocked" in schema.properties);
}
