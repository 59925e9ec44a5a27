/** The captain's tools: adding tasks, changing them, and replanning. */
import { z } from "zod";
import { refusal } from "../../base/errors.js";
import { withoutUndefined } from "../../base/json.js";
import { count, lines } from "../../base/words.js";
import { vertexOf } from "../../core/graph.js";
import { idSchema, verificationPlanSchema } from "../../formats/mission/read.js";
import {
  CAPTAIN,
  isDelegated,
  KINDS,
  type MissionTask,
  same,
  type TaskSpec,
  type VerificationPlan,
} from "../../formats/mission/record.js";
import { stepOfTask, taskStep } from "../../formats/mission/steps.js";
import type { StepSource } from "../../plan/source.js";
import { defineTool } from "../tool.js";
import { withMission } from "./desk.js";
import type { Mission } from "./mission.js";
import { bounded, idsOf, name, names, ofMission, ofTask, remark, text } from "./words.js";

const kind = z.enum(KINDS);
const acceptance = z.array(text).min(1).describe("What a reviewer will hold the work to.");
/** Any other key is free, so a slip in one of the two that have an effect would leave the task unchecked in silence. */
const SLIPS = {
  checkCommand: /^((check|test|verify)_?)?(command|cmd)s?$/i,
  requiredEvidence: /^required_?evidences?$/i,
};
const verificationPlan = verificationPlanSchema.superRefine((plan, context) => {
  for (const [meant, slip] of Object.entries(SLIPS))
    for (const key of Object.keys(plan).filter((key) => key !== meant && slip.test(key.replaceAll("-", "_"))))
      context.addIssue({ code: "custom", path: [key], message: `It would have no effect. Name it ${meant}.` });
});

export const newTask = z.strictObject({
  title: name,
  acceptance,
  kind: kind.describe("The captain may take only synthesis, bookkeeping and coordination."),
  id: idSchema.optional(),
  dependencies: names.default([]),
  assignee: name.optional().describe("Leave out to let any worker claim it."),
  capabilities: names.default([]),
  replaces: name
    .optional()
    .describe("The rejected or blocked task that this one follows up, and whose check it keeps by default."),
  requiredArtifacts: names.default([]).describe("Types that must be on the blackboard first."),
  guidance: remark,
  verificationPlan: verificationPlan.default({}),
  scrutinyLevel: z.enum(["low", "standard", "high"]).default("standard"),
});

export type NewTask = z.output<typeof newTask> & Pick<TaskSpec, "part">;

export const addTasks = defineTool({
  name: "mission_add_tasks",
  description: "Add tasks to the board, all or none.",
  input: z.strictObject({ tasks: z.array(newTask).min(1), ...ofMission }),
  run: (context, { tasks, mission_id }) =>
    withMission(context, mission_id, (mission) =>
      mission.spend(async () => {
        const { added, rewired } = await add(mission, tasks);
        return lines(
          `Added ${count(added.length, "task")}:`,
          bounded(added.map(({ id, title, replaces }) => `${id} ${title}${replaces ? ` (replaces ${replaces})` : ""}`)),
          rewired.length > 0 && `These now depend on the follow-up: ${idsOf(rewired, rewired.length)}.`,
          "Next: see what can be claimed with mission_ready.",
        );
      }),
    ),
});

/** Inside a transaction. Whatever depended on a replaced task depends on its follow-up instead. */
export async function add(
  mission: Mission,
  tasks: NewTask[],
): Promise<{ added: MissionTask[]; rewired: MissionTask[] }> {
  const { ledger, run } = mission;
  const batch = withIds(mission, tasks);
  const successors = new Map<MissionTask, string>();
  for (const { id, replaces } of batch.values())
    if (replaces) successors.set(replaceable(mission, replaces, successors), id);
  const current = (id: string): string => batch.get(stepOfTask(id))?.id ?? latestOf(mission, id, successors);

  const specs = [...batch.values()].map(
    ({ id, assignee, replaces, guidance, dependencies, ...rest }): [string, TaskSpec] => {
      requireDelegation(id, rest.kind, assignee ?? null);
      // A follow-up comes after the task that it replaces in any case.
      const wanted = dependencies.filter((other) => !same(other, replaces ?? null));
      const spec = {
        ...rest,
        verificationPlan: withInherited(mission, rest.verificationPlan, replaces, rest.part),
        dependencies: [...new Set(wanted.map(current))],
        guidance: guidance || null,
        reservedFor: assignee ?? null,
      };
      return [id, { ...spec, replaces: replaces ? mission.task(replaces).id : null }];
    },
  );
  const dependants = [...successors.keys()].flatMap(
    ({ id }) => vertexOf(run.state.root.plan, stepOfTask(id)).downstream,
  );
  const rewired = [...new Set(dependants)].map((step): [string, TaskSpec] => {
    const task = ledger.tasks.get(step) as MissionTask;
    return [task.id, { ...task, dependencies: [...new Set(task.dependencies.map(current))] }];
  });

  await mission.amend({ add: stepsOf(specs), replace: stepsOf(rewired) });
  for (const [taskId, spec] of specs) await mission.note({ event: "task-added", taskId, spec });
  for (const [taskId, { dependencies }] of rewired)
    await mission.note({ event: "task-updated", taskId, changes: { dependencies } });
  return { added: specs.map(([id]) => mission.task(id)), rewired: rewired.map(([id]) => mission.task(id)) };
}

/** Saying nothing of a check is no way to be rid of it. A model that Belay runs hands in no named files. */
function withInherited(
  mission: Mission,
  { checkCommand: ownCheck, requiredEvidence: ownNames, ...rest }: VerificationPlan,
  replaces: string | null | undefined,
  part: TaskSpec["part"],
): VerificationPlan {
  const earlier = replaces ? mission.task(replaces).verificationPlan : {};
  const checkCommand = ownCheck?.trim() || earlier.checkCommand;
  const requiredEvidence = ownNames ?? (part ? undefined : earlier.requiredEvidence);
  return { ...rest, ...(requiredEvidence && { requiredEvidence }), ...(checkCommand && { checkCommand }) };
}

function stepsOf(specs: [string, TaskSpec][]): Record<string, StepSource> {
  return Object.fromEntries(specs.map(([id, spec]) => [stepOfTask(id), taskStep(spec)]));
}

/** By the names of their steps. */
function withIds({ ledger }: Mission, tasks: NewTask[]): Map<string, NewTask & { id: string }> {
  const taken = new Set<string>();
  const isTaken = (id: string): boolean => ledger.task(id) !== undefined || taken.has(stepOfTask(id));
  for (const { id } of tasks) {
    if (id !== undefined && isTaken(id)) throw refusal(`duplicate task id: ${id}. Choose another, or leave it out.`);
    if (id !== undefined) taken.add(stepOfTask(id));
  }
  let number = ledger.tasks.size;
  const nextId = (): string => {
    let id: string;
    do id = `t-${String(++number).padStart(2, "0")}`;
    while (isTaken(id));
    return id;
  };
  return new Map(
    tasks.map((task) => ({ ...task, id: task.id ?? nextId() })).map((task) => [stepOfTask(task.id), task]),
  );
}

function replaceable(mission: Mission, id: string, successors: Map<MissionTask, string>): MissionTask {
  const task = mission.task(id);
  const successor = task.supersededBy ?? successors.get(task);
  if (successor)
    throw refusal(
      `${task.id} is already replaced by ${successor}. Leave out replaces, or replace ${successor} once it is rejected.`,
    );
  if (task.status === "rejected" || task.leaseBlocked) return task;
  throw refusal(
    `${task.id} is ${task.status}, and only a rejected or blocked task can be replaced. Change an open one with mission_update_task.`,
  );
}

/** The task itself, or the last of its follow-ups. */
function latestOf(mission: Mission, id: string, successors?: Map<MissionTask, string>): string {
  let task = mission.task(id);
  while (task.supersededBy) task = mission.task(task.supersededBy);
  return successors?.get(task) ?? task.id;
}

export function requireDelegation(id: string, kind: string, assignee: string | null): void {
  if (same(assignee, CAPTAIN) && isDelegated(kind))
    throw refusal(`${id} is ${kind} work, which the captain may not take. Give it to a worker, named as assignee.`);
}

export const updateTask = defineTool({
  name: "mission_update_task",
  description: "Change an open task, which also unblocks it. Once it is claimed, only its guidance can change.",
  input: z.strictObject({
    ...ofTask,
    title: name.optional(),
    dependencies: names.optional(),
    acceptance: acceptance.optional(),
    verification_plan: verificationPlan.optional(),
    guidance: remark,
    kind: kind.optional(),
  }),
  run: (context, { task_id, mission_id, verification_plan: plan, dependencies, ...rest }) =>
    withMission(context, mission_id, (mission) =>
      mission.spend(async () => {
        const task = mission.task(task_id);
        const { id, status, leaseBlocked } = task;
        const given = {
          ...rest,
          verificationPlan: plan && withInherited(mission, plan, task.replaces, task.part),
          dependencies: dependencies && [...new Set(dependencies.map((other) => latestOf(mission, other)))],
        };
        const changes: Partial<TaskSpec> = withoutUndefined(given);
        const fields = Object.keys(changes);
        if (fields.length === 0 && !leaseBlocked)
          throw refusal(`That changes nothing in ${id}. Give a field to replace.`);
        if (status === "open") {
          const spec = { ...task, ...changes };
          requireDelegation(id, spec.kind, task.reservedFor);
          await mission.amend({ replace: stepsOf([[id, spec]]) });
        } else if (status !== "active" || fields.join() !== "guidance") {
          throw refusal(`${id} is ${status}, so what it is held to cannot change. ${INSTEAD[status]}`);
        }
        await mission.note({ event: "task-updated", taskId: id, changes });
        return `Updated ${id}${fields.length > 0 ? `: ${fields.join(", ")}` : ""}.${leaseBlocked ? " It can be claimed again." : ""}`;
      }),
    ),
});

const INSTEAD = {
  active: "Have its worker give it back with mission_release first.",
  needs_review: "Review it as it stands; if it is rejected, add a follow-up.",
  accepted: "Add a new task.",
  rejected: "Add a task that replaces it.",
};

export const replan = defineTool({
  name: "mission_replan",
  description: "Record a change of direction. It takes a round, and changes no task.",
  input: z.strictObject({ note: remark, ...ofMission }),
  run: (context, { note, mission_id }) =>
    withMission(context, mission_id, (mission) =>
      mission.spend(async () => {
        const { head, unreplaced } = mission.ledger;
        const before = head.currentRound;
        await mission.note({ event: "replan", note: note || null });
        return lines(
          `Replan recorded. round=${head.currentRound}`,
          head.currentRound === before && "It took no round, since nothing has been reviewed since the last replan.",
          unreplaced.size > 0 &&
            `Next: add a follow-up with mission_add_tasks for ${idsOf(unreplaced, unreplaced.size)}.`,
        );
      }),
    ),
});
