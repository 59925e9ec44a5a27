/** The steps of one plan: when each starts, and when the plan is over. */
import { own } from "../base/json.js";
import type { Step } from "../plan/plan.js";
import { vertexOf, watchedBy } from "./graph.js";
import { addNode, CUT_SHORT, childrenOf, entryOf, setDue, uproot } from "./nodes.js";
import type { Node, Outcome, Scope, Slot, State } from "./state.js";

export function slotOf(scope: Scope, id: string): Slot {
  return scope.slots.get(id) as Slot;
}

/** A step as it is in its present round. */
export function stepOf(scope: Scope, id: string): Step {
  const { step } = vertexOf(scope.plan, id);
  const { mind } = slotOf(scope, id);
  return (mind !== undefined && own(step.minds, mind)) || step;
}

export function openScope(state: State, scope: Scope): void {
  for (const step of scope.plan.steps) scope.slots.set(step.id, { round: 1, waiting: 0 });
  scope.unsettled = scope.plan.steps.length;
  schedule(state, scope, scope.slots.keys());
}

/** Counts afresh what each of these steps waits for, and starts those that wait for nothing. */
export function schedule(state: State, scope: Scope, ids: Iterable<string>): void {
  const ready: string[] = [];
  for (const id of ids) {
    const slot = slotOf(scope, id);
    slot.waiting = vertexOf(scope.plan, id).upstream.filter((other) => !slotOf(scope, other).outcome).length;
    if (slot.waiting === 0 && !slot.node && !slot.outcome) ready.push(id);
  }
  start(state, scope, ready);
}

/** Gives a step its outcome, and starts what was waiting for it or else halts the plan. */
export function stepSettled(state: State, scope: Scope, id: string, outcome: Outcome): void {
  const ready: string[] = [];
  settle(state, scope, id, outcome, ready);
  if (outcome.fatal) {
    scope.failure ??= outcome;
    halt(state, scope);
  }
  start(state, scope, ready);
}

function settle(state: State, scope: Scope, id: string, outcome: Outcome, ready: string[]): void {
  const slot = slotOf(scope, id);
  if (slot.node) scope.live--;
  slot.node = undefined;
  slot.outcome = outcome;
  scope.unsettled--;
  if (outcome.artifact) {
    slot.latest = outcome.artifact;
    if (scope === state.root) countChange(state, id);
  }
  for (const next of vertexOf(scope.plan, id).downstream) if (--slotOf(scope, next).waiting === 0) ready.push(next);
}

function countChange(state: State, id: string): void {
  slotOf(state.root, id).changed = ++state.artifactChanges;
  state.index.changed.push(id);
}

/** `ready` grows as skipped steps settle, so that a long chain of them needs no recursion. */
function start(state: State, scope: Scope, ready: string[]): void {
  if (scope.halted) return;
  for (const id of ready) {
    const slot = slotOf(scope, id);
    const name = scope.name === "" ? id : `${scope.name}.${id}`;
    const path = `${scope.path === "" ? "" : `${scope.path}.`}${id}${slot.round > 1 ? `#${slot.round}` : ""}`;
    const skipped = reasonToSkip(scope, id);
    if (skipped) {
      state.index.effects.push({ type: "entry", name, entry: entryOf(path, skipped) });
      settle(state, scope, id, skipped, ready);
    } else {
      const step = stepOf(scope, id);
      slot.node = addNode(
        state,
        { path, name, step, parent: scope, index: undefined, keep: slot.keep ?? scope.keep },
        "inputs",
      );
      scope.live++;
    }
  }
}

function reasonToSkip(scope: Scope, id: string): Outcome | undefined {
  const { step, sources } = vertexOf(scope.plan, id);
  for (const used of step.uses) {
    const { artifact, status, root, redo, stopped } = slotOf(scope, used).outcome as Outcome;
    if (artifact) continue;
    const reason = `it uses ${used}, which ${status === "failed" ? "failed" : `was ${status}`}`;
    return { status: "skipped", reason, root, redo, stopped };
  }
  for (const other of vertexOf(scope.plan, id).upstream) {
    const { stopped } = slotOf(scope, other).outcome as Outcome;
    if (!stopped || !(step.needs.includes(other) || (stopped === "all" && step.uses.includes(other)))) continue;
    if (!watchedBy(step).includes(other))
      return { status: "skipped", reason: `its branch was stopped at ${other}`, stopped };
  }
  const leadsHere = ({ leads, outcome }: Slot): boolean => leads?.[id] ?? outcome?.next === id;
  if (sources.length === 0 || sources.some((source) => leadsHere(slotOf(scope, source)))) return undefined;
  const redo = sources.some((source) => slotOf(scope, source).outcome?.redo) || undefined;
  return { status: "skipped", reason: "no route to it was taken", redo };
}

/**
 * Stops a container from starting anything more, and drops whatever in it has not been paid for yet. Returns whether
 * nothing is left in it.
 */
export function halt(state: State, node: Node): boolean {
  if (node.due === "key" || node.due === "inputs") return true;
  if (node.kind === "task" && !node.errands?.size) {
    return !node.due && !node.lease && (!node.candidate || !!node.hold || !!node.wakeAt);
  }
  node.halted = true;
  for (const child of childrenOf(node)) {
    if (!halt(state, child)) continue;
    uproot(state, child, entryOf(child.path, CUT_SHORT));
    if (node.kind === "scope") settle(state, node, child.step.id, CUT_SHORT, []);
    else if (node.kind === "task") node.errands?.delete(child);
    else {
      node.items.delete(child);
      node.cutShort = true;
    }
  }
  return !node.due && (node.kind === "scope" ? node.live : childrenOf(node).length) === 0;
}

/** The scope's outcome if it has failed. If it has succeeded, its result becomes due instead. */
export function conclude(state: State, scope: Scope): Outcome | undefined {
  if (scope.live > 0) return undefined;
  if (scope.failure) {
    const { root, reason } = scope.failure;
    return { status: "failed", reason, root };
  }
  if (scope.halted) return CUT_SHORT;
  if (scope.unsettled === 0 && !(scope === state.root && scope.plan.open && !state.closed))
    setDue(state, scope, "result");
  return undefined;
}

/** A plan that got through in spite of a failure says so, or the failure would be seen nowhere outside it. */
export function flawsOf(scope: Scope): Pick<Outcome, "redo" | "reason"> {
  const flawed = [...scope.slots.values()].flatMap(({ outcome }) => (outcome?.redo ? outcome : []));
  const { status, root, reason } = flawed.find((outcome) => outcome.status !== "skipped") ?? {};
  if (flawed.length === 0) return {};
  return {
    redo: true,
    reason: status === "failed" || status === "blocked" ? `${root} failed, which is tolerated: ${reason}` : reason,
  };
}

/** These steps and all that have begun because of them. A step that waits on one of them ends the search. */
export function withDescendants(scope: Scope, ids: Iterable<string>): Set<string> {
  const found = new Set(ids);
  for (const id of found) {
    if (slotOf(scope, id).outcome) for (const next of vertexOf(scope.plan, id).downstream) found.add(next);
  }
  return found;
}

/** Takes back a step's outcome, or stops it where it is. Returns whether it had begun. */
export function unsettle(state: State, scope: Scope, id: string): boolean {
  const slot = slotOf(scope, id);
  const { node, outcome } = slot;
  if (node) {
    uproot(state, node);
    scope.live--;
  }
  if (outcome) scope.unsettled++;
  if (outcome?.artifact && scope === state.root) countChange(state, id);
  slot.node = undefined;
  slot.outcome = undefined;
  slot.leads = undefined;
  return node !== undefined || outcome !== undefined;
}
