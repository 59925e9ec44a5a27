import { withMission } from "../recipes/mission/desk.js";
import { MISSION_TOOLS } from "../recipes/mission/tools.js";
import type { Tool } from "../recipes/tool.js";
import { actorOf } from "./caller.js";
import { tie } from "./ties.js";

/** Whoever calls one of these leads the mission, and is held to it. Workers and reviewers may stop when they like. */
const CAPTAINS = /^mission_(start|import|append_goal|add_tasks|update_task|replan|blind_review|final_audit)$/;

export const TYING_MISSION_TOOLS: Tool[] = MISSION_TOOLS.map((tool) => {
  if (!CAPTAINS.test(tool.name)) return tool;
  return {
    ...tool,
    async run(context, args) {
      const reply = await tool.run(context, args);
      const id = await withMission(context, args.mission_id as string | undefined, ({ run }) => run.id);
      tie(context.site.dir, actorOf(context), id);
      return reply;
    },
  };
});
