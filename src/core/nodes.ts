/** Adding nodes to the tree and taking them out, with the index kept in step. */
import type { Plan, Step } from "../plan/plan.js";
import { nestedPlan } from "./graph.js";
import { dequeue, isOpen, revoke } from "./leases.js";
import type { Entry } from "./records.js";
import type { Due, Loop, Node, Outcome, State } from "./state.js";

/** What a scope holds until its plan has been computed. */
const NO_PLAN: Plan = { name: "", inputs: {}, steps: [] };

type Birth = Pick<Node, "path" | "name" | "step" | "parent" | "index" | "keep">;

export function addNode(state: State, birth: Birth, due: Due | undefined): Node {
  const node = create(birth);
  state.index.nodes.set(node.path, node);
  setDue(state, node, due);
  return node;
}

// Each kind is written out whole, because objects built by spreading are several times slower to make and to read.
function create({ path, name, step, parent, index, keep }: Birth): Node {
  const [due, inputs, outcome] = [undefined, undefined, undefined];
  if (step.loop && index === undefined) {
    const items = new Set<Node>();
    // biome-ignore format: one line a kind
    return { kind: "loop", path, name, step, parent, index, keep, due, inputs, outcome, list: undefined, count: 0, next: 0, items, failed: 0 };
  }
  if (step.action.verb === "steps" || step.action.verb === "use") {
    const plan = nestedPlan(step) ?? NO_PLAN;
    // biome-ignore format: one line a kind
    return { kind: "scope", path, name, step, parent, index, keep, due, inputs, outcome, plan, slots: new Map(), unsettled: 0, live: 0 };
  }
  // biome-ignore format: one line a kind
  return { kind: "task", path, name, step, parent, index, keep, due, inputs, outcome, tier: 0, attempt: 1, expiries: 0, refusal: undefined, lease: undefined, candidate: undefined, wakeAt: undefined, hold: undefined, tries: 1 };
}

export function setDue(state: State, node: Node, due: Due | undefined): void {
  node.due = due;
  if (due === undefined) state.index.due.delete(node);
  else state.index.due.add(node);
}

export function childrenOf(node: Node): Node[] {
  if (node.kind === "loop") return [...node.items];
  if (node.kind === "scope") return [...node.slots.values()].flatMap((slot) => slot.node ?? []);
  return [...(node.errands ?? [])];
}

/** Takes a node that has nothing in flight out of the index. Its parent lets go of it separately. */
export function forget(state: State, node: Node): void {
  state.index.nodes.delete(node.path);
  if (node.due) state.index.due.delete(node);
  if (node.kind === "task" && node.wakeAt !== undefined) state.index.timed.delete(node);
}

/** Forgets a node and all below it, whatever they are doing. */
export function uproot(state: State, node: Node, entry?: Entry): void {
  for (const child of childrenOf(node)) uproot(state, child);
  const left = leftBy(node);
  if (entry || left)
    record(state, node, {
      path: node.path,
      status: "skipped",
      reason: "it was dropped before it was done",
      ...entry,
      ...left,
    });
  if (node.kind === "task") {
    if (node.lease) revoke(state, node, node.lease);
    else if (isOpen(node)) dequeue(state, node);
  }
  forget(state, node);
}

/** What a dropped task leaves for its next execution: an answer that is paid for, or an effect that is in doubt. */
export function leftBy(node: Node): Partial<Entry> | undefined {
  if (node.kind !== "task" || node.outcome || node.step.action.verb === "wait") return undefined;
  const { step, inputs, candidate, lease, hold } = node;
  const brief = briefId(step);
  if (candidate) return { brief, ...candidate.origin, inputs, output: candidate.output };
  return effectOf(step) !== undefined && (lease || hold) ? { brief, inputs, unknown: true } : undefined;
}

/** The command or tool of a step that is not safe to do twice. */
export function effectOf({ action }: Step): string | undefined {
  if (!("idempotent" in action) || action.idempotent) return undefined;
  return action.verb === "run" ? action.command.written : action.name;
}

/** Marks are added, so that the order in which items were merged makes no difference. */
export function addMarks(a = 0, b = 0): number {
  return (a + b) % 2 ** 48;
}

export function landingId(step: Step): string {
  return step.hash.slice(0, 16);
}

export function briefId(step: Step): string {
  return step.briefHash.slice(0, 16);
}

/** Adds a line to a node's history. */
export function record(state: State, node: Node, entry: Entry): void {
  if (node.parent?.kind === "loop") {
    entry.list = node.parent.list?.at;
    entry.index = node.index;
  }
  if (node.kind === "loop" && node.list) entry.items = itemsOf(node);
  state.index.effects.push({ type: "entry", name: node.name, entry });
}

export function itemsOf({ list, name, count, total, carry }: Loop): Entry["items"] {
  return list && { list: list.at, name, count, pages: list, total, carry };
}

export function entryOf(path: string, { status, reason, artifact, inputs }: Outcome): Entry {
  return { path, status, reason, inputs, output: artifact };
}

export const CUT_SHORT: Outcome = {
  status: "skipped",
  reason: "its plan failed before it was done",
  redo: true,
  cutShort: true,
};
