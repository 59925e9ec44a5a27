/** What a dry run does differently. */
import type { Event } from "../../core/events.js";
import { watchedBy } from "../../core/graph.js";
import type { Node, Task } from "../../core/state.js";
import { slotNamed } from "./bindings.js";
import type { TaskInputs } from "./task-inputs.js";

/** Hears of each task that would have been given to a worker, in place of the worker. */
export type Rehearsal = (task: Task, inputs: TaskInputs) => Promise<void>;

export function unrehearsed({ path }: Node): Event {
  return { type: "skipped", path, reason: "this is a dry run", unfinished: true };
}

/** Whether a step looks at how another one ended, which a dry run has left undone and so cannot say. */
export function turnsOnUnfinished(node: Node): boolean {
  if (node.parent?.kind !== "scope") return false;
  return watchedBy(node.step).some((id) => {
    const outcome = slotNamed(node, id)?.outcome;
    return outcome?.status === "skipped" && outcome.redo;
  });
}
