import { type SITE_FUNCTIONS, SKILL_FUNCTIONS } from "../plan/functions.js";
import { BUILT_INS } from "../plan/verifier/built-ins.js";
import type { Site, StepFunction } from "./site.js";

/** What every engine can `call`. Those that are not pure are loaded on first use. */
export function builtInFunctions(site: Site): Record<string, StepFunction> {
  const impure: Record<(typeof SITE_FUNCTIONS)[number], StepFunction> = {
    "belay.draft": async (input, context) => (await import("./goal/draft.js")).draft(site, input, context),
    "belay.trouble": async (input, context) => (await import("./goal/trouble.js")).trouble(site, input, context),
    "belay.lesson": async (input, context) => (await import("./goal/trouble.js")).lesson(site, input, context),
  };
  const skills = SKILL_FUNCTIONS.map((name): [string, StepFunction] => [
    name,
    async (input, context) => (await import("./skill/functions.js")).FUNCTIONS[name](site, input as never, context),
  ]);
  return { ...(BUILT_INS as object as Record<string, StepFunction>), ...impure, ...Object.fromEntries(skills) };
}
