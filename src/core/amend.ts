import type { Plan, Step } from "../plan/plan.js";
import type { Amended } from "./events.js";
import { finish } from "./flow.js";
import { graphOf, vertexOf } from "./graph.js";
import { setDue } from "./nodes.js";
import { conclude, halt, schedule, slotOf, unsettle, withDescendants } from "./scopes.js";
import type { Scope, State } from "./state.js";

/** Changes the root plan, or only reopens steps of it. Whatever is reopened may keep the answers that it still can use. */
export function amend(state: State, { change, reopen, retry }: Amended): void {
  const { root } = state;
  const changed = change ? replacePlan(state, root, change) : [];
  // Steps that a failure cut short go on, whichever failure is being mended.
  const cutShort = [...root.slots].filter(([, { node, outcome }]) => {
    return node ? node.halted : outcome?.cutShort;
  });
  for (const id of withDescendants(root, [...changed, ...reopen, ...cutShort.map(([id]) => id)])) {
    const slot = slotOf(root, id);
    const unfinished = slot.node !== undefined || slot.outcome?.redo;
    if (slot.outcome?.fatal) Object.assign(slot, { taken: undefined, rut: undefined });
    if (unsettle(state, root, id)) slot.keep = retry && unfinished ? "items" : "same";
  }
  state.revision++;
  state.status = "running";
  state.result = undefined;
  setDue(state, root, undefined);
  root.failure = [...root.slots.values()].find((slot) => slot.outcome?.fatal)?.outcome;
  root.halted = undefined;
  if (root.failure) halt(state, root);
  schedule(state, root, root.slots.keys());
  finish(state, root, conclude(state, root));
}

/** Returns the steps whose definition, or whose place in the graph, is new. */
function replacePlan(state: State, root: Scope, change: NonNullable<Amended["change"]>): string[] {
  const before = root.plan;
  const steps = change.steps.map((step): Step => (typeof step === "string" ? vertexOf(before, step).step : step));
  const plan: Plan = { ...change.plan, steps };
  const graph = graphOf(plan);
  for (const id of root.slots.keys()) {
    if (graph.has(id)) continue;
    unsettle(state, root, id);
    root.slots.delete(id);
    root.unsettled--;
  }
  for (const { id } of steps) {
    if (root.slots.has(id)) continue;
    root.slots.set(id, { round: 1, waiting: 0 });
    root.unsettled++;
  }
  root.plan = plan;
  root.inputs = change.inputs;
  state.source = change.source;
  const changed = [...graph].filter(([id, { step, sources }]) => {
    const old = graphOf(before).get(id);
    return old?.step !== step || old.sources.join() !== sources.join();
  });
  return changed.map(([id]) => id);
}
