/** From a task's stored inputs and its step's definition to what its worker is told. */
import type { Json, JsonObject } from "../base/json.js";
import type { Ref, Task } from "../core/state.js";
import { rulesOf } from "../gates/rules.js";
import type { Step } from "../plan/plan.js";
import { fill } from "../plan/template.js";
import { renderMessages } from "../workers/prompt.js";
import type { Brief, Request } from "../workers/worker.js";
import type { Run } from "./run.js";

/** All that a task was given. The wording is left in the plan, so that a retry can change it and keep the rest. */
export interface TaskInputs {
  with?: JsonObject;
  holes?: JsonObject;
  feedback?: Json;
  /** Stands for the steps that it merely runs after: an effect is not reused once one of them has changed. */
  after?: string;
}

export async function inputsOf(run: Run, ref: Ref | undefined): Promise<TaskInputs> {
  return ref === undefined ? {} : ((await run.values.load(ref)) as TaskInputs);
}

/** For an `ask` or an `approve`. */
export function briefOf(step: Step, inputs: TaskInputs, refusal: string | undefined): Brief {
  const { action } = step;
  const ask = action.verb === "ask" ? action : undefined;
  return {
    fill: "text" in action ? fill(action.text, inputs.holes ?? {}) : "",
    rules: rulesOf(step.gates),
    schema: step.schema ?? null,
    data: inputs.feedback === undefined ? (inputs.with ?? {}) : { ...inputs.with, feedback: inputs.feedback },
    write: [],
    forbidden: ask?.forbidden ?? [],
    examples: ask?.examples ?? [],
    refusal,
  };
}

export function requestOf({ step, path, attempt, refusal }: Task, inputs: TaskInputs): Request {
  const brief = briefOf(step, inputs, refusal);
  const fixedFill = step.holes?.names.every((name) => name === "inputs") ?? true;
  return {
    step: path,
    attempt,
    messages: renderMessages(brief, { fixedFill }),
    schema: brief.schema,
    data: brief.data,
    maxTokens: step.action.verb === "ask" ? step.action.maxTokens : undefined,
  };
}
