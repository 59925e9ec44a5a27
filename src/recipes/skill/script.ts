/** `engine.runScript`: LightSOPLang over a program's own commands. The script is an open plan, and an update amends it. */
import { BelayError } from "../../base/errors.js";
import type { Json } from "../../base/json.js";
import { slotOf } from "../../core/scopes.js";
import type { Outcome as Ending } from "../../core/state.js";
import { load } from "../../engine/bindings.js";
import { drive } from "../../engine/driver.js";
import { loadPlan } from "../../engine/plans.js";
import type { Run } from "../../engine/run.js";
import type { Site } from "../../engine/site.js";
import { libraryParts } from "../../engine/skill/parts.js";
import { startRun } from "../../engine/start.js";
import { statusOf } from "../../engine/status.js";
import { amend, cancel, close, DEFAULT_OWNER } from "../../engine/steer.js";
import { ROUNDS } from "../../formats/skill/plan.js";
import { englishOf, parseScript } from "../../formats/sop/parse.js";
import { type Declaration, INPUT, ScriptError } from "../../formats/sop/script.js";
import { type Outcome, stepOf } from "../../formats/sop/steps.js";
import type { Variable } from "../../formats/sop/variables.js";
import { quote } from "../../plan/literal.js";
import type { StepSource } from "../../plan/source.js";
import { Host, type ScriptOptions } from "./host.js";

type Steps = Record<string, StepSource>;

/** The route in the library's plan allows no more. */
const MOST_ROUNDS = 20;

export async function runScript(
  site: Site,
  text: string,
  given: ScriptOptions,
  closing: AbortSignal,
): Promise<{ vars: Record<string, Variable> }> {
  const { input, worker, updates = [], options = {} } = given;
  checkLimits(options);
  // All are read before anything runs, so that a faulty update applies no part of itself.
  const scripts = [text, ...updates].map((one) => englishOf(one) ?? parseScript(one, input !== undefined));
  if (worker === undefined && scripts.some((script) => typeof script === "string"))
    throw new ScriptError("no-model", "English mode needs a model.", "Name one as `worker`.");
  const host = new Host(given);
  const hosting = { ...site, functions: { ...site.functions, ...host.functions } };
  let run: Run | undefined;
  try {
    for (const script of scripts) {
      const standing = run?.state.root.slots ?? new Map();
      const { steps, left } =
        typeof script === "string" ? inEnglish(host, script, options) : host.take(script, standing);
      if (run) await update(run, steps, left);
      else {
        const plan = await loadPlan(hosting, { name: "script", open: true, inputs: { request: "any" }, steps });
        run = await startRun(hosting, plan, { inputs: { request: input ?? null }, worker });
      }
      await drive(run, { signal: host.halted, force: closing });
      await requireSettled(run, host);
      if (typeof script !== "string") host.settle(await outcomesOf(run, host.script));
    }
  } catch (error) {
    if (run?.state.status === "running") await cancel(run);
    throw error;
  }
  await close(run as Run, DEFAULT_OWNER);
  const hosts: [string, Variable][] = input === undefined ? [] : [[INPUT, { status: "success", value: input as Json }]];
  return { vars: Object.fromEntries([...host.variables, ...hosts]) };
}

function checkLimits({
  commandLimit,
  failureLimit,
  maxModelRounds = ROUNDS,
}: NonNullable<ScriptOptions["options"]>): void {
  for (const [name, limit = 0] of Object.entries({ commandLimit, failureLimit }))
    if (!(typeof limit === "number" && limit >= 0))
      throw new BelayError("BAD_INPUT", `${name} must be a number, 0 or more.`);
  if (!Number.isInteger(maxModelRounds) || maxModelRounds < 1 || maxModelRounds > MOST_ROUNDS)
    throw new BelayError("BAD_INPUT", `maxModelRounds must be a whole number from 1 to ${MOST_ROUNDS}.`);
}

/** The library's plan for a skill that a model scripts, with the host's commands in place of skills. */
function inEnglish(host: Host, task: string, { maxModelRounds = ROUNDS }): { steps: Steps; left: Set<string> } {
  const { steps = {} } = libraryParts().english;
  const english: StepSource = {
    with: { task: quote(task), menu: quote(host.menu), intents: '""', context: '""', rounds: maxModelRounds },
    steps: {
      ...steps,
      // With `after`, these are never mistaken for the calls of an earlier text, and kept.
      compiled: { call: "script.compile", with: { reply: "draft", after: host.scripts } },
      work: { ...steps.work, with: { request: "inputs.request" } },
      review: { ...steps.review, call: "script.review", with: { outcomes: "work", after: host.scripts } },
    },
  };
  return { steps: { english }, left: new Set() };
}

async function update(run: Run, steps: Steps, left: Set<string>): Promise<void> {
  const { revision, root } = run.state;
  const where = (standing: boolean): Steps =>
    Object.fromEntries(Object.entries(steps).filter(([id]) => root.slots.has(id) === standing));
  const drop = [...root.slots.keys()].filter((id) => !left.has(id) && !Object.hasOwn(steps, id));
  if (drop.length + Object.keys(steps).length > 0)
    await amend(run, { base: revision, add: where(false), replace: where(true), drop }, DEFAULT_OWNER);
}

/** No other process has the commands, so a run that has had to stop cannot be left for later. */
async function requireSettled(run: Run, { halted }: Host): Promise<void> {
  halted.throwIfAborted();
  if (run.state.status === "running" && run.state.root.unsettled === 0) return;
  const { reason, status } = await statusOf(run);
  throw new BelayError("REFUSED", `The script stopped before its end, in run ${run.id}: ${reason ?? status}`);
}

async function outcomesOf(run: Run, script: Declaration[]): Promise<Outcome[]> {
  const outcomes: Outcome[] = [];
  for (const { name } of script) {
    const { status, reason = null, artifact } = slotOf(run.state.root, stepOf(name)).outcome as Ending;
    outcomes.push({ ending: { status, reason }, value: await load(run, artifact) });
  }
  return outcomes;
}
