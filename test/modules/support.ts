import type { Json, Request } from "../../src/index.js";
import { rig } from "../engine/rig.js";
import { scripted } from "../engine/scripted.js";

/** Each step's scripted answers in turn, the last one repeating. */
function inTurn(answers: Record<string, Json[]>) {
  const asked: Record<string, number> = {};
  return scripted(({ step }) => {
    const name = step.replace(/\[[^\]]*\]|[#@]\d+/g, "").replace(/.*\./, "");
    asked[name] = (asked[name] ?? 0) + 1;
    return answers[name]?.[Math.min(asked[name], answers[name].length) - 1];
  });
}

const textOf = ({ messages }: Request) => messages.map(({ content }) => content).join("\n");

export async function scriptedRig(answers: Record<string, Json[]>, files = {}) {
  const worker = inTurn(answers);
  const made = await rig({ workers: { cheap: worker, strong: worker }, files });
  const told = (step: string) => worker.requests.filter((request) => request.step === step).map(textOf);
  return { ...made, run: (plan: string) => made.run(plan, { worker: "cheap" }), told, requests: worker.requests };
}
