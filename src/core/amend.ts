import type { Plan, Step } from "../plan/plan.js";
import { dropTrail } from "./course.js";
import type { Amended } from "./events.js";
import { finish } from "./flow.js";
import { graphOf, vertexOf } from "./graph.js";
import { setDue } from "./nodes.js";
import { patchPlan } from "./patch.js";
import { nameOf } from "./paths.js";
import { conclude, halt, schedule, slotOf, unsettle, withDescendants } from "./scopes.js";
import type { Scope, State } from "./state.js";

export const DISCARDED = "discarded";

/** Changes the root plan, or only reopens steps of it. Whatever is reopened may keep the answers that it still can use. */
export function amend(state: State, { change, patch, reopen, discard, retry }: Amended): void {
  const { root } = state;
  // Only a path's last entry that has a brief is ever recalled, and this one has no output.
  if (discard)
    state.index.effects.push({
      type: "entry",
      name: nameOf(discard.path),
      entry: { ...discard, status: "skipped", brief: DISCARDED },
    });
  const changed = patch ? applyPatch(state, root, patch) : change ? replacePlan(state, root, change) : [];
  // While a plan has not failed, a patch concerns only the steps that it reopens.
  const all = patch && !root.failure ? undefined : root.slots;
  // Steps that a failure cut short go on, whichever failure is being mended.
  const cutShort = [...(all ?? [])].filter(([, { node, outcome }]) => {
    return node ? node.halted : outcome?.cutShort;
  });
  const reopened = withDescendants(root, [...changed, ...reopen, ...cutShort.map(([id]) => id)]);
  for (const id of reopened) {
    const slot = slotOf(root, id);
    const unfinished = slot.node !== undefined || slot.outcome?.redo;
    if (slot.outcome?.fatal) Object.assign(slot, { taken: undefined, rut: undefined });
    if (unsettle(state, root, id)) slot.keep = retry && unfinished ? "items" : "same";
  }
  state.revision++;
  state.status = "running";
  state.result = undefined;
  setDue(state, root, undefined);
  root.failure = [...(all?.values() ?? [])].find((slot) => slot.outcome?.fatal)?.outcome;
  root.halted = undefined;
  if (root.failure) halt(state, root);
  const positionOf = (id: string): number => vertexOf(root.plan, id).position;
  schedule(state, root, all?.keys() ?? [...reopened].sort((a, b) => positionOf(a) - positionOf(b)));
  finish(state, root, conclude(state, root));
}

function applyPatch(state: State, root: Scope, { steps, drop, source }: NonNullable<Amended["patch"]>): string[] {
  reslot(state, root, steps, drop);
  const { plan, changed } = patchPlan(root.plan, steps, drop);
  root.plan = plan;
  state.amendment = source;
  return changed;
}

/** Returns the steps whose definition, or whose place in the graph, is new. */
function replacePlan(state: State, root: Scope, change: NonNullable<Amended["change"]>): string[] {
  const before = root.plan;
  const steps = change.steps.map((step): Step => (typeof step === "string" ? vertexOf(before, step).step : step));
  const plan: Plan = { ...change.plan, steps };
  const graph = graphOf(plan);
  reslot(
    state,
    root,
    steps,
    [...root.slots.keys()].filter((id) => !graph.has(id)),
  );
  root.plan = plan;
  root.inputs = change.inputs;
  state.source = change.source;
  state.amendment = undefined;
  const changed = [...graph].filter(([id, { step, sources }]) => {
    const old = graphOf(before).get(id);
    return old?.step !== step || old.sources.join() !== sources.join();
  });
  return changed.map(([id]) => id);
}

function reslot(state: State, root: Scope, steps: Step[], drop: string[]): void {
  for (const id of drop) {
    unsettle(state, root, id);
    root.slots.delete(id);
    dropTrail(state.course, id);
    root.unsettled--;
  }
  for (const { id } of steps) {
    if (root.slots.has(id)) continue;
    root.slots.set(id, { round: 1, waiting: 0 });
    root.unsettled++;
  }
}
