/** A planner's choices as a plan. The steps go one after another, and each is given the answers of those before it. */
import { quote } from "../../plan/literal.js";
import type { PlanSource, StepSource } from "../../plan/source.js";
import { escapeHoles } from "../../plan/template.js";
import { chosen, type Part } from "./parts.js";

export interface Makings {
  goal: string;
  parts: Part[];
  checks: string[];
  /** The text of each skill that a part names. */
  skills: Record<string, string>;
}

export function stepOfPart(at: number): string {
  return `step_${at + 1}`;
}

export function assemble({ goal, parts, checks, skills }: Makings): PlanSource {
  const steps: Record<string, StepSource> = {};
  const answers: Record<string, string> = {};
  const lastChange = parts.findLastIndex(({ kind }) => kind === "change");
  for (const [at, part] of parts.entries()) {
    const id = stepOfPart(at);
    const { kind, files, each_file: each } = part;
    const [skill, server, worker] = [part.skill, part.tools, part.worker].map(chosen);
    const changes = kind === "change";
    // `read` sees the user's checkout, so once files have been changed a step has to look at the branch itself.
    const browses = changes || kind === "inspect" || (files.length > 0 && parts.slice(0, at).some(isChange));
    const listed = files.length > 0 && (each || !browses) ? `${id}_files` : undefined;
    if (listed) steps[listed] = { read: files.map(escapeHoles) };
    const given = each
      ? { file: browses ? "item.path" : "item" }
      : files.length > 0 && { files: listed ?? files.map(quote) };
    steps[id] = {
      ...(at > 0 && { needs: stepOfPart(at - 1) }),
      ...(each && listed && { each: listed, key: "item.path" }),
      ...(!changes && kind !== "inspect" && { module: kind }),
      ask: escapeHoles(part.task),
      with: {
        goal: "inputs.goal",
        ...answers,
        ...(part.setbacks.length > 0 && { setbacks: part.setbacks.map(quote) }),
        ...(skill && { skill: quote(skills[skill] as string) }),
        ...given,
      },
      ...(browses && { access: changes ? "write" : "read" }),
      ...(changes && each && { write: "{{ item.path }}", allow_empty: true }),
      ...(server && { tools: [`${server}/*`] }),
      ...(worker && { worker }),
      // Before the last change the checks may rightly fail, and so may they after one file of many.
      ...(at === lastChange && !each && checks.length > 0 && { gates: checks.map(commandGate) }),
    };
    if (!changes) answers[id] = id;
  }
  return {
    name: "goal",
    inputs: { goal: { type: "string", default: goal } },
    steps,
    result: stepOfPart(parts.length - 1),
  };
}

/** The same for a person to edit and run, with what the goal's own run would otherwise hold it to. */
export function standalone(plan: PlanSource, { checks }: Makings, workspace: PlanSource["workspace"]): PlanSource {
  const { steps, result, ...head } = plan;
  const final = { needs: result as string, value: "branch.head", access: "read", gates: checks.map(commandGate) };
  return {
    ...head,
    ...(workspace && { workspace }),
    steps: { ...steps, ...(checks.length > 0 && { checks: final }) },
    result,
  };
}

export function isChange({ kind }: Part): boolean {
  return kind === "change";
}

export function commandGate(line: string): { command: string } {
  return { command: escapeHoles(line) };
}
