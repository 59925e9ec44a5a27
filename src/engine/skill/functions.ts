/** The functions `belay.skill.*`, which the plans of skills call. */
import type { JsonObject } from "../../base/json.js";
import { parseJson } from "../../base/json.js";
import { argumentsOf } from "../../formats/skill/arguments.js";
import type { Catalog, Target } from "../../formats/skill/catalog.js";
import { compileDraft, type Draft, review } from "../../formats/skill/drafts.js";
import { conclude, report } from "../../formats/skill/itinerary.js";
import type { SKILL_FUNCTIONS } from "../../plan/functions.js";
import { literal } from "../../plan/literal.js";
import type { PlanSource } from "../../plan/source.js";
import type { CallContext, Site } from "../site.js";
import { readResource, runScript } from "./bundled.js";
import { runCode, runSnippet } from "./code.js";
import { install } from "./install.js";
import { plannerOf } from "./parts.js";

type SkillFunction = (site: Site, input: never, context: CallContext) => unknown;

export const FUNCTIONS: Record<(typeof SKILL_FUNCTIONS)[number], SkillFunction> = {
  "belay.skill.apply": (_, { target, request }: { target: Target; request: string }): PlanSource => {
    const args = literal(argumentsOf(request, parseJson(request), target.schema)) as JsonObject;
    return { steps: { call: { ...target.step, with: args } }, result: "call" };
  },
  "belay.skill.code": runCode,
  "belay.skill.compile": (site, draft: Draft & { skills: Catalog }) =>
    compileDraft(plannerOf(site, draft.skills), draft),
  "belay.skill.conclude": (_, stages) => conclude(stages),
  "belay.skill.fail": (_, { reason }: { reason: string }) => {
    throw new Error(reason || "unknown failure");
  },
  "belay.skill.install": install,
  "belay.skill.report": (_, work) => report(work),
  "belay.skill.resource": readResource,
  "belay.skill.review": (_, work) => review(work),
  "belay.skill.script": runScript,
  "belay.skill.snippet": runSnippet,
};
