/**
 * What Belay as captain adds to a mission's plan: planning, the tasks that come of it, and models to do them.
 * Whatever changes the mission here is for use inside a transaction.
 */

import type { JsonObject } from "../../base/json.js";
import type { Artifact } from "../../core/records.js";
import { loadEdited, readText } from "../../engine/load/plans.js";
import { amendedTo } from "../../engine/steer/steer.js";
import { sourceOf } from "../../engine/store/source.js";
import { isChange } from "../../formats/goal/assemble.js";
import { chosen, type Part, type Survey } from "../../formats/goal/parts.js";
import { type MissionTask, PROOF } from "../../formats/mission/record.js";
import { stepOfTask } from "../../formats/mission/steps.js";
import { partOf, unattendedStep } from "../../formats/mission/unattended.js";
import { literal } from "../../plan/literal.js";
import type { StepSource } from "../../plan/source.js";
import { fit, planningSteps } from "../goal/goal.js";
import type { Mission } from "./mission.js";
import { add, type NewTask, newTask } from "./plan.js";
import { clip } from "./words.js";

const TITLE_CHARACTERS = 200;

/** What was settled before the work began. */
export interface Charter {
  survey: Survey;
  worker: string;
  planner: string | undefined;
  /** One shell line, and whether the user gave it: one that was only found in the project holds only if files change. */
  check: { line: string; given: boolean } | undefined;
}

/** What a plan is to reach: the mission's goals, or what a rejected task was for. */
export interface Aim {
  replaces?: MissionTask;
  setbacks: string[];
}

/** Until its tasks are added, a planning step keeps its name. */
export function planningStep({ ledger }: Mission): string {
  return `planning_${ledger.tasks.size}`;
}

function purposeOf({ ledger }: Mission, { replaces }: Aim): { criteria: string[]; whole: boolean } {
  const { successCriteria } = ledger.head;
  const whole = !replaces || provesAll(replaces, successCriteria);
  return { criteria: whole ? successCriteria : replaces.acceptance, whole };
}

export function provesAll({ part, acceptance }: MissionTask, criteria: string[]): boolean {
  return part === PROOF && criteria.every((criterion) => acceptance.includes(criterion));
}

export async function plan(mission: Mission, { survey, planner, check }: Charter, aim: Aim): Promise<void> {
  const { run, ledger } = mission;
  const { criteria, whole } = purposeOf(mission, aim);
  const goal = ledger.head.goals.join("\n");
  if (aim.setbacks.length > 0) await mission.note({ event: "replan", note: aim.setbacks.join("\n") });
  if (ledger.spent(run.now)) return;
  const steps = planningSteps(run.site, survey);
  fit(steps, survey, planner);
  const done = [...ledger.byStatus.accepted].flatMap(({ title, part }) =>
    part === PROOF ? [] : `Already done: ${title}`,
  );
  const given = {
    goal: whole ? goal : `${aim.replaces?.title}\nIt is part of: ${goal}`,
    criteria,
    checks: [],
    must_change: whole && check?.given === true,
    protect: [],
    survey,
    done: [],
    setbacks: [...done, ...aim.setbacks],
  };
  const step: StepSource = {
    with: literal(given as object as JsonObject) as StepSource["with"],
    steps,
    result: "draft.parts",
    tolerate: true,
  };
  const name = planningStep(mission);
  await mission.amend(run.state.root.slots.has(name) ? { replace: { [name]: step } } : { add: { [name]: step } });
}

/** A task for each of a plan's parts, in order, and then a proof that they have reached the aim. */
export async function addPlanned(mission: Mission, charter: Charter, aim: Aim, planned: Artifact): Promise<void> {
  const parts = (await mission.run.values.load(planned)) as unknown as Part[];
  const { whole } = purposeOf(mission, aim);
  const checkCommand = whole ? checkFor(charter, parts) : aim.replaces?.verificationPlan.checkCommand;
  const lastChange = parts.findLastIndex(isChange);
  const ids: string[] = [];
  for (const [at, part] of parts.entries()) {
    const task = newTask.parse({
      title: clip(part.task, TITLE_CHARACTERS),
      kind: isChange(part) ? "engineering" : "research",
      acceptance: [part.task],
      dependencies: [...(aim.replaces?.dependencies ?? []), ...ids],
      // Before the last change the check may rightly fail, and so may it after one file of many.
      verificationPlan: at === lastChange && !part.each_file ? { checkCommand } : {},
    });
    ids.push(await addOne(mission, { ...task, part }));
  }
  await addProof(mission, aim, ids.slice(-1), checkCommand);
}

export function checkFor({ check }: Charter, parts: MissionTask["part"][]): string | undefined {
  return check?.given || parts.some((part) => typeof part === "object" && isChange(part)) ? check?.line : undefined;
}

export async function addProof(
  mission: Mission,
  aim: Aim,
  dependencies: string[],
  checkCommand: string | undefined,
): Promise<void> {
  const { criteria, whole } = purposeOf(mission, aim);
  const title = whole ? "Show that the success criteria are met" : (aim.replaces?.title as string);
  const task = newTask.parse({
    title,
    kind: "review",
    acceptance: criteria,
    dependencies,
    replaces: aim.replaces?.id,
    verificationPlan: { checkCommand },
  });
  await addOne(mission, { ...task, part: PROOF });
}

async function addOne(mission: Mission, task: NewTask): Promise<string> {
  return ((await add(mission, [task])).added[0] as MissionTask).id;
}

export async function assign(
  mission: Mission,
  { survey, worker, planner }: Charter,
  tasks: MissionTask[],
): Promise<void> {
  const { run, ledger } = mission;
  const { repository, skills: files } = survey;
  const changed = run.state.branch !== undefined && run.state.branch.head !== run.state.branch.base;
  const assigned = tasks.map((task) => {
    const part = task.part ?? partOf(task, repository);
    // A step that only reads sees the user's checkout, so once files have changed it has to look at the branch.
    return {
      task,
      part: part !== PROOF && changed && part.files.length > 0 && !isChange(part) ? { ...part, kind: "inspect" } : part,
    };
  });
  const named = assigned.flatMap(({ part }) => (part !== PROOF && chosen(part.skill)) || []);
  const skills = Object.fromEntries(named.map((name) => [name, readText(run.site.dir, files[name] as string)]));
  const crew = { repository, reviewer: planner, skills };
  await mission.amend({
    replace: Object.fromEntries(
      assigned.map(({ task, part }) => [stepOfTask(task.id), unattendedStep(ledger, task, part, crew)]),
    ),
  });
  for (const { task, part } of assigned)
    await mission.note({
      event: "task-assigned",
      taskId: task.id,
      worker: (part !== PROOF && chosen(part.worker)) || worker,
      part,
    });
}

/** Only the plan as a whole can say how its worktrees are set up. */
export async function setUpWorktrees({ run }: Mission, setup: string): Promise<void> {
  const { head, written, given: _, ...source } = await sourceOf(run);
  const workspace = { setup };
  if (JSON.stringify(head.workspace) === JSON.stringify(workspace)) return;
  const loaded = await loadEdited(run.site, {
    ...source,
    plan: { ...head, workspace, steps: Object.fromEntries(written) },
  });
  run.emit(await amendedTo(run, loaded, []));
}
