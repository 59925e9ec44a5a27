/** `belay.draft`: assembles a planner's choices, checks them without a model, and saves the plan. */
import { mkdir, writeFile } from "node:fs/promises";
import { isAbsolute, join, relative } from "node:path";
import picomatch from "picomatch";
import { stringify } from "yaml";
import { BelayError, messageOf } from "../../base/errors.js";
import { matcher, plain } from "../../base/globs.js";
import { assemble, isChange, type Makings, standalone } from "../../formats/goal/assemble.js";
import { chosen, describeParts, type Part, type Survey } from "../../formats/goal/parts.js";
import { runFolder } from "../../journal/folder.js";
import { findFiles } from "../../workers/read/find.js";
import { loadPlan, readText } from "../load/plans.js";
import type { CallContext, Site } from "../site.js";

interface Choices {
  goal: string;
  checks: string[];
  protect: string[];
  /** The goal, or the user's check, can only be met through a change. */
  must_change: boolean;
  survey: Survey;
  setbacks: string[];
  /** The parts of an earlier plan that were accepted. */
  done: Part[];
  parts: Part[];
}

export async function draft(site: Site, choices: Choices, { run }: CallContext): Promise<unknown> {
  const { goal, checks, survey, done } = choices;
  const fresh = settled(choices);
  const parts = [...done, ...fresh];
  const faults = (await Promise.all(fresh.map((_, at) => faultsOf(site, parts, done.length + at, choices)))).flat();
  const skills = parts.flatMap(({ skill }) => chosen(skill) ?? []);
  const makings: Makings = {
    goal,
    parts,
    checks,
    skills: Object.fromEntries(skills.map((name) => [name, readText(site.dir, survey.skills[name] as string)])),
  };
  const plan = assemble(makings);
  const saved = standalone(plan, makings, survey.workspace);
  await loadPlan(site, saved).catch((error) => {
    if (!(error instanceof BelayError)) throw error;
    faults.push(error.message);
  });
  if (faults.length > 0) return { faults, reason: faults.join(" ") };

  const folder = runFolder(site.dir, run);
  await mkdir(folder, { recursive: true });
  await writeFile(join(folder, "plan.yaml"), stringify(saved, { aliasDuplicateObjects: false, lineWidth: 120 }));
  const file = relative(site.dir, join(folder, "plan.yaml"));
  const means = parts.flatMap(({ worker, tools }) => [worker, tools].flatMap((name) => chosen(name) ?? []));
  return { faults, plan, parts, file, means, summary: describeParts(parts), answers: !isChange(parts.at(-1) as Part) };
}

/** Choices that have only one sensible answer are not left to the planner. */
function settled({ parts, must_change, setbacks }: Choices): Part[] {
  const owed = must_change && !parts.some(isChange) ? parts.length - 1 : -1;
  return parts.map((part, at) => ({
    ...part,
    kind: at === owed ? "change" : part.kind,
    each_file: part.each_file && goesByFile(part),
    setbacks,
  }));
}

/** One plain path is one piece of work, whatever the planner said. */
function goesByFile({ files }: Part): boolean {
  return files.length > 1 || files.some((file) => picomatch.scan(file).isGlob);
}

async function faultsOf(site: Site, parts: Part[], at: number, { protect, done, survey }: Choices): Promise<string[]> {
  const part = parts[at] as Part;
  const { task, files } = part;
  const fault = (text: string): string => `In "${task}", ${text}`;
  if (parts.slice(done.length, at).some((other) => other.task === task)) return [`"${task}" is there twice.`];
  const outside = files.find((file) => isAbsolute(file) || file.split("/").includes(".."));
  if (outside) return [fault(`${outside} is outside the project.`)];
  const isProtected = matcher(plain(protect));
  if (isChange(part) && files.length > 0 && files.every(isProtected))
    return [fault(`${files.join(", ")} is protected, and may not be changed.`)];
  // A change may make its files, and so may one before a step that looks at the branch.
  if (!part.each_file && parts.slice(0, at + 1).some(isChange)) return [];
  try {
    if (files.length === 0) return [];
    const { paths } = await findFiles({ dir: site.dir, patterns: files, confined: true });
    // A file that is named outright is meant, even if git ignores it.
    const known = new Set(survey.repository ? [...(await filesOf(site)), ...files] : paths);
    const ignored = paths.find((path) => !known.has(path));
    return ignored ? [fault(`the files take in ${ignored}, which git ignores. Name them more narrowly.`)] : [];
  } catch (error) {
    return [fault(`the files are wrong: ${messageOf(error)}`)];
  }
}

/** Those that a run's branch would begin with. */
export async function filesOf(site: Site): Promise<string[]> {
  const repository = await site.repository();
  return repository.list((await repository.snapshot()).commit);
}
