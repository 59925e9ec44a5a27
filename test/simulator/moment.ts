/** What a check is shown after each event. */
import type { Event, Started } from "../../src/core/events.js";
import type { Entry, Lease, Ref } from "../../src/core/records.js";
import type { Effect, Node, State, Task } from "../../src/core/state.js";
import { broken } from "./violation.js";

export interface Grant extends Lease {
  task: Task;
  /** It is for a command gate, and not for an attempt. */
  gate: boolean;
}

export interface Moment {
  event: Event | Started;
  at: number;
  effects: Effect[];
  state: State;
  /** By path, found by walking the tree: after the event, and before it. */
  nodes: Map<string, Node>;
  before: Map<string, Node>;
  /** The node that the event names, by its path or by a token. */
  subject: Node | undefined;
  /** The lease whose token it names. */
  lease: Grant | undefined;
  /** Each with the node that it is about, if that was live before the event. */
  entries: { entry: Entry; node: Node | undefined }[];
  revoked: Grant[];
  text(value: Ref): string;
}

/** It keeps its own books between events, and calls `broken` where the run departs from them. */
export type Check = (moment: Moment) => void;

export function nodesOf(state: State): Map<string, Node> {
  const nodes = new Map<string, Node>();
  const visit = (node: Node, parent: Node | undefined): void => {
    if (nodes.has(node.path)) broken("index", `two nodes have the path ${node.path}`);
    if (node.parent !== parent) broken("index", `${node.path} does not point at its parent`);
    nodes.set(node.path, node);
    for (const child of node.items ?? node.errands ?? []) visit(child, node);
    if (node.kind === "scope") for (const slot of node.slots.values()) if (slot.node) visit(slot.node, node);
  };
  visit(state.root, undefined);
  return nodes;
}

export function hasFailed(ending: { status: string } | undefined): boolean {
  return ending?.status === "failed" || ending?.status === "blocked";
}

/** Whether a step has failed this node's plan, or a plan around that. */
export function inFailedPlan(node: Node): boolean {
  for (let above = node.parent; above !== undefined; above = above.parent) {
    if (above.kind === "scope") for (const slot of above.slots.values()) if (slot.outcome?.fatal) return true;
  }
  return false;
}

/** A page for each key, opened on first use. */
export function books<Page>(open: () => Page): (key: object) => Page {
  const pages = new Map<object, Page>();
  return (key) => pages.get(key) ?? pages.set(key, open()).get(key);
}
