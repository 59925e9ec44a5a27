/** The tools that a server offers. A host pays for each in every prompt, so there are few unless more are asked for. */
import { BelayError } from "../base/errors.js";
import { suggest } from "../base/words.js";
import type { Tool } from "../recipes/tool.js";
import { resumable } from "./caller.js";
import type { Policy } from "./policy.js";

const GROUPS: Record<string, (policy: Policy) => Promise<Tool[]>> = {
  mission: async (policy) => (await import("./mission.js")).missionTools(policy),
  wiki: async () => (await import("../recipes/wiki/tools.js")).WIKI_TOOLS,
  verify: async (policy) => (await import("./verify.js")).verifyTools(policy),
  remind: async () => (await import("../recipes/remind/tools.js")).REMIND_TOOLS,
  assembly: async () => (await import("./assembly.js")).ASSEMBLY_TOOLS,
};

/** A host may let these be called without asking. */
export const READ_ONLY = new Set([
  "belay_status",
  "wiki_search",
  "wiki_lint",
  "list_reminders",
  "orch_validate",
  "mission_status",
  "mission_ready",
  "mission_context",
  "mission_consume_artifacts",
]);

/** In one order, each once. */
export function groupsNamed(names: string[]): string[] {
  const known = Object.keys(GROUPS);
  const given = names.filter(Boolean).map((name) => name.toLowerCase());
  const unknown = given.find((name) => !known.includes(name));
  if (unknown) throw new BelayError("BAD_INPUT", `There is no group of tools "${unknown}". ${suggest(unknown, known)}`);
  return known.filter((name) => given.includes(name));
}

export async function toolsOf(groups: string[], policy: Policy): Promise<Tool[]> {
  const [steering, working] = [await import("./steering.js"), await import("./working.js")];
  return [
    resumable(steering.startTool(policy)),
    steering.statusTool,
    resumable(working.nextTool(policy)),
    working.submitTool(policy),
    working.leaseTool,
    steering.steerTool(policy),
    ...(await Promise.all(groups.map((name) => GROUPS[name]?.(policy) ?? []))).flat(),
  ];
}
