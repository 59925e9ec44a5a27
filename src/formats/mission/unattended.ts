/** A task as a step that a model does, made from the same parts as the steps of `belay do`. */

import { quote } from "../../plan/literal.js";
import type { StepSource } from "../../plan/source.js";
import { assemble, isChange, stepOfPart } from "../goal/assemble.js";
import type { Part } from "../goal/parts.js";
import type { Ledger } from "./ledger.js";
import { type MissionTask, PROOF } from "./record.js";
import { gatesOf, stepOfTask } from "./steps.js";

/** Within a task's step, the one that does its work. */
export const WORK = stepOfPart(0);

/** What a proof holds to its acceptance: what was made, and never what its makers said of it. */
export interface Made {
  changes: string;
  answers: unknown[];
}

export interface Crew {
  repository: boolean;
  reviewer: string | undefined;
  /** The text of each skill that a part names. */
  skills: Record<string, string>;
}

/** For a task that a person or a host wrote. */
export function partOf({ title, kind, guidance, acceptance }: MissionTask, repository: boolean): Part {
  const task = [title, guidance ?? [], "It is done when:", acceptance.map((criterion) => `- ${criterion}`)]
    .flat()
    .join("\n");
  const makesFiles = kind === "engineering" || kind === "deliverable-style";
  return {
    task,
    kind: repository ? (makesFiles ? "change" : "inspect") : "generate",
    files: [],
    each_file: false,
    setbacks: [],
  };
}

export function unattendedStep(ledger: Ledger, task: MissionTask, part: Part | typeof PROOF, crew: Crew): StepSource {
  const answers = answersOf(ledger, task);
  if (part === PROOF) {
    const value = { changes: 'branch.?diff.orValue("")', answers: answers ?? [] };
    return { value, ...(crew.repository && { access: "read" }), gates: gatesOf(task, crew.reviewer), tolerate: true };
  }
  const goal = ledger.head.goals.join("\n");
  const steps = assemble({ goal, parts: [part], checks: [], skills: crew.skills }).steps as Record<string, StepSource>;
  const work = steps[WORK] as StepSource;
  const acceptance = task.acceptance.map((criterion) =>
    part.each_file ? `For the one file in hand: ${criterion}` : criterion,
  );
  steps[WORK] = {
    ...work,
    with: { ...work.with, earlier_work: answers },
    gates: gatesOf({ ...task, acceptance }, crew.reviewer),
  };
  return { with: { goal: quote(goal) }, steps, result: WORK, tolerate: true };
}

/** An expression for the answers of the tasks that it depends on. What they changed is on the branch. */
function answersOf(ledger: Ledger, { dependencies }: MissionTask): string | undefined {
  const lists = dependencies.flatMap((id) => {
    const { part } = ledger.task(id) as MissionTask;
    return part === PROOF ? `${stepOfTask(id)}.answers` : part && isChange(part) ? [] : `[dyn(${stepOfTask(id)})]`;
  });
  return lists.length > 0 ? lists.join(" + ") : undefined;
}
