/** The state as JSON and back. A snapshot only saves replaying the journal: one of another version is ignored. */
import type { Step } from "../plan/plan.js";
import { ROOT_STEP } from "./advance.js";
import { stepOfErrand } from "./errands.js";
import { nestedPlan } from "./graph.js";
import { enqueue, indexLease, isOpen, setTimer } from "./leases.js";
import { stepOf } from "./scopes.js";
import { emptyIndex, type Node, type Slot, type State } from "./state.js";

export const SNAPSHOT_VERSION = 3;

/** A node without its links upward, with arrays for its maps and sets. */
type Flat = Record<string, unknown>;

export function toSnapshot(state: State): string {
  return JSON.stringify({ ...state, root: flatten(state.root), index: undefined });
}

export function fromSnapshot(snapshot: string): State {
  const state = JSON.parse(snapshot) as State;
  state.index = emptyIndex();
  link(state, state.root, ROOT_STEP, undefined);
  return state;
}

function flatten(node: Node): Flat {
  const flat: Flat = { ...node, step: undefined, parent: undefined };
  if (node.kind === "loop") flat.items = [...node.items].map(flatten);
  if (node.kind === "task" && node.errands) flat.errands = [...node.errands].map(flatten);
  if (node.kind === "scope") {
    if (nestedPlan(node.step)) flat.plan = undefined;
    flat.slots = [...node.slots].map(([id, slot]) => [id, slot.node ? { ...slot, node: flatten(slot.node) } : slot]);
  }
  return flat;
}

function link(state: State, node: Node, step: Step, parent: Node | undefined): void {
  node.step = step;
  node.parent = parent;
  state.index.nodes.set(node.path, node);
  if (node.due) state.index.due.add(node);
  if (node.kind === "loop") {
    node.items = new Set(node.items);
    for (const item of node.items) link(state, item, step, node);
  } else if (node.kind === "scope") {
    node.plan = nestedPlan(step) ?? node.plan;
    node.slots = new Map<string, Slot>(node.slots);
    for (const [id, slot] of node.slots) if (slot.node) link(state, slot.node, stepOf(node, id), node);
  } else {
    node.errands &&= new Set(node.errands);
    for (const errand of node.errands ?? []) link(state, errand, stepOfErrand(node, errand), node);
    if (node.lease) indexLease(state, node, node.lease);
    if (node.wakeAt !== undefined) setTimer(state, node, node.wakeAt);
    if (isOpen(node)) enqueue(state, node);
  }
}
