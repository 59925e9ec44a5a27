import { DEFAULT_BUDGET } from "../core/budget.js";
import { withMission } from "../recipes/mission/desk.js";
import { MISSION_TOOLS } from "../recipes/mission/tools.js";
import type { Tool } from "../recipes/tool.js";
import { type Allowance, isPaid, leftToday } from "./allowance.js";
import { actorOf } from "./caller.js";
import { tie } from "./ties.js";

/** Whoever calls one of these leads the mission, and is held to it. Workers and reviewers may stop when they like. */
const CAPTAINS = /^mission_(start|import|append_goal|add_tasks|update_task|replan|blind_review|final_audit)$/;

export function missionTools(allowance: Allowance): Tool[] {
  return MISSION_TOOLS.map((tool) => ({
    ...tool,
    async run(context, args) {
      const { site } = context;
      const grant = async (worker: string, replacing: string): Promise<number> =>
        (await isPaid(site, [worker]))
          ? Math.min(DEFAULT_BUDGET.usd, await leftToday(allowance, site, { replacing }))
          : 0;
      const reply = await tool.run({ ...context, grant }, args);
      if (CAPTAINS.test(tool.name)) {
        const id = await withMission(context, args.mission_id as string | undefined, ({ run }) => run.id);
        tie(site.dir, actorOf(context), id);
      }
      return reply;
    },
  }));
}
