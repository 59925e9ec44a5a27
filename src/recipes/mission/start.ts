/** Starting a mission, and changing what it is for. */
import { existsSync } from "node:fs";
import { z } from "zod";
import { BelayError, refusal } from "../../base/errors.js";
import type { JsonSchema } from "../../base/json.js";
import { lines } from "../../base/words.js";
import { loadPlan } from "../../engine/load/plans.js";
import { startRun } from "../../engine/steer/start.js";
import { REMINDERS_RUN } from "../../engine/store/run.js";
import { idSchema } from "../../formats/mission/read.js";
import { type MissionRecord, POLICIES, same } from "../../formats/mission/record.js";
import { checkSchema } from "../../gates/shape.js";
import { defineTool, type ToolContext } from "../tool.js";
import { withMission } from "./desk.js";
import { pointAt, recordFile, writeFiles } from "./files.js";
import { Mission, OWNER } from "./mission.js";
import { clip, name, newId, ofMission, text } from "./words.js";

const TITLE_CHARACTERS = 80;

const maxRounds = z.int().min(1).optional().describe("Each review and each replan is a round.");
const maxHours = z.number().positive().optional().describe("On the clock, from the start.");
const criteria = z.array(text).min(1).max(100);

/** Records a mission in one commit, with whatever `furnish` adds, and makes it the latest. */
export async function beginMission(
  context: ToolContext,
  record: MissionRecord,
  furnish?: (mission: Mission) => Promise<void>,
): Promise<void> {
  const { site, session } = context;
  const { id } = record;
  if (same(id, REMINDERS_RUN)) throw refusal(`The id ${id} is Belay's own. Choose another mission_id.`);
  if (await site.journal.find(id))
    throw refusal(`The id ${id} is taken. Go on with it by mission_status, or choose another mission_id.`);
  await startRun(site, await loadPlan(site, "belay:mission/board"), {
    id,
    owner: OWNER,
    keeper: `belay mission status --mission-id ${id}`,
    confined: true,
    async furnish(run) {
      const mission = new Mission(run);
      await mission.note({ event: "started", mission: record });
      await furnish?.(mission);
    },
  });
  await withMission(context, id, async (mission) => {
    await pointAt(mission, session);
    await writeFiles(mission);
  });
}

export const start = defineTool({
  name: "mission_start",
  description:
    "Start a mission: a goal, with criteria that can be checked. It cannot be completed until evidence shows each is met.",
  input: z.strictObject({
    goal: text,
    success_criteria: criteria,
    title: name.optional(),
    mission_id: idSchema.optional(),
    budget: z.strictObject({ maxRounds, maxHours }).optional(),
    termination_policy: z
      .enum(POLICIES)
      .default("success")
      .describe("budget-or-success also lets it end once its budget is spent."),
    scope: z.enum(["workspace", "session"]).default("workspace").describe("Whose latest mission it becomes."),
    artifact_schemas: z
      .record(z.string(), z.record(z.string(), z.unknown()))
      .optional()
      .describe("By artifact type, a JSON Schema that such files must fit."),
  }),
  async run(context, args) {
    const { site, session } = context;
    const { goal, scope, artifact_schemas: schemas = {} } = args;
    const now = site.clock();
    const id = args.mission_id ?? newId("mission", now);
    if (scope === "session" && session === undefined)
      throw refusal("This host has no session to tie a mission to. Leave out scope.");
    for (const [type, schema] of Object.entries(schemas)) {
      const problem = checkSchema(schema as JsonSchema);
      if (problem)
        throw new BelayError("BAD_INPUT", `artifact_schemas.${type} is not valid JSON Schema: ${problem} Correct it.`);
    }
    if (existsSync(recordFile(site.dir, id)) && !(await site.journal.find(id)))
      throw refusal(
        `.mission/${id}/mission.json exists, and would be lost. Take it in with mission_import, or choose another mission_id.`,
      );
    await beginMission(context, {
      id,
      title: args.title ?? clip(goal, TITLE_CHARACTERS),
      createdAt: now,
      updatedAt: now,
      status: "active",
      goals: [goal],
      successCriteria: args.success_criteria,
      terminationPolicy: args.termination_policy,
      budget: args.budget ?? {},
      currentRound: 0,
      tasks: {},
      registry: {},
      journal: [],
      artifacts: [],
      artifactSchemas: schemas as Record<string, JsonSchema>,
      blindReview: null,
      finalAudit: null,
      completedAt: null,
      reportPath: null,
      scope,
      sessionId: scope === "session" ? (session as string) : null,
    });
    return lines(
      `Mission started: ${id}`,
      `Its folder is .mission/${id}. Next: plan its tasks with mission_add_tasks.`,
    );
  },
});

export const appendGoal = defineTool({
  name: "mission_append_goal",
  description: "Add a goal. It becomes a success criterion too, unless you give criteria for it.",
  input: z.strictObject({ goal: text, success_criteria: criteria.optional(), ...ofMission }),
  run: (context, { goal, success_criteria: criteria = [goal], mission_id }) =>
    withMission(context, mission_id, (mission) =>
      mission.spend(async () => {
        const from = mission.ledger.head.successCriteria.length;
        await mission.note({ event: "goal-appended", goal, criteria });
        const added = criteria.map((criterion, i) => `[${from + i}] ${criterion}`);
        return lines(
          "Goal appended. The final audit must now also cover:",
          added,
          "Next: add tasks for it with mission_add_tasks.",
        );
      }),
    ),
});

/** The user's, and not among the tools: a model may not raise its own budget. */
export const extend = defineTool({
  name: "mission_extend",
  description: "Set a mission's budget anew, as totals.",
  input: z.strictObject({ max_rounds: maxRounds, max_hours: maxHours, ...ofMission }),
  run: (context, { max_rounds, max_hours, mission_id }) =>
    withMission(context, mission_id, (mission) =>
      mission.change(async () => {
        if ((max_rounds ?? max_hours) === undefined)
          throw new BelayError("BAD_INPUT", "Give --max-rounds, --max-hours or both.");
        await mission.note({ event: "budget-extended", budget: { maxRounds: max_rounds, maxHours: max_hours } });
        const spent = mission.ledger.spent(mission.run.now);
        return spent
          ? `The budget is set, but the mission is still stopped: ${spent}.`
          : "The budget is set, and the mission can go on.";
      }),
    ),
});
