/** Changing the course of a run that exists. */
import { BelayError } from "../../base/errors.js";
import type { JsonObject } from "../../base/json.js";
import { suggest } from "../../base/words.js";
import type { Amended } from "../../core/events.js";
import { graphOf } from "../../core/graph.js";
import { HOST_LANE } from "../../core/leases.js";
import { nameOf } from "../../core/paths.js";
import type { Ref } from "../../core/records.js";
import type { Amendment } from "../../plan/amend.js";
import type { Plan, Step } from "../../plan/plan.js";
import { beginBranch, needsBranch } from "../files/branch.js";
import { refuseEditUnderWork } from "../files/edits.js";
import { resolveInputs } from "../load/inputs.js";
import { refuseOwnReview } from "../load/own-review.js";
import type { Loaded, Source } from "../load/plans.js";
import { retryCommand } from "../look/status.js";
import type { Run } from "../store/run.js";
import { type Link, sourceOf } from "../store/source.js";
import { act } from "./act.js";
import { checkOverrides, type Overrides } from "./options.js";

export const DEFAULT_OWNER = "owner";

/** Lifts the pauses that a person may have dealt with: a budget, a key, an outage, a gate that could not run. */
export async function resume(run: Run, { worker, budget }: Overrides): Promise<void> {
  await checkNewOverrides(run, { worker, budget });
  const keyVariables = await keyVariablesOf(run);
  await act(run, () => {
    const { status } = run.state;
    if (status === "running" || status === "cancelled") run.emit({ type: "resumed", worker, budget, keyVariables });
    else if (status === "failed" && (worker ?? budget) !== undefined) {
      throw new BelayError(
        "REFUSED",
        `Run ${run.id} has failed, so there is nothing to resume. Give the worker or budget to \`${retryCommand(run)}\`.`,
      );
    }
  });
}

async function checkNewOverrides(run: Run, overrides: Overrides): Promise<void> {
  await checkOverrides(run.site, overrides);
  if (overrides.worker === HOST_LANE) refuseOwnReview(run.state.root.plan, (await sourceOf(run)).format, HOST_LANE);
}

/** belay.yaml may have gained workers since the run began. */
async function keyVariablesOf({ site, state }: Run): Promise<string[]> {
  await site.workers.config();
  return [...new Set([...state.settings.keyVariables, ...site.workers.keyVariables])];
}

export function cancel(run: Run): Promise<void> {
  return act(run, () => {
    const { status } = run.state;
    if (status === "running") run.emit({ type: "cancelled" });
    else if (status !== "cancelled")
      throw new BelayError("REFUSED", `Run ${run.id} has already ended: it is ${status}.`);
  });
}

export interface RetryOptions extends Overrides {
  /** Only this top-level step; or the path of a command whose outcome is unknown, to run it again. */
  step?: string;
  /** An edited plan, or its path. Steps that it changes are done again too. */
  plan?: unknown;
}

export async function retry(run: Run, { step, plan, worker, budget }: RetryOptions): Promise<void> {
  const { site } = run;
  refuseIfKept(run);
  await checkNewOverrides(run, { worker, budget });
  const edited = plan === undefined ? undefined : await (await import("../load/plans.js")).loadPlan(site, plan);
  await act(run, async () => {
    const { state } = run;
    const held = step === undefined ? undefined : state.index.nodes.get(step);
    const unknown = held?.kind === "task" && held.hold?.cause === "unknown";
    const reopen = unknown ? [] : failedSteps(run, step, edited);
    if (!unknown && !edited && reopen.length === 0) {
      const instead = state.status === "failed" ? retryCommand(run) : `belay resume ${run.id}`;
      const next = state.status === "done" ? "" : ` Go on with \`${instead}\`.`;
      throw new BelayError(
        "REFUSED",
        `${step ?? `Run ${run.id}`} has nothing that failed, so there is nothing to retry.${next}`,
      );
    }
    if (edited) await refuseEditUnderWork(run, (id) => graphOf(edited.plan).get(id)?.step, true);
    const newBudget =
      JSON.stringify(edited?.plan.budget) === JSON.stringify(state.root.plan.budget) ? {} : edited?.plan.budget;
    run.emit({ type: "resumed", worker, budget: { ...newBudget, ...budget }, keyVariables: await keyVariablesOf(run) });
    if (unknown) run.emit({ type: "freed", path: held.path });
    if (edited) run.emit({ ...(await amendedTo(run, edited, reopen)), retry: true });
    else if (!unknown) run.emit({ type: "amended", reopen, retry: true });
  });
}

function failedSteps(run: Run, step: string | undefined, edited: Loaded | undefined): string[] {
  const { slots } = run.state.root;
  const failed = [...slots].filter(([id, { outcome }]) => outcome?.redo && (!edited || graphOf(edited.plan).has(id)));
  if (step === undefined) return failed.map(([id]) => id);
  const id = step.replace(/#\d+$/, "");
  if (!slots.has(id)) {
    const top = nameOf(step).split(".")[0] as string;
    const fix = slots.has(top) ? `Name ${top}: only what failed in it runs again.` : suggest(id, [...slots.keys()]);
    throw new BelayError("UNKNOWN_STEP", `Run ${run.id} has no top-level step ${step}. ${fix}`);
  }
  const others = failed.filter(([other, { outcome }]) => other !== id && outcome?.fatal).map(([other]) => other);
  if (others.length === 0) return failed.some(([other]) => other === id) ? [id] : [];
  throw new BelayError(
    "REFUSED",
    `The run cannot go on while ${others.join(", ")} has failed. Retry all that failed with \`belay retry ${run.id}\`.`,
  );
}

/** Returns the new revision. */
export function amend(run: Run, amendment: Amendment, actor: string): Promise<number> {
  return act(run, async () => {
    requireOwner(run, actor);
    await stageAmendment(run, amendment);
    return run.state.revision;
  });
}

/** Inside a transaction. It has emitted nothing if it throws. */
export async function stageAmendment(run: Run, amendment: Amendment): Promise<void> {
  const { state } = run;
  const { written, drop, files, steps } = await (await import("../load/plans.js")).loadPatch(run, amendment);
  if (amendment.base !== state.revision) {
    throw new BelayError(
      "REFUSED",
      `The amendment is for revision ${amendment.base}, and run ${run.id} is at ${state.revision}. Look at the plan as it is now, and set \`base: ${state.revision}\`.`,
    );
  }
  const edited = (id: string): Step | undefined =>
    drop.includes(id) ? undefined : (steps.find((step) => step.id === id) ?? graphOf(state.root.plan).get(id)?.step);
  if (amendment.replace || amendment.drop) await refuseEditUnderWork(run, edited, false);
  const keyVariables = await keyVariablesOf(run);
  await branchFor(run, { ...state.root.plan, steps });
  if (keyVariables.length > state.settings.keyVariables.length) run.emit({ type: "resumed", keyVariables });
  const source = run.values.store({ before: state.amendment, written, drop, files } satisfies Link);
  run.emit({
    type: "amended",
    patch: { steps: run.masked(steps), drop, source },
    reopen: Object.keys(amendment.replace ?? {}),
  });
}

/** Lets an open plan end once its steps have. */
export function close(run: Run, actor: string): Promise<void> {
  return act(run, () => {
    requireOwner(run, actor);
    const { root, closed, status } = run.state;
    if (!root.plan.open) throw new BelayError("REFUSED", `Run ${run.id} is not an open plan: it ends by itself.`);
    if (!closed && status !== "done") run.emit({ type: "closed" });
  });
}

function requireOwner(run: Run, actor: string): void {
  const { settings, index, status } = run.state;
  const held = [...index.leases.values()].find((task) => task.lease?.actor === actor);
  const problem =
    actor !== settings.owner
      ? `Only its owner, "${settings.owner}", may change the plan of run ${run.id}. Ask them, or answer {"blocked": "why"}.`
      : held
        ? `"${actor}" is working on ${held.path}, and whoever does a step may not change its plan. Submit or release it first.`
        : status === "done" || status === "cancelled"
          ? `Run ${run.id} is ${status}, so its plan cannot change. Start another with \`--reuse ${run.id}\`.`
          : undefined;
  if (problem) throw new BelayError("REFUSED", problem);
}

async function branchFor(run: Run, plan: Plan): Promise<void> {
  if (!run.state.branch && needsBranch(plan)) run.emit(await beginBranch(run, plan, () => {}));
}

/** A recipe checks more than the engine does, so there is no way round it to the steps of a run that it keeps. */
export function refuseIfKept({ id, state }: Run): void {
  const { keeper } = state.settings;
  if (keeper) throw new BelayError("REFUSED", `Run ${id} has commands of its own for this. Start from \`${keeper}\`.`);
}

/** Inside a transaction. */
export async function amendedTo(run: Run, loaded: Loaded, reopen: string[]): Promise<Amended> {
  const { root } = run.state;
  await branchFor(run, loaded.plan);
  const { steps, ...plan } = run.masked(loaded.plan);
  const given = Object.fromEntries(Object.entries((await sourceOf(run)).given).filter(([name]) => name in plan.inputs));
  const inputs = await resolveInputs(loaded.plan, given, "inputs");
  const before = (await run.values.load(root.inputs as Ref)) as JsonObject;
  const sameInputs = Object.keys(inputs).every(
    (name) => !(name in before) || JSON.stringify(before[name]) === JSON.stringify(inputs[name]),
  );
  const change: Amended["change"] = {
    plan,
    // Any step may have read an input that has changed. Those that did not will find that they can keep their answers.
    steps: steps.map((step) =>
      sameInputs && graphOf(root.plan).get(step.id)?.step.hash === step.hash ? step.id : step,
    ),
    source: run.values.store({ ...loaded.source, given } satisfies Source),
    inputs: run.values.store(inputs),
  };
  return { type: "amended", change, reopen };
}
