/** `each` and `repeat`. A function here that returns an outcome has settled its loop. */
import type { Step } from "../plan/plan.js";
import type { Opened } from "./events.js";
import { addNode, CUT_SHORT, record, setDue } from "./nodes.js";
import { inRut, RUT_ROUNDS } from "./rut.js";
import type { Loop, Node, Outcome, State } from "./state.js";

/** How many items are open at once where the step does not say. Loops inside loops multiply, so theirs is smaller. */
const WINDOW = 64;
const INNER_WINDOW = 8;

export function isSequential(step: Step): boolean {
  return step.loop?.carry !== undefined || step.loop?.repeat !== undefined;
}

/** A judge's plan counts as inside one: there may be many of it, and `limit` must not cut its lists. */
export function isInsideLoop(node: Node): boolean {
  for (let above = node.parent; above !== undefined; above = above.parent) if (above.kind !== "scope") return true;
  return false;
}

export function openLoop(state: State, loop: Loop, items: NonNullable<Opened["items"]>): Outcome | undefined {
  loop.list = items.pages;
  loop.count = items.count;
  if (items.total !== undefined) loop.total = items.total;
  if (items.carry) loop.carry = items.carry;
  loop.previous = items.carry;
  return proceed(state, loop);
}

export function itemSettled(state: State, loop: Loop, item: Node, outcome: Outcome): Outcome | undefined {
  loop.items.delete(item);
  if (outcome.redo) loop.redo = true;
  if (outcome.redo && outcome.status === "accepted") loop.firstFlaw ??= outcome.reason;
  if (outcome.status === "failed" || outcome.status === "blocked") {
    loop.failed++;
    loop.redo = true;
    loop.firstFailure ??= outcome;
  } else if (outcome.status === "skipped") {
    if (outcome.redo) loop.cutShort = true;
  } else if (isSequential(loop.step)) {
    loop.before = loop.previous;
    loop.previous = outcome.artifact;
    loop.previousPath = item.path;
    if (loop.step.loop?.until) {
      setDue(state, loop, "until");
      return undefined;
    }
  }
  return proceed(state, loop);
}

export function untilTested(state: State, loop: Loop, holds: boolean, signature?: string): Outcome | undefined {
  if (holds) loop.satisfied = true;
  else if (inRut(loop, signature))
    return unsatisfied(state, loop, `${RUT_ROUNDS} rounds in a row gave the same output`);
  return proceed(state, loop);
}

/** Opens items while there is room, and settles the loop once none is open. */
function proceed(state: State, loop: Loop): Outcome | undefined {
  const { step } = loop;
  const sequential = isSequential(step);
  const tooManyFailed = loop.failed > (step.loop?.tolerate ?? 0);
  if (!loop.halted && !loop.satisfied && !(sequential && (tooManyFailed || loop.cutShort))) {
    const window = sequential ? 1 : (step.loop?.concurrency ?? (isInsideLoop(loop) ? INNER_WINDOW : WINDOW));
    while (loop.items.size < window && loop.next < loop.count) openItem(state, loop);
  }
  if (loop.items.size > 0) return undefined;
  if (tooManyFailed) return failure(loop);
  if (loop.cutShort || (loop.next < loop.count && !loop.satisfied)) return CUT_SHORT;
  if (step.loop?.until && !loop.satisfied && loop.total === undefined)
    return unsatisfied(state, loop, `all ${loop.count} rounds are used`);
  const list = { list: loop.list?.at as number, name: loop.name, count: loop.count };
  return {
    status: "accepted",
    ...(step.loop?.carry || step.loop?.until ? { artifact: loop.previous, items: list } : { artifact: list }),
    reason: loop.failed > 0 ? failure(loop).reason : loop.firstFlaw,
    redo: loop.redo,
  };
}

function openItem(state: State, loop: Loop): void {
  const index = loop.next++;
  const keyed = loop.step.loop?.key !== undefined;
  const path = `${loop.path}[${keyed ? "#" : ""}${index}]`;
  const birth = { path, name: loop.name, step: loop.step, parent: loop, index, keep: loop.keep };
  loop.items.add(addNode(state, birth, keyed ? "key" : "inputs"));
}

function failure(loop: Loop): Outcome {
  const first = loop.firstFailure as Outcome;
  const reason = `${loop.failed} of ${loop.count} items failed, the first at ${first.root}: ${first.reason}`;
  return { status: "failed", reason, root: first.root };
}

function unsatisfied(state: State, loop: Loop, why: string): Outcome {
  const reason = `\`until\` is still false, and ${why}`;
  // Marks the last round as the one that failed, or a retry would keep every round and have nothing to do.
  if (loop.previousPath) record(state, loop, { path: loop.previousPath, status: "failed", reason });
  return { status: "failed", reason, root: loop.path };
}
