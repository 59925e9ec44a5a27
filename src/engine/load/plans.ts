/** Getting frozen plans: from a file or an object, from an amendment, or from a value computed in a run. */
import { existsSync, statSync } from "node:fs";
import { BelayError, type Fault } from "../../base/errors.js";
import type { Json, JsonObject } from "../../base/json.js";
import { own } from "../../base/json.js";
import { LIMITS } from "../../base/limits.js";
import { allSteps, graphOf } from "../../core/graph.js";
import { stepsNaming } from "../../core/patch.js";
import type { Scope } from "../../core/state.js";
import { checkSchema } from "../../gates/shape.js";
import { compileAmendment, type Patch } from "../../plan/amend.js";
import { type Compiled, type CompileOptions, compile, compileText } from "../../plan/compile.js";
import { BUILT_IN } from "../../plan/library.js";
import type { Plan } from "../../plan/plan.js";
import { readTextFile } from "../../workspace/text-file.js";
import { commandsOffBranch } from "../files/warnings.js";
import type { Site } from "../site.js";
import type { Run } from "../store/run.js";
import { sourceOf } from "../store/source.js";
import { workersOf } from "./cast.js";
import { formatOf } from "./formats.js";
import { openLibrary, pathOf } from "./library.js";

/** What a run keeps of a plan as it was written, so that it can be amended whatever becomes of the files. */
export interface Source {
  file?: string;
  plan: JsonObject;
  /** The texts of the files that it uses. */
  files: Record<string, string>;
  /** The format that the file was in, if it was not written as a plan. */
  format?: string;
  /** The inputs that were given, without defaults. */
  given: JsonObject;
}

export interface Loaded {
  plan: Plan;
  source: Omit<Source, "given">;
  /** What is odd about it, but does not stop it. */
  warnings?: Fault[];
}

/** With `anyFunction`, a `call` may name what this process does not have. So it may in a fleet, where a worker can. */
export async function loadPlan(site: Site, plan: unknown, anyFunction = false): Promise<Loaded> {
  const file = typeof plan === "string" ? plan : undefined;
  const files: Source["files"] = {};
  const options = await optionsFor(site, file, files);
  if (!anyFunction && !site.database)
    options.functions = Object.keys(site.functions).filter((name) => !name.startsWith("belay."));
  const format = file === undefined ? undefined : formatOf(pathOf(site.dir, file));
  const warnings: Fault[] = [];
  let compiled: Compiled;
  if (file === undefined) compiled = compile(plan, options);
  else if (format) compiled = compile(await (await format.load())(file, options.readFile, site, warnings), options);
  else compiled = compileText(readText(site.dir, file), options);
  if (!format) for (const fault of commandsOffBranch(compiled.plan)) warnings.push({ file, ...fault });
  return { plan: compiled.plan, source: { file, format: format?.name, plan: compiled.source, files }, warnings };
}

/** For a plan that was loaded before, and whose text a program has changed since. */
export async function loadEdited(site: Site, source: Loaded["source"]): Promise<Loaded> {
  const files = { ...source.files };
  const { plan } = compile(source.plan, await optionsFor(site, source.file, files));
  return { plan, source: { ...source, files } };
}

/** Gives what an amendment changes, and the files that it is the first to use. */
export async function loadPatch(run: Run, amendment: unknown): Promise<Patch & Pick<Source, "files">> {
  const { file, files, head, written } = await sourceOf(run);
  const { plan } = run.state.root;
  const used = { ...files };
  const standing = { head, written, graph: graphOf(plan), naming: (name: string) => stepsNaming(plan, name) };
  const patch = compileAmendment(standing, amendment, await optionsFor(run.site, file, used));
  return { ...patch, files: Object.fromEntries(Object.entries(used).filter(([path]) => !Object.hasOwn(files, path))) };
}

/** Unless it is `trusted`, a model may have written it, so it gets no worker, function, tool or access that the plans around it do not give. */
export async function compileComputed(run: Run, scope: Scope, value: Json): Promise<Plan> {
  let depth = 0;
  for (let above = scope.parent; above !== undefined; above = above.parent) if (above.kind === "scope") depth++;
  if (depth > LIMITS.planDepth) throw new BelayError("BAD_INPUT", `plans nest at most ${LIMITS.planDepth} deep`);
  const { action } = scope.step;
  const trusted = "computed" in action && action.trusted;
  const options = await (trusted ? optionsFor(run.site, undefined, {}) : confinedOptions(run, scope));
  return (typeof value === "string" ? compileText(value, options) : compile(value, options)).plan;
}

function confinedOptions(run: Run, scope: Scope): CompileOptions {
  const allowed = workersOf(run.state.root.plan, run.state.settings.worker);
  return {
    ...readersOf(run.site, {}),
    file: `the plan for ${scope.path}`,
    untrusted: {
      access: scope.step.access,
      tools: scope.step.tools ?? [],
      networked: Boolean(run.state.root.plan.workspace?.network),
    },
    functions: allSteps(run.state.root.plan).flatMap(({ action }) => (action.verb === "call" ? action.name : [])),
    checkSchema,
    checkWorker: (name) =>
      allowed.includes(name)
        ? undefined
        : { message: `This plan may not use the worker "${name}".`, fix: `Choose from: ${allowed.join(", ")}.` },
  };
}

async function optionsFor(
  site: Site,
  file: string | undefined,
  files: Source["files"],
): Promise<CompileOptions & Readers> {
  const servers = await site.workers.servers();
  return { ...readersOf(site, files), file, checkSchema, servers, checkWorker: await site.workers.checker() };
}

type Readers = Required<Pick<CompileOptions, "readFile" | "library">>;

/** Each file is read once, into `files`. */
function readersOf(site: Site, files: Source["files"]): Readers {
  const readFile = (path: string): string => {
    files[path] = own(files, path) ?? readText(site.dir, path);
    return files[path];
  };
  return { readFile, library: openLibrary(site.dir, readFile, Object.keys(files)) };
}

export function readText(dir: string, file: string): string {
  const path = pathOf(dir, file);
  const found = existsSync(path) ? statSync(path) : undefined;
  if (!found && file.startsWith(BUILT_IN)) throw new BelayError("BAD_INPUT", `Belay has no built-in plan ${file}.`);
  if (!found?.isFile()) {
    const problem = found ? `${file} is not a file` : `There is no file ${file} in ${dir}`;
    throw new BelayError("BAD_INPUT", `${problem}. Name a YAML or JSON plan; \`belay init\` writes one to start from.`);
  }
  if (found.size > LIMITS.planBytes) {
    throw new BelayError(
      "BAD_INPUT",
      `${file} is over ${LIMITS.planBytes / 2 ** 20} MB. Move its data to a file that a step reads.`,
    );
  }
  return readTextFile(path, { name: file });
}
