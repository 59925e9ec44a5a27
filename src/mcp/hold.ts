/** Whether an agent that is about to stop has a run that it should go on with. */
import { statusOf } from "../engine/look/status.js";
import type { Site } from "../engine/site.js";
import { openRun, type Run } from "../engine/store/run.js";
import { moveOf } from "./standing.js";
import { saveTies, type Ties } from "./ties.js";

/** An agent that stops again without moving the run has a reason, or cannot be helped. */
const MOST_IDLE_HOLDS = 2;
/** Any event counts as a move, so there is an end even to a run that seems to be moving. */
const MOST_HOLDS = 100;

/** What to tell the agent instead of letting it stop. Each time that there is something counts against the limits. */
export async function holdFor(site: Site, ties: Ties): Promise<string | undefined> {
  const reasons: string[] = [];
  for (const [id, holds] of Object.entries(ties.runs)) {
    const run = (await site.journal.find(id)) === undefined ? undefined : await openRun(site, id);
    if (run?.state.status !== "running") {
      delete ties.runs[id];
      continue;
    }
    const idle = run.head.row === holds.row ? holds.idle : 0;
    const move = idle < MOST_IDLE_HOLDS && holds.total < MOST_HOLDS && (await unfinished(run, ties.session));
    if (!move) continue;
    ties.runs[id] = { total: holds.total + 1, idle: idle + 1, row: run.head.row };
    reasons.push(move);
  }
  saveTies(site.dir, ties);
  if (reasons.length === 0) return undefined;
  return `${reasons.join("\n")}\nIf the user has told you to stop, or you need their decision, say that the work is unfinished and why, and stop.`;
}

async function unfinished(run: Run, actor: string): Promise<string | undefined> {
  if (run.state.settings.keeper) {
    const canGoOn = await (await import("../recipes/mission/view.js")).canGoOn(run.site, run.id);
    return canGoOn
      ? `Mission ${run.id} is not complete. Call mission_status with that mission_id, and go on until mission_complete succeeds.`
      : undefined;
  }
  const move = moveOf(run, await statusOf(run, false), actor);
  return move && `Run ${run.id} is not finished. ${move}`;
}
