/** Finding out, with no model, what a goal's plan can be made of. */
import { glob } from "tinyglobby";
import { BelayError } from "../../base/errors.js";
import { abridged, count } from "../../base/words.js";
import { filesOf } from "../../engine/goal/draft.js";
import { openLibrary } from "../../engine/load/library.js";
import { readText } from "../../engine/load/plans.js";
import { chooseChecks } from "../../engine/load/project-checks.js";
import type { Site } from "../../engine/site.js";
import { NONE, type Survey, TEMPLATES } from "../../formats/goal/parts.js";
import { moduleSchema } from "../../plan/definitions.js";
import { parseDocument } from "../../plan/document.js";
import { findSkills } from "../discover.js";
import { pagesFor } from "../wiki/search.js";

const FILES = 80;
const LESSONS = 3;
const DESCRIPTION_CHARACTERS = 160;

/** `worker` is the run's own. `notify` hears of what was found and cannot be used. */
export async function survey(
  site: Site,
  goal: string,
  worker: string,
  notify: (message: string) => void,
): Promise<Survey> {
  const repository = await site.repository().catch((error) => {
    if (!(error instanceof BelayError)) throw error;
  });
  const paths = repository
    ? await filesOf(site)
    : await glob("**", { cwd: site.dir, ignore: ["**/node_modules"], deep: 6 });
  const [workers, servers] = [await otherWorkers(site, worker), await serversOf(site, notify)];
  const skills = (await findSkills(site)).filter(({ file }) => file !== undefined);
  // A query needs something outside to ask.
  const modules = modulesOf(site, notify).filter(([name]) => name !== "query" || servers.length > 0);
  const guide = [
    ...list([...(repository ? Object.entries(TEMPLATES) : []), ...modules]),
    "Set each_file if the step is to be done separately for every one of many files.",
    ...choice("worker", "for a step that is too hard for the usual one", workers),
    ...choice("tools", "for a step that needs them", servers),
    ...choice(
      "skill",
      "that suits the step",
      skills.map(({ name, description = "" }) => [name, description]),
    ),
  ];
  return {
    repository: repository !== undefined,
    files: outline(paths.filter((path) => !path.startsWith(".")).sort()),
    guide: guide.join("\n"),
    modules: modules.map(([name]) => name),
    workers: workers.map(([name]) => name),
    servers: servers.map(([name]) => name),
    skills: Object.fromEntries(skills.map(({ name, file }) => [name, file as string])),
    lessons: (await pagesFor(site.dir, goal, LESSONS)).map(
      ({ title, summary }) => `A lesson from "${title}": ${summary}`,
    ),
  };
}

type Described = [name: string, description: string];

function list(entries: Described[]): string[] {
  return entries.map(([name, description]) => `- ${name}: ${description.slice(0, DESCRIPTION_CHARACTERS)}`);
}

function choice(key: string, use: string, entries: Described[]): string[] {
  return entries.length === 0 ? [] : [`For ${key}, say ${NONE}, or one of these ${use}:`, ...list(entries)];
}

/** Those that make something. The judging ones have no place in a plan that is audited anyway. */
function modulesOf({ dir }: Site, notify: (message: string) => void): Described[] {
  const library = openLibrary(dir, (file) => readText(dir, file));
  return [...library.list("modules")].flatMap(([name, file]): Described[] => {
    try {
      const { description = "", verdict } = parseDocument(library.read(file), file, moduleSchema, "BAD_PLAN");
      return verdict ? [] : [[name, description]];
    } catch (error) {
      if (!(error instanceof BelayError)) throw error;
      notify(`Planning without the module ${name}. ${error.message}`);
      return [];
    }
  });
}

/** A run on a free worker is given no paid one: Belay never spends unasked. */
async function otherWorkers({ workers }: Site, own: string): Promise<Described[]> {
  const isFree = (model: string): boolean => /^(local|mock|ollama|host)\b/.test(model);
  const paying = !isFree(await workers.modelOf(own));
  const found: Described[] = [];
  for (const [name, { model }] of Object.entries((await workers.config()).workers)) {
    const ready = name !== own && (paying || isFree(model)) && (await workers.open(name).then(Boolean, () => false));
    if (ready) found.push([name, model]);
  }
  return found;
}

async function serversOf(site: Site, notify: (message: string) => void): Promise<Described[]> {
  const names = await site.workers.servers();
  const found = names.map(async (name): Promise<Described[]> => {
    try {
      const tools = await (await site.mcp()).tools([`${name}/*`]);
      return [[name, tools.map((tool) => tool.name.slice(name.length + 1)).join(", ")]];
    } catch (error) {
      if (!(error instanceof BelayError)) throw error;
      notify(`Planning without the MCP server ${name}. ${error.message}`);
      return [];
    }
  });
  return (await Promise.all(found)).flat();
}

/** Every file if there are few, and else folders with their counts, as deep as will fit. */
export function outline(paths: string[]): string[] {
  let fitting = [count(paths.length, "file")];
  for (let depth = 1; ; depth++) {
    const groups = new Map<string, number>();
    for (const path of paths) {
      const parts = path.split("/");
      const group = parts.length > depth ? `${parts.slice(0, depth).join("/")}/` : path;
      groups.set(group, (groups.get(group) ?? 0) + 1);
    }
    const lines = [...groups].map(([group, files]) =>
      group.endsWith("/") ? `${group} (${count(files, "file")})` : group,
    );
    if (lines.length > FILES) return depth > 1 ? fitting : abridged(lines, FILES);
    if (![...groups.keys()].some((group) => group.endsWith("/"))) return lines;
    fitting = lines;
  }
}

/** A check runs on the run's branch, so a folder with no repository has none. */
export function checksFor(
  { dir }: Site,
  found: Survey,
  wanted: Parameters<typeof chooseChecks>[1],
  notify: (message: string) => void,
): ReturnType<typeof chooseChecks> {
  if (found.repository) return chooseChecks(dir, wanted);
  notify("This folder is no git repository, so its files can be read but not changed.");
  return { checks: [] };
}
