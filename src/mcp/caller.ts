import { setTimeout as sleep } from "node:timers/promises";
import { HOST_LANE } from "../core/leases.js";
import type { Tool, ToolContext } from "../recipes/tool.js";

/** Hosts give up on a call after 60 seconds. */
export const LONGEST_WAIT_SECONDS = 45;

/** An agent cannot choose its name, or it could review its own work under another. */
export function actorOf({ session }: ToolContext): string {
  return session ?? HOST_LANE;
}

export function patienceOf({ patienceMs = LONGEST_WAIT_SECONDS * 1_000 }: Pick<ToolContext, "patienceMs">): number {
  return patienceMs;
}

/**
 * For a tool whose work can take longer than a call may, such as setting up a worktree. The work goes on, and the same
 * call made again takes over the wait.
 */
export function resumable(tool: Tool): Tool {
  const unfinished = new Map<string, Promise<string>>();
  return {
    ...tool,
    async run(context, args) {
      const key = JSON.stringify([actorOf(context), args]);
      const work = unfinished.get(key) ?? tool.run(context, args);
      unfinished.delete(key);
      const reply = await Promise.race([work, sleep(patienceOf(context), undefined, { ref: false })]);
      if (reply !== undefined) return reply;
      unfinished.set(key, work);
      return JSON.stringify({ next: `Its files are being set up. Call ${tool.name} again, with the same arguments.` });
    },
  };
}
