/** How an outcome travels up the tree. */
import { errandSettled } from "./errands.js";
import type { Ruling } from "./events.js";
import { itemSettled } from "./loops.js";
import { addMarks, entryOf, forget, leftBy, record, setDue } from "./nodes.js";
import type { Entry } from "./records.js";
import { follow, isRouted } from "./routes.js";
import { conclude } from "./scopes.js";
import type { Node, Outcome, Scope, State } from "./state.js";

/** Ends a node's work. `entry` is its line of history, where there is more to say than the outcome does. */
export function finish(state: State, node: Node, ended: Outcome | undefined, entry?: Entry): void {
  if (ended === undefined) return;
  const { parent, mark } = node;
  if (parent === undefined) {
    finishRun(state, ended);
    return;
  }
  const outcome = mark === undefined ? ended : { ...ended, mark };
  if (mark !== undefined) parent.mark = addMarks(parent.mark, mark);
  record(state, node, entry ?? { ...entryOf(node.path, outcome), ...(outcome.status === "skipped" && leftBy(node)) });
  if (parent.kind === "loop") {
    forget(state, node);
    finish(state, parent, itemSettled(state, parent, node, outcome));
  } else if (parent.kind === "task") {
    forget(state, node);
    errandSettled(state, parent, node, outcome);
  } else if (isRouted(node.step) && outcome.status !== "skipped") {
    node.outcome = outcome;
    setDue(state, node, "verdict");
  } else {
    route(state, node, outcome);
  }
}

export function route(state: State, node: Node, outcome: Outcome, ruling: Ruling = {}): void {
  const scope = node.parent as Scope;
  forget(state, node);
  follow(state, scope, node, outcome, ruling);
  finish(state, scope, conclude(state, scope));
}

function finishRun(state: State, outcome: Outcome): void {
  state.status = outcome.status === "accepted" ? "done" : "failed";
  state.result = outcome.artifact;
  if (state.status === "failed") state.root.failure ??= outcome;
}
