/** From a skill to the plan of a run. */
import { readdirSync, statSync } from "node:fs";
import { join, resolve } from "node:path";
import { BelayError } from "../../base/errors.js";
import type { Planner } from "../../formats/skill/plan.js";
import { sandboxProblem } from "../../workspace/sandbox/sandbox.js";
import type { Loader } from "../load/formats.js";
import { type Found, Shelf } from "./discover.js";
import { plannerOf } from "./parts.js";
import { Resolver } from "./resolve.js";

/** No model is paid for code that could not then be tried. */
export async function plannerFor({ site, catalog }: Resolver): Promise<Planner> {
  const planner = plannerOf(site, catalog);
  const problem = planner.build() && (await sandboxProblem());
  if (problem) throw new BelayError("BAD_SETUP", problem);
  return planner;
}

/** Of an oskill.md, or of the folder that holds one. */
export const loadOrchestrator: Loader = async (given, read, site, warnings) => {
  const inside = statSync(resolve(site.dir, given), { throwIfNoEntry: false })?.isDirectory()
    ? readdirSync(resolve(site.dir, given)).find((name) => name.toLowerCase() === "oskill.md")
    : undefined;
  const file = join(given, inside ?? "");
  read(file);
  const resolver = new Resolver(site, new Shelf(site.dir, resolve(site.dir, file)));
  const found = resolver.shelf.skills[0] as Found;
  await resolver.add(found);
  warnings.push(...resolver.warnings);
  return (await plannerFor(resolver)).run(found.name);
};
