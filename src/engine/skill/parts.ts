/** The parts of a skill's plan that are in the library. */
import type { Catalog } from "../../formats/skill/catalog.js";
import { amend, type Parts, Planner } from "../../formats/skill/plan.js";
import { parseYaml } from "../../plan/yaml.js";
import { readText } from "../load/plans.js";
import type { Site } from "../site.js";

let read: Parts | undefined;

export function libraryParts(): Parts {
  const files = ["modes", "calls", "build"].map((name) => `belay:skill/${name}`);
  read ??= Object.assign({}, ...files.map((file) => parseYaml(readText("", file), file)));
  return read as Parts;
}

export function plannerOf({ dir, env }: Site, catalog: Catalog): Planner {
  const parts = { ...libraryParts() };
  const ms = Number(env.ACHILLES_ORCHESTRATOR_TIMEOUT);
  if (ms > 0)
    for (const part of ["code", "cskill"] as const)
      parts[part] = amend(parts[part], ["turns", "next"], { timeout: ms / 1000 });
  return new Planner(catalog, parts, dir);
}
