import { HOST_LANE } from "../core/leases.js";
import type { ToolContext } from "../recipes/tool.js";

/** Hosts give up on a call after 60 seconds. */
export const LONGEST_WAIT_SECONDS = 45;

/** An agent cannot choose its name, or it could review its own work under another. */
export function actorOf({ session }: ToolContext): string {
  return session ?? HOST_LANE;
}

export function patienceOf({ patienceMs = LONGEST_WAIT_SECONDS * 1_000 }: Pick<ToolContext, "patienceMs">): number {
  return patienceMs;
}
