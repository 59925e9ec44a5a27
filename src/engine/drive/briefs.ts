/** From a task's stored inputs and its step's definition to what its worker is told. */
import { sha256 } from "../../base/hash.js";
import { checkOf } from "../../core/checks.js";
import { weighsSamples } from "../../core/polls.js";
import type { State, Task } from "../../core/state.js";
import { rulesOf } from "../../gates/rules.js";
import type { Ask, Step, Wording, Workspace } from "../../plan/plan.js";
import { fill } from "../../plan/template.js";
import { renderMessages } from "../../workers/prompt.js";
import { scoreRule } from "../../workers/scores.js";
import type { Brief, Request } from "../../workers/worker.js";
import type { TaskInputs } from "../evaluate/task-inputs.js";
import { globsOf, protectedGlobs } from "../files/globs.js";
import { commandRules } from "./command-rules.js";

interface Occasion {
  refusal?: string;
  form?: number;
  workspace?: Workspace;
}

/** For a task's next attempt. */
export function nextBrief(state: State, task: Task, inputs: TaskInputs): Brief {
  return briefOf(task.step, inputs, {
    refusal: task.refusal,
    form: formOf(task),
    workspace: state.root.plan.workspace,
  });
}

/**
 * For an `ask` or an `approve`. Greedy decoding would only repeat itself, so each `form` from 0 has the next wording
 * and starts its examples one further on.
 */
export function briefOf(step: Step, inputs: TaskInputs, { refusal, form = 0, workspace }: Occasion = {}): Brief {
  const { action } = step;
  const ask = action.verb === "ask" ? action : undefined;
  const wordings = ask ? [ask, ...(ask.variants ?? [])] : [];
  const {
    text = "text" in action ? action.text : [],
    examples = [],
    begin,
  }: Partial<Wording> = wordings[form % wordings.length] ?? {};
  const first = form === 0 || examples.length === 0 ? 0 : Math.floor(form / wordings.length) % examples.length;
  const holes = inputs.holes ?? {};
  return {
    fill: fill(text, holes),
    rules: [
      ...(ask?.rules ?? []),
      ...(ask?.commands ? commandRules(ask.commands) : []),
      ...(ask?.scores ? [scoreRule(ask.scores)] : rulesOf(step.gates)),
    ],
    schema: ask?.scores ? null : (step.schema ?? null),
    data: inputs.feedback === undefined ? (inputs.with ?? {}) : { ...inputs.with, feedback: inputs.feedback },
    write: globsOf(step.write, holes),
    ...(step.access && { access: step.access, protect: protectedGlobs(step, holes, workspace) }),
    forbidden: ask?.forbidden ?? [],
    examples: [...examples.slice(first), ...examples.slice(0, first)],
    begin: begin && fill(begin, holes),
    refusal,
  };
}

/** Which form of its question a task is to be asked in. */
function formOf(task: Task): number {
  const { errand, attempt, step } = task;
  if (errand === undefined) return attempt - 1;
  // Each of a vote's workers, and each of a gate's questions, starts from the first.
  const owner = task.parent as Task;
  const rivals =
    errand.role === "check" ? checkOf(owner, task).gate.checks : owner.tier === 0 ? step.vote?.workers : undefined;
  return Math.floor(errand.turn / (rivals?.length ?? 1)) + attempt - 1;
}

export function requestOf(state: State, task: Task, inputs: TaskInputs): Request {
  const { step, path, errand } = task;
  const ask = step.action as Ask;
  const form = formOf(task);
  const brief = nextBrief(state, task, inputs);
  const wordings = [ask, ...(ask.variants ?? [])];
  const { text, examples } = wordings[form % wordings.length] as Wording;
  const fixedFill = text.every((part) => typeof part === "string" || /^\s*inputs\.\w+\s*$/.test(part.hole));
  // Only sampling can give another answer to a question that has been put in just this form before.
  const repeated =
    form >= wordings.length * Math.max(1, examples.length) || ((task.index ?? 0) > 0 && !variesByItem(step));
  const sampled = repeated || ask.scores || (step.bestOf && form > 0);
  return {
    step: path,
    attempt: (errand?.turn ?? 0) + task.attempt,
    seed: sampled ? Number.parseInt(sha256(`${path} ${task.tries} ${state.revision}`).slice(0, 7), 16) : undefined,
    messages: renderMessages(brief, { fixedFill, tools: step.tools !== undefined }),
    schema: brief.schema,
    data: brief.data,
    begin: brief.begin,
    probabilities: ask.scores || weighsSamples(step.vote) ? true : undefined,
    maxTokens: ask.maxTokens,
  };
}

function variesByItem(step: Step): boolean {
  const names = [...(step.with?.names ?? []), ...(step.holes?.names ?? [])];
  return names.some((name) => name === "item" || name === "index" || name === "previous");
}
