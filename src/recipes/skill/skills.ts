/** What `belay skill` does: each gives a plan to run, or something to show. */
import { existsSync } from "node:fs";
import { resolve } from "node:path";
import { BelayError, type Fault } from "../../base/errors.js";
import { isObject, type Json, parseJson } from "../../base/json.js";
import { load } from "../../engine/evaluate/bindings.js";
import { SKILL } from "../../engine/load/formats.js";
import { type Loaded, loadPlan, readText } from "../../engine/load/plans.js";
import type { Site } from "../../engine/site.js";
import { type Found, Shelf } from "../../engine/skill/discover.js";
import { plannerFor } from "../../engine/skill/load.js";
import { plannerOf } from "../../engine/skill/parts.js";
import { Resolver } from "../../engine/skill/resolve.js";
import { openRun, type Run } from "../../engine/store/run.js";
import type { Orchestrator, Pace, Skill } from "../../formats/skill/catalog.js";
import type { Itinerary } from "../../formats/skill/itinerary.js";
import { isSupported, type Kind } from "../../formats/skill/names.js";
import type { Planner } from "../../formats/skill/plan.js";
import { parseScript } from "../../formats/sop/parse.js";

const UNUSABLE = "The skill cannot be used until then.";

export interface Listed {
  name: string;
  kind: Kind;
  supported: boolean;
  description: string;
  file: string;
  aliases: string[];
}

function listed({ name, kind, description, file, aliases }: Found): Listed {
  return { name, kind, supported: isSupported(kind), description, file, aliases };
}

export function listSkills({ dir }: Site): { skills: Listed[]; warnings: Fault[] } {
  const { skills, warnings } = new Shelf(dir);
  const unread = skills.flatMap(({ file, unreadable }) =>
    unreadable ? { file, at: "", message: unreadable.message, fix: UNUSABLE } : [],
  );
  return { skills: skills.map(listed), warnings: [...warnings, ...unread] };
}

export interface Shown extends Listed {
  /** As a run would have it. Absent for a kind that cannot be run. */
  skill?: Skill;
  fallback?: Skill;
  /** The headings of an orchestrator that mean nothing to Belay. */
  unread: string[];
  warnings: Fault[];
}

export async function showSkill(site: Site, name: string): Promise<Shown> {
  const resolver = new Resolver(site, new Shelf(site.dir));
  const found = resolver.shelf.require(name);
  const skill = isSupported(found.kind) ? await resolver.add(found) : undefined;
  const fallback =
    skill?.kind === "orchestrator" && skill.fallback ? resolver.catalog[skill.fallback.skill] : undefined;
  const unread = found.sections.all.flatMap(({ topic, heading }) =>
    topic || found.kind !== "orchestrator" ? [] : heading.text,
  );
  return { ...listed(found), skill, fallback, unread, warnings: resolver.warnings };
}

export interface Checked {
  checked: string[];
  unsupported: string[];
  faults: Fault[];
  warnings: Fault[];
}

/** With no name, every skill. */
export async function checkSkills(site: Site, name?: string): Promise<Checked> {
  const shelf = new Shelf(site.dir);
  const resolver = new Resolver(site, shelf);
  const wanted = name === undefined ? shelf.skills.filter(({ kind }) => isSupported(kind)) : [shelf.require(name)];
  const faults: Fault[] = [];
  for (const found of wanted) {
    try {
      await resolver.add(found);
      if (name !== undefined) await loadRun(site, plannerOf(site, resolver.catalog), found);
    } catch (error) {
      if (!(error instanceof BelayError)) throw error;
      const whole = { file: found.file, at: "", message: error.message, fix: UNUSABLE };
      faults.push(...(error.faults.length > 0 ? error.faults : [whole]));
    }
  }
  const others = name === undefined ? shelf.skills.filter(({ kind }) => !isSupported(kind)) : [];
  return {
    checked: wanted.map((found) => found.name),
    unsupported: others.map((found) => found.name),
    faults: distinct(faults),
    warnings: distinct([...(name === undefined ? shelf.warnings : []), ...resolver.warnings]),
  };
}

function distinct(faults: Fault[]): Fault[] {
  return [...new Map(faults.map((fault) => [JSON.stringify(fault), fault])).values()];
}

/** The plan is not the user's, so a limit that it passes is put in terms of the descriptor. */
async function loadRun(site: Site, planner: Planner, { name, file }: Found): Promise<Loaded> {
  try {
    const { plan, source } = await loadPlan(site, planner.run(name));
    return { plan, source: { ...source, format: SKILL } };
  } catch (error) {
    const cause = error instanceof BelayError ? error.faults[0] : undefined;
    if (!cause) throw error;
    const message = `With the skills that it calls, it makes no valid plan. ${cause.message}`;
    const faults = [{ file, at: "", message, fix: "Make fewer calls, or nest fewer orchestrators." }];
    throw new BelayError("BAD_PLAN", `The skill ${name} cannot be used.`, { faults });
  }
}

export async function loadSkill(site: Site, name: string): Promise<Loaded> {
  const resolver = new Resolver(site, new Shelf(site.dir));
  const found = resolver.shelf.require(name);
  await resolver.add(found);
  const loaded = await loadRun(site, await plannerFor(resolver), found);
  return { ...loaded, warnings: distinct(resolver.warnings) };
}

/** For one skill and those that it calls, or else for all with specs. There is no plan if all code is up to date. */
export async function loadBuild(site: Site, name?: string): Promise<{ loaded?: Loaded; warnings: Fault[] }> {
  const resolver = new Resolver(site, new Shelf(site.dir));
  const { shelf } = resolver;
  const hasSpecs = ({ folder, kind }: Found): boolean =>
    isSupported(kind) && existsSync(resolve(site.dir, folder, "specs"));
  for (const found of name === undefined ? shelf.skills.filter(hasSpecs) : [shelf.require(name)])
    await resolver.add(found);
  const plan = (await plannerFor(resolver)).build();
  return { loaded: plan && (await loadPlan(site, plan)), warnings: distinct(resolver.warnings) };
}

/** `source` is a file that holds an itinerary, or a run. The allowlist is the skill's as it is now. */
export async function loadReplay(site: Site, source: string, pace: Pace): Promise<{ loaded: Loaded; request: string }> {
  const { skill: name, script, prompt } = await recorded(site, source);
  const resolver = new Resolver(site, new Shelf(site.dir));
  const found = resolver.shelf.require(name);
  if (found.kind !== "orchestrator")
    throw new BelayError("BAD_INPUT", `Only an orchestrator can be replayed. Use \`belay skill run ${found.name}\`.`);
  const skill = (await resolver.add(found, parseScript(script, true))) as Orchestrator;
  skill.pace = pace;
  const loaded = await loadRun(site, await plannerFor(resolver), found);
  return { loaded: { ...loaded, warnings: distinct(resolver.warnings) }, request: prompt };
}

async function recorded(site: Site, source: string): Promise<Itinerary> {
  const saved = existsSync(resolve(site.dir, source));
  const value = saved ? parseJson(readText(site.dir, source)) : await itineraryOf(await openRun(site, source));
  const itinerary = isObject(value) && isObject(value.result) ? value.result : value;
  if (
    isObject(itinerary) &&
    [itinerary.skill, itinerary.script, itinerary.prompt].every((part) => typeof part === "string")
  )
    return itinerary as unknown as Itinerary;
  const fix = "Name a run of an orchestrator that has ended, or a file with what `belay skill run --json` printed.";
  throw new BelayError("BAD_INPUT", `${saved ? "The file" : "The run"} "${source}" has no itinerary. ${fix}`);
}

/** A run that failed has one too. Null if it has not got that far. */
export async function itineraryOf(run: Run): Promise<Json> {
  return load(run, run.state.root.slots.get("itinerary")?.outcome?.artifact);
}
