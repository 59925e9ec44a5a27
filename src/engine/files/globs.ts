/** The globs of `write` and `protect`, with their holes filled. */
import { literal } from "../../base/globs.js";
import { asText, type JsonObject } from "../../base/json.js";
import type { Step, Template, Workspace } from "../../plan/plan.js";

/** Text in a hole stands for itself, so `app/[id].ts` is that file. A hole that is a whole glob may give a list of globs. */
export function globsOf(templates: Template[] | undefined, holes: JsonObject): string[] {
  return (templates ?? []).flatMap((template) => {
    const [only] = template;
    const list = template.length === 1 && typeof only === "object" ? holes[only.hole] : undefined;
    if (Array.isArray(list)) return list.map(asText);
    return template
      .map((part) => (typeof part === "string" ? part : literal(asText(holes[part.hole] ?? null))))
      .join("");
  });
}

export function protectedGlobs({ gates }: Step, holes: JsonObject, workspace: Workspace | undefined): string[] {
  const gate = gates.find((gate) => gate.kind === "files");
  return gate ? [...globsOf(gate.protect, holes), ...(workspace?.protect ?? [])] : [];
}
