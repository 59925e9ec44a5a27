/** From the flags of `belay team` and `belay delegate` to a run. */
import { randomInt } from "node:crypto";
import { BelayError } from "../../base/errors.js";
import { suggest } from "../../base/words.js";
import type { Start } from "../../engine/files/branch.js";
import { TEAM } from "../../engine/load/formats.js";
import { openLibrary } from "../../engine/load/library.js";
import { type Loaded, loadPlan, readText } from "../../engine/load/plans.js";
import { chooseChecks } from "../../engine/load/project-checks.js";
import type { Site } from "../../engine/site.js";
import { type StartOptions, startRun } from "../../engine/steer/start.js";
import type { Run } from "../../engine/store/run.js";
import { type Choice, choose, isGated, writes } from "../../formats/team/choice.js";
import { Definitions, plainName } from "../../formats/team/definitions.js";
import { teamPlan } from "../../formats/team/plan.js";
import { allowedGlobs, forbiddenGlobs } from "../../formats/team/scopes.js";
import type { Request, Terms } from "../../formats/team/stages.js";
import { startOf } from "./continue.js";
import { runId } from "./records.js";

export interface TeamOptions {
  objective?: string;
  pipeline?: string;
  role?: string;
  mode?: string;
  maxCycles?: number;
  allowedScope?: string;
  forbiddenScope?: string;
  findings?: string;
  constraints?: string;
  definitionOfDone?: string;
  worktreePath?: string;
  baseCommit?: string;
  noWorktree?: boolean;
  check?: string[];
  setup?: string;
  network?: string[];
  roleWorker?: [role: string, worker: string][];
  id?: string;
}

export type Recipe = "team" | "delegate";

/** Everything is checked, and nothing has been made. */
export interface Team {
  id: string;
  choice: Choice;
  terms: Terms;
  from: Start | undefined;
  loaded: Loaded;
}

const MODES = new Map(
  Object.entries({
    read_only_audit: "security_reviewer",
    independent_review: "code_reviewer",
    test_generation: "tester",
    test_gen: "tester",
    research: "planner",
    plan: "planner",
    implementation: "implementer",
  }),
);

export async function planTeam(site: Site, recipe: Recipe, options: TeamOptions): Promise<Team> {
  if (options.noWorktree) {
    throw new BelayError(
      "REFUSED",
      "--noWorktree is refused: an agent in your checkout could destroy work that is saved nowhere else. Leave it out, and take the result with `belay apply`.",
    );
  }
  const request = requestOf(site.dir, recipe, options);
  const read = (file: string): string => readText(site.dir, file);
  const definitions = new Definitions(
    openLibrary(undefined, read),
    openLibrary(site.dir, read),
    options.roleWorker ?? [],
  );
  const choice = recipe === "team" ? choose(definitions, options.pipeline, request) : delegated(definitions, options);
  const from = await startOf(site, options.worktreePath, options.baseCommit);
  const gated = choice.pipelines.some(isGated);
  if (!gated && options.check)
    throw new BelayError("BAD_INPUT", "No role here writes or verifies, so nothing would run --check. Leave it out.");
  const cycles = options.maxCycles ?? 0;
  const terms: Terms = {
    request,
    ...(gated ? chooseChecks(site.dir, options) : { checks: [], setup: options.setup || undefined }),
    network: options.network,
    fixing: cycles > 0 ? { fixer: definitions.role("fixer"), cycles } : undefined,
    continued: from !== undefined && from.head !== from.base,
  };
  const { plan, source } = await loadPlan(site, teamPlan(recipe, choice, terms));
  const tag = recipe === "team" ? recipe : plainName(choice.pipelines[0]?.name ?? recipe);
  const id = options.id ?? runId(tag, site.clock(), randomInt(2 ** 32));
  return { id, choice, terms, from, loaded: { plan, source: { ...source, format: TEAM } } };
}

function requestOf(dir: string, recipe: Recipe, options: TeamOptions): Request {
  const objective = options.objective?.trim();
  if (!objective) throw new BelayError("BAD_INPUT", `Say what is to be done: belay ${recipe} --objective "TEXT"`);
  return {
    objective,
    constraints: options.constraints?.trim() ?? "",
    done: options.definitionOfDone?.trim() ?? "",
    findings: options.findings?.trim() ?? "",
    allowed: allowedGlobs(dir, options.allowedScope),
    forbidden: forbiddenGlobs(dir, options.forbiddenScope),
  };
}

function delegated(definitions: Definitions, { role: named, mode }: TeamOptions): Choice {
  const meant = mode === undefined ? undefined : MODES.get(plainName(mode));
  if (mode !== undefined && meant === undefined) {
    const modes = [...MODES.keys()].map((key) => key.toUpperCase());
    throw new BelayError("BAD_INPUT", `There is no mode "${mode}". ${suggest(mode.toUpperCase(), modes)}`);
  }
  const role = definitions.role(named ?? meant ?? "implementer");
  return { pipelines: [{ name: role.name.toUpperCase(), stages: [{ role }] }] };
}

export async function startTeam(site: Site, team: Team, options: StartOptions): Promise<Run> {
  const { id, choice, terms, from, loaded } = team;
  try {
    return await startRun(site, loaded, { ...options, id, from, inputs: terms.request });
  } catch (cause) {
    if (!(cause instanceof BelayError) || !choice.pipelines.some(writes)) throw cause;
    const why = await whyAborted(site, cause);
    throw why ? new BelayError(cause.code, `DSH_WRITE_ABORTED: ${why}\n${cause.message}`, { cause }) : cause;
  }
}

/** The word that scripts around these commands look for, if the trouble is with the repository. */
async function whyAborted(site: Site, { message }: BelayError): Promise<string | undefined> {
  if (message.startsWith("The branch ")) return "WORKTREE_CREATION_FAILED";
  const repository = await site.repository().catch(() => undefined);
  if (!repository) {
    if (!/\bgit\b/.test(message)) return undefined;
    return message.includes("not in a git repository") ? "NOT_A_GIT_REPOSITORY" : "WORKSPACE_INSPECTION_FAILED";
  }
  if (!message.startsWith("git ")) return undefined;
  return repository.snapshot().then(
    () => "WORKTREE_CREATION_FAILED",
    () => "DIRTY_WORKSPACE_SNAPSHOT_FAILED",
  );
}
