/** The prompts of a team's plan, as far as they are known before anything has run. */
import type { JsonObject } from "../../base/json.js";
import { briefOf } from "../../engine/drive/briefs.js";
import { evaluate } from "../../plan/expression.js";
import { renderPrompt } from "../../workers/prompt.js";
import { leavesOf } from "./records.js";
import type { Team } from "./team.js";

const LATER = "(known once the run gets here)";

/** Before a classification, the classifier's is the only prompt that is sure to be used. */
export function promptsOf({
  choice,
  terms,
  loaded: { plan },
}: Team): { step: string; worker?: string; prompt: string }[] {
  const names = { inputs: terms.request, item: { action: LATER }, index: 1 };
  const asks = [...leavesOf(plan)].filter(({ step }) => step.action.verb === "ask");
  return asks.slice(0, choice.pipelines.length > 1 ? 1 : undefined).map(({ name, step }) => {
    const data = Object.entries((step.with?.source ?? {}) as Record<string, string>).map(([key, source]) => [
      key,
      source.startsWith("inputs.") ? evaluate({ source, names: ["inputs"] }, names) : LATER,
    ]);
    const holes = step.holes && (evaluate(step.holes, names) as JsonObject);
    const brief = briefOf(step, { with: Object.fromEntries(data), holes }, { workspace: plan.workspace });
    return { step: name, worker: step.worker, prompt: renderPrompt(brief) };
  });
}
