/**
 * The nodes that a task sends out. Each is leased, budgeted and journaled like any other, at a path below the try
 * that it serves: `facts[3]@2` is a second sample, and `facts[3]@2.crosscheck` a call that checks it.
 */
import type { BestOf, Step } from "../plan/plan.js";
import { checkOf, checkSettled } from "./checks.js";
import { finish } from "./flow.js";
import { addNode, CUT_SHORT } from "./nodes.js";
import { judgeSettled, sampleSettled } from "./polls.js";
import { halt } from "./scopes.js";
import type { Errand, Node, Outcome, State, Task } from "./state.js";

/** A sample is the task's own step over again, with the same inputs. Anything else has its inputs still to come. */
export function sendErrand(state: State, task: Task, path: string, step: Step, errand?: Errand): Node {
  const sample = errand?.role === "sample";
  const name = sample ? task.name : `${task.name}.${step.id}`;
  const birth = { path, name, step, parent: task, index: sample ? task.index : undefined, keep: undefined };
  const node = addNode(state, birth, sample ? undefined : "inputs");
  if (node.kind === "task") node.errand = errand;
  if (sample) node.inputs = task.inputs;
  task.errands ??= new Set();
  task.errands.add(node);
  return node;
}

export function stepOfErrand(task: Task, node: Node): Step {
  if (node.kind !== "task") return (task.step.bestOf as BestOf).judge;
  return node.errand?.role === "sample" ? task.step : checkOf(task, node).check.step;
}

export function errandSettled(state: State, task: Task, node: Node, outcome: Outcome): void {
  task.errands?.delete(node);
  if (outcome.status === "skipped") giveUp(state, task);
  else if (node.kind !== "task") judgeSettled(state, task, outcome);
  else if (node.errand?.role === "sample") sampleSettled(state, task, node, outcome);
  else checkSettled(state, task, node, outcome);
}

export function isHalted(task: Task): boolean {
  return task.halted === true || task.parent?.halted === true;
}

/** For a task that may send no more errands. It ends once those that have been paid for are back. */
export function giveUp(state: State, task: Task): void {
  if (!task.errands?.size || halt(state, task)) finish(state, task, CUT_SHORT);
}
