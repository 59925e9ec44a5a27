/** Getting frozen plans: from a file or an object, from an amendment, or from a value computed in a run. */
import { existsSync, readFileSync, statSync } from "node:fs";
import { resolve } from "node:path";
import { BelayError, messageOf } from "../base/errors.js";
import type { Json, JsonObject } from "../base/json.js";
import { own } from "../base/json.js";
import { LIMITS } from "../base/limits.js";
import { allSteps } from "../core/graph.js";
import { HOST_LANE } from "../core/leases.js";
import type { Scope } from "../core/state.js";
import { checkSchema } from "../gates/shape.js";
import { amendSource } from "../plan/amend.js";
import { type CompileOptions, compile, compileText } from "../plan/compile.js";
import type { Plan, Step } from "../plan/plan.js";
import type { Run } from "./run.js";
import type { Site } from "./site.js";

/** What a run keeps of a plan as it was written, so that it can be amended whatever becomes of the files. */
export interface Source {
  file?: string;
  plan: JsonObject;
  /** The texts of the files that it uses. */
  files: Record<string, string>;
  /** The inputs that were given, without defaults. */
  given: JsonObject;
}

export interface Loaded {
  plan: Plan;
  source: Omit<Source, "given">;
}

/** With `anyFunction`, a `call` may name what this process does not have. */
export async function loadPlan(site: Site, plan: unknown, anyFunction = false): Promise<Loaded> {
  const file = typeof plan === "string" ? plan : undefined;
  const files: Source["files"] = {};
  const options = await optionsFor(site, file, files);
  if (!anyFunction) options.functions = Object.keys(site.functions).filter((name) => !name.startsWith("belay."));
  const compiled = file === undefined ? compile(plan, options) : compileText(readText(site.dir, file), options);
  return { plan: compiled.plan, source: { file, plan: compiled.source, files } };
}

export async function loadAmended(site: Site, { file, plan, files }: Source, amendment: unknown): Promise<Loaded> {
  const used = { ...files };
  const compiled = compile(amendSource(plan, amendment), await optionsFor(site, file, used));
  return { plan: compiled.plan, source: { file, plan: compiled.source, files: used } };
}

/** A model may have written it, so it gets no worker, function, tool or access that the plans around it do not give. */
export async function compileComputed(run: Run, scope: Scope, value: Json): Promise<Plan> {
  let depth = 0;
  for (let above = scope.parent; above !== undefined; above = above.parent) if (above.kind === "scope") depth++;
  if (depth > LIMITS.planDepth) throw new BelayError("BAD_INPUT", `plans nest at most ${LIMITS.planDepth} deep`);
  const allowed = workersOf(run.state.root.plan, run.state.settings.worker);
  const options: CompileOptions = {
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
  return (typeof value === "string" ? compileText(value, options) : compile(value, options)).plan;
}

/** Every worker that a plan can call on. */
export function workersOf(plan: Plan, fallback: string): string[] {
  const named = (step: Step): string[] =>
    step.action.verb === "ask" || "computed" in step.action
      ? [...(step.vote?.workers ?? [step.worker ?? fallback]), ...step.escalate]
      : [];
  // A check with no worker of its own goes to that of its step.
  const steps = allSteps(plan);
  const checks = (step: Step): Step[] =>
    step.gates.flatMap((gate) => ("checks" in gate ? gate.checks.map((check) => check.step) : []));
  const inheriting = new Set(
    steps.filter((step) => step.action.verb === "ask" && step.worker !== HOST_LANE).flatMap(checks),
  );
  return [...new Set(steps.filter((step) => step.worker !== undefined || !inheriting.has(step)).flatMap(named))];
}

/** Finds a missing key or tool before anything is spent. Returns whether any of the workers is scripted. */
export async function openWorkersOf(site: Site, plan: Plan, fallback: string): Promise<boolean> {
  const tools = allSteps(plan).flatMap(({ action, tools = [] }) => (action.verb === "tool" ? action.name : tools));
  if (tools.length > 0) await (await site.mcp()).tools([...new Set(tools)]);
  const names = workersOf(plan, fallback).filter((name) => name !== HOST_LANE);
  return (await Promise.all(names.map((name) => site.workers.open(name)))).some((worker) => worker.scripted);
}

async function optionsFor(site: Site, file: string | undefined, files: Source["files"]): Promise<CompileOptions> {
  const readFile = (path: string): string => {
    files[path] = own(files, path) ?? readText(site.dir, path);
    return files[path];
  };
  const servers = Object.keys((await site.workers.config()).mcp ?? {});
  return { file, readFile, checkSchema, servers, checkWorker: await site.workers.checker() };
}

function readText(dir: string, file: string): string {
  const path = resolve(dir, file);
  const found = existsSync(path) ? statSync(path) : undefined;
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
  try {
    return new TextDecoder("utf-8", { fatal: true }).decode(readFileSync(path));
  } catch (cause) {
    throw new BelayError(
      "BAD_INPUT",
      `Cannot read ${file}: ${messageOf(cause)}. It must be readable, and saved as UTF-8.`,
      { cause },
    );
  }
}
