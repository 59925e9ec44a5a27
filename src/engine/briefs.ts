/** From a task's stored inputs and its step's definition to what its worker is told. */
import type { Task } from "../core/state.js";
import { rulesOf } from "../gates/rules.js";
import type { Step } from "../plan/plan.js";
import { fill } from "../plan/template.js";
import { renderMessages } from "../workers/prompt.js";
import type { Brief, Request } from "../workers/worker.js";
import type { TaskInputs } from "./task-inputs.js";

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
