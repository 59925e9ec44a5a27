/** The tools that only look. */
import { z } from "zod";
import { lines } from "../../base/words.js";
import { STATUSES } from "../../formats/mission/record.js";
import { defineTool } from "../tool.js";
import { pagesFor } from "../wiki/search.js";
import { describeArtifacts } from "./blackboard.js";
import { briefOf, describeBlindReview, describeBoard, describeBudget, describeCriteria } from "./describe.js";
import { withMission } from "./desk.js";
import { bounded, bullets, clip, LISTED, limit, name, names, ofMission } from "./words.js";

const IN_CONTEXT = 20;
const PREVIEW_CHARACTERS = 180;

export const status = defineTool({
  name: "mission_status",
  description: "Show a mission's goals, criteria, tasks, reviews and audit.",
  input: z.strictObject({
    status: z.enum(STATUSES).optional().describe("List only these tasks."),
    limit,
    ...ofMission,
  }),
  run: (context, { status: only, limit = LISTED, mission_id }) =>
    withMission(context, mission_id, (mission) => {
      const { id, status, currentRound, goals, finalAudit } = mission.ledger.head;
      return lines(
        `Mission ${id} [${mission.run.state.status === "cancelled" ? "cancelled" : status}] round=${currentRound}`,
        goals.map((goal) => `Goal: ${goal}`),
        describeCriteria(mission),
        describeBudget(mission),
        describeBoard(mission, limit, only),
        describeBlindReview(mission),
        `Final audit: ${finalAudit === null ? "none yet" : finalAudit.passed ? "PASS" : "BLOCKED"}`,
        bounded(finalAudit?.gaps ?? []),
      );
    }),
});

export const handOff = defineTool({
  name: "mission_context",
  description:
    "Give the text that briefs a worker or reviewer: goals, criteria, board, artifacts, its task, and related wiki pages.",
  input: z.strictObject({
    task_id: name.optional(),
    role: name.optional(),
    artifact_types: names.optional(),
    ...ofMission,
  }),
  run: (context, { task_id, artifact_types: types = [], mission_id }) =>
    withMission(context, mission_id, async (mission) => {
      const { head, artifactsByType } = mission.ledger;
      const task = task_id === undefined ? undefined : mission.task(task_id);
      const lists =
        types.length > 0 ? [...new Set(types)].map((type) => artifactsByType.get(type) ?? []) : [head.artifacts];
      const artifacts = await describeArtifacts(
        mission,
        lists.flatMap((list) => list.slice(-IN_CONTEXT)),
      );
      const total = lists.reduce((sum, list) => sum + list.length, 0);
      const pages = await pagesFor(context.site.dir, [...head.goals, task?.title].join(" "), IN_CONTEXT);
      return lines(
        `Mission ${head.id}: ${head.title}`,
        head.goals.map((goal) => `Goal: ${goal}`),
        describeCriteria(mission),
        describeBoard(mission, IN_CONTEXT),
        total > 0 && ["Artifacts:", ...bullets(artifacts, total, "mission_consume_artifacts has the older ones.")],
        task && briefOf(mission, task),
        pages.length > 0 && "Wiki pages, which are leads and not proof:",
        pages.map(({ path, text }) => `- ${path}: ${clip(text.slice(0, 2 * PREVIEW_CHARACTERS), PREVIEW_CHARACTERS)}`),
      );
    }),
});
