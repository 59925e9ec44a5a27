/** `engine.runScript`: LightSOPLang over a program's own commands. The script is an open plan, and an update amends it. */
import { BelayError } from "../../base/errors.js";
import { sha256 } from "../../base/hash.js";
import type { Json } from "../../base/json.js";
import { slotOf } from "../../core/scopes.js";
import type { Outcome as Ending } from "../../core/state.js";
import { drive } from "../../engine/drive/driver.js";
import { load } from "../../engine/evaluate/bindings.js";
import { loadPlan } from "../../engine/load/plans.js";
import { statusOf } from "../../engine/look/status.js";
import type { Site } from "../../engine/site.js";
import { libraryParts } from "../../engine/skill/parts.js";
import { startRun } from "../../engine/steer/start.js";
import { amend, cancel, close, DEFAULT_OWNER, resume } from "../../engine/steer/steer.js";
import { isRunId, Run } from "../../engine/store/run.js";
import { sourceOf } from "../../engine/store/source.js";
import { ROUNDS } from "../../formats/skill/plan.js";
import { englishOf, parseScript } from "../../formats/sop/parse.js";
import { type Declaration, INPUT, ScriptError } from "../../formats/sop/script.js";
import { type Outcome, stepOf } from "../../formats/sop/steps.js";
import type { Variable } from "../../formats/sop/variables.js";
import { literal, quote } from "../../plan/literal.js";
import type { StepSource } from "../../plan/source.js";
import { byName, Host, type Progress, type ScriptOptions } from "./host.js";

type Steps = Record<string, StepSource>;

/** The route in the library's plan allows no more. */
const MOST_ROUNDS = 20;
/** A step that every update replaces, so that none is empty. No variable's step has this name. */
const ROUND = "_round";

export async function runScript(
  site: Site,
  text: string,
  given: ScriptOptions,
  closing: AbortSignal,
): Promise<{ vars: Record<string, Variable> }> {
  const { id, input, worker, budget, updates = [], options = {} } = given;
  checkLimits(options);
  // All are read before anything runs, so that a faulty update applies no part of itself.
  const scripts = [text, ...updates].map((one) => englishOf(one) ?? parseScript(one, input !== undefined));
  if (worker === undefined && scripts.some((script) => typeof script === "string"))
    throw new ScriptError("no-model", "English mode needs a model.", "Name one as `worker`.");
  const host = new Host(given);
  const hosting = { ...site, functions: { ...site.functions, ...host.functions } };
  const inputs = { request: input ?? null, scripts: sha256(JSON.stringify([text, updates, input])) };
  let run = await stopped(hosting, given, inputs.scripts);
  /** How many of the scripts the run has been given. Each update is one amendment. */
  const taken = run?.state.revision ?? 0;
  try {
    for (const [at, script] of scripts.entries()) {
      if (at + 1 < taken) continue;
      if (at + 1 > taken) {
        host.stage = [at, 0];
        const standing = run?.state.root.slots ?? new Map();
        const { steps, left } =
          typeof script === "string" ? inEnglish(host, script, options) : host.take(script, standing);
        steps[ROUND] = { value: at };
        if (run) await update(run, steps, left);
        else {
          const source = { name: "script", open: true, inputs: { request: "any", scripts: "string" }, steps };
          run = await startRun(hosting, await loadPlan(hosting, source), { id, inputs, worker, budget });
        }
      }
      await settle(run as Run, host, script, closing);
    }
  } catch (error) {
    if (run?.state.status === "running") await cancel(run);
    throw error;
  }
  if (run?.state.status === "running") await close(run, DEFAULT_OWNER);
  const hosts: [string, Variable][] = input === undefined ? [] : [[INPUT, { status: "success", value: input as Json }]];
  return { vars: Object.fromEntries([...host.variables, ...hosts]) };
}

/** The run that has this id, made ready to go on. */
async function stopped(site: Site, { id, worker, budget }: ScriptOptions, hash: string): Promise<Run | undefined> {
  const run = id === undefined || !isRunId(id) ? undefined : await new Run(site, id).load();
  if (!run?.exists) return undefined;
  if ((await sourceOf(run)).given.scripts !== hash)
    throw new BelayError("REFUSED", `Run ${id} has another script, input or updates. Give the same, or another id.`);
  await resume(run, { worker, budget });
  return run;
}

/** Works until nothing is left to do, and gives the host what came of it. */
async function settle(run: Run, host: Host, script: Declaration[] | string, closing: AbortSignal): Promise<void> {
  await drive(run, { signal: host.halted, force: closing });
  await requireSettled(run, host);
  if (typeof script === "string") {
    host.progress = (await load(run, slotOf(run.state.root, "english").outcome?.artifact)) as unknown as Progress;
  } else {
    host.script = byName(script);
    host.settle(await outcomesOf(run, host.script));
  }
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
  const before = literal(host.progress as unknown as Json);
  const english: StepSource = {
    with: { task: quote(task), menu: quote(host.menu), intents: '""', context: '""', rounds: maxModelRounds, before },
    steps: {
      ...steps,
      compiled: {
        call: "script.compile",
        with: { reply: "draft", before: "latest(review).?progress.orValue(inputs.before)" },
      },
      work: { ...steps.work, with: { request: "inputs.request" } },
      review: { ...steps.review, call: "script.review", with: { outcomes: "work", progress: "compiled.progress" } },
    },
    result: "review.progress",
  };
  return { steps: { english }, left: new Set() };
}

async function update(run: Run, steps: Steps, left: Set<string>): Promise<void> {
  const { revision, root } = run.state;
  const where = (standing: boolean): Steps =>
    Object.fromEntries(Object.entries(steps).filter(([id]) => root.slots.has(id) === standing));
  const drop = [...root.slots.keys()].filter((id) => !left.has(id) && !Object.hasOwn(steps, id));
  await amend(run, { base: revision, add: where(false), replace: where(true), drop }, DEFAULT_OWNER);
}

/** No other process has the commands, so a run that has had to stop is cancelled. Its id takes it up again. */
async function requireSettled(run: Run, { halted }: Host): Promise<void> {
  halted.throwIfAborted();
  if (run.state.status === "done" || (run.state.status === "running" && run.state.root.unsettled === 0)) return;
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
