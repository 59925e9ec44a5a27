/** `belay do`: the library's plan for a goal, fitted to this folder and to what the user has asked for. */
import { BelayError } from "../../base/errors.js";
import { matcher, plain } from "../../base/globs.js";
import { formatDuration, formatUsd, grouped } from "../../base/words.js";
import { DEFAULT_BUDGET } from "../../core/budget.js";
import { HOST_LANE } from "../../core/leases.js";
import { filesOf } from "../../engine/goal/draft.js";
import { readText } from "../../engine/load/plans.js";
import type { Site } from "../../engine/site.js";
import { checkOverrides, type Overrides } from "../../engine/steer/options.js";
import { commandGate } from "../../formats/goal/assemble.js";
import { partExamples, partSchema, type Survey } from "../../formats/goal/parts.js";
import { typedPath } from "../../formats/paths.js";
import type { Budget } from "../../plan/plan.js";
import type { PlanSource, StepSource } from "../../plan/source.js";
import { parseYaml } from "../../plan/yaml.js";
import { checksFor, survey } from "./survey.js";

const GOAL_CHARACTERS = 20_000;

export interface GoalOptions extends Overrides {
  /** Commands that must pass. By default the project's own, if anything is changed. */
  check?: string[];
  /** Globs that may not change. */
  protect?: string[];
  setup?: string;
  /** Hosts that sandboxed commands may reach. */
  network?: string[];
  /** Plans and audits. By default the run's worker. */
  planner?: string;
  /** Runs the plan without showing it to a person first. */
  yes?: boolean;
}

export interface Goal {
  plan: PlanSource;
  inputs: Record<string, unknown>;
}

export async function planGoal(
  site: Site,
  goal: string,
  options: GoalOptions,
  notify: (message: string) => void,
): Promise<Goal> {
  const { check, planner, network } = options;
  const protect = (options.protect ?? []).map((glob) =>
    glob.replace(/[^!].*/s, (path) => typedPath(site.dir, path, "--protect")),
  );
  if (goal.trim() === "" || goal.length > GOAL_CHARACTERS) {
    const fix = `Say in up to ${grouped(GOAL_CHARACTERS)} characters what is to be done, and put longer material in a file.`;
    throw new BelayError("BAD_INPUT", `The goal is ${goal.trim() === "" ? "blank" : "too long"}. ${fix}`);
  }
  await checkOverrides(site, options);
  await checkOverrides(site, { worker: planner });
  // Checks and protection mean nothing without a branch, and this says why there cannot be one.
  if (check?.length || protect.length > 0) await site.repository();
  const worker = await site.workers.fallback(options.worker);
  const auditor = (planner ?? worker) === HOST_LANE ? await auditorOfHost(site, worker) : undefined;
  const found = await survey(site, goal, worker, notify);
  const { checks, setup } = checksFor(site, found, options, notify);
  if (found.repository && checks.length === 0)
    notify("There is no check to run, so only a model will judge the result. Add one with --check.");
  if (setup || network || protect.length > 0)
    found.workspace = { ...(setup && { setup }), ...(network && { network }), ...(protect.length > 0 && { protect }) };
  const paths = protect.length > 0 ? await filesOf(site) : [];
  for (const glob of plain(protect).filter((one) => !paths.some(matcher([one]))))
    notify(`--protect ${glob} matches no file, so it only keeps such files from being made.`);

  const plan = libraryPlan(site, "goal");
  const steps = plan.steps as Record<"planning" | "work" | "checks" | "audit", StepSource>;
  steps.planning.steps = planningSteps(site, found);
  steps.checks.gates = checks.map(commandGate);
  if (found.servers.length > 0) steps.work.tools = found.servers.map((server) => `${server}/*`);
  if (found.workers.length > 0) steps.work.workers = found.workers;
  fit(steps, found, planner);
  fit({ review: steps.planning.steps.review as StepSource }, found, auditor);
  if (worker === HOST_LANE) fit({ audit: steps.audit }, found, auditor);
  return {
    plan: { ...plan, ...(found.workspace && { workspace: found.workspace }) },
    inputs: {
      goal: goal.trim(),
      checks,
      protect: plain(protect),
      checks_given: Boolean(check && checks.length > 0),
      confirm: !options.yes,
      budget: describeBudget({ ...DEFAULT_BUDGET, ...options.budget }),
      survey: found,
    },
  };
}

/** No actor reviews its own work, so what the host plans or does is audited by a model. */
async function auditorOfHost(site: Site, worker: string): Promise<string> {
  const auditor = worker === HOST_LANE ? await site.workers.fallback(undefined) : worker;
  if (auditor !== HOST_LANE) return auditor;
  const fix = "Name a model with --planner, or as the worker in belay.yaml.";
  throw new BelayError("BAD_SETUP", `The host would audit its own work, which nobody may do. ${fix}`);
}

/** The steps that turn a goal into a checked and audited plan; library/plans/do/planning.yaml says what they are given. */
export function planningSteps(site: Site, found: Survey): Record<string, StepSource> {
  const steps = libraryPlan(site, "planning").steps as Record<"parts", StepSource>;
  Object.assign(steps.parts, { schema: partSchema(found), examples: partExamples(found) });
  return steps;
}

/** Gives every question to the planner, and takes out the access that a folder with no repository cannot give. */
export function fit(steps: Record<string, StepSource>, found: Survey, planner: string | undefined): void {
  for (const step of Object.values(steps)) {
    if (step.ask && planner) step.worker = planner;
    if (!found.repository) delete step.access;
    if (step.steps) fit(step.steps, found, planner);
  }
}

function libraryPlan({ dir }: Site, name: string): PlanSource {
  const file = `belay:do/${name}`;
  return parseYaml(readText(dir, file), file);
}

function describeBudget({ usd = 0, hours = 0, tokens, calls }: Budget): string {
  const limits = [
    formatUsd(usd),
    `${formatDuration(hours * 3_600_000)} of work`,
    tokens !== undefined && `${grouped(tokens)} tokens`,
    calls !== undefined && `${grouped(calls)} calls`,
  ];
  return `at most ${limits.filter(Boolean).join(", ")}.`;
}
