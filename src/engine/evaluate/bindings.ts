/** What the names in an expression stand for, seen from one place in a run. */
import { type Awaitable, andThen } from "../../base/awaitable.js";
import type { Json, JsonObject } from "../../base/json.js";
import { own } from "../../base/json.js";
import { vertexOf } from "../../core/graph.js";
import { isSequential } from "../../core/loops.js";
import type { Artifact, Origin, Ref } from "../../core/records.js";
import type { Loop, Node, Outcome, Scope, Slot } from "../../core/state.js";
import { evaluate } from "../../plan/expression.js";
import type { Expression } from "../../plan/plan.js";
import { isMcpTool } from "../../workers/tools/tool.js";
import type { Passage } from "../drive/jobs.js";
import { describeBranch, describeChange } from "../files/branch.js";
import { itemAt } from "../store/items.js";
import type { Run } from "../store/run.js";

/** Names that the caller supplies: `first` wins over everything, and `last` (the step's `with`) over nothing. */
export interface Given {
  first?: JsonObject;
  last?: JsonObject;
  /** Of the attempt whose gates these are. */
  traces?: Traces;
}

/** What an attempt left besides its output. */
export type Traces = Pick<Origin, "change" | "transcript">;

const NOTHING: Given = {};

export function compute(run: Run, node: Node, expression: Expression, given = NOTHING): Awaitable<Json> {
  return andThen(bind(run, node, expression, given), (bindings) => evaluate(expression, bindings));
}

export function bind(
  run: Run,
  node: Node,
  expression: Expression,
  given = NOTHING,
  bindings: JsonObject = {},
  from = 0,
): Awaitable<JsonObject> {
  const { names } = expression;
  for (let at = from; at < names.length; at++) {
    const name = names[at] as string;
    if (Object.hasOwn(bindings, name)) continue;
    let value: Awaitable<Json> | undefined = own(given.first, name);
    if (value === undefined && given.traces) value = fromTraces(run, node, name, given.traces);
    if (value === undefined && name === node.step.id) value = own(given.last, name);
    if (value === undefined) value = lookUp(run, node, name);
    if (value === undefined) value = own(given.last, name);
    if (value === undefined && name === "branch") value = describeBranch(run, expression);
    if (value instanceof Promise)
      return value.then((read) =>
        bind(run, node, expression, given, Object.assign(bindings, { [name]: read }), at + 1),
      );
    bindings[name] = value ?? null;
  }
  return bindings;
}

function fromTraces(run: Run, { step }: Node, name: string, { change, transcript }: Traces): Promise<Json> | undefined {
  if (name === "change" && step.access === "write" && change) return describeChange(run, change);
  return name === "tool_results" && step.tools ? toolResults(run, transcript ?? []) : undefined;
}

/** Only those of MCP tools, since a worker can make its shell say anything. */
async function toolResults(run: Run, transcript: Ref[]): Promise<Json> {
  const passages = (await Promise.all(transcript.map((ref) => run.values.load(ref)))) as unknown as Passage[];
  return passages
    .flatMap((passage) => (passage.role === "tools" ? passage.results : []))
    .flatMap(({ name, text, error }) => (isMcpTool(name) && !error ? text : []));
}

/** Walks outward from a node, as far as the nearest plan that has names of its own. */
function lookUp(run: Run, from: Node, name: string): Awaitable<Json> | undefined {
  // A scope sees its own steps only for its result; all else that it evaluates belongs to the plan around it.
  let [below, above]: [Node | undefined, Node | undefined] =
    from.kind === "scope" && from.due === "result" ? [undefined, from] : [from, from.parent];
  for (; above !== undefined; below = above, above = above.parent) {
    if (above.kind === "task") continue;
    if (above.kind === "loop") {
      const index = below?.index as number;
      if (name === "index") return index;
      if (name === "item" && above.step.loop?.each) return itemOf(run, above, index);
      if (name === "previous" && isSequential(above.step)) return load(run, above.previous);
      continue;
    }
    if (name === "inputs" && above.inputs) return inputsIn(run, above);
    if (name === "feedback" && below && vertexOf(above.plan, below.step.id).judges.length > 0) {
      return feedbackOf(run, above.slots.get(below.step.id) as Slot);
    }
    const found = fromSlots(run, above, name);
    if (found !== undefined || above.step.action.verb === "use") return found;
  }
  return undefined;
}

/** The `with` of nested `steps` is laid over the inputs around them. */
async function inputsIn(run: Run, scope: Scope): Promise<Json> {
  const given = (await load(run, scope.inputs)) as JsonObject;
  if (scope.step.action.verb !== "steps") return given;
  return { ...((await lookUp(run, { ...scope, due: undefined }, "inputs")) as JsonObject), ...given };
}

function fromSlots(run: Run, scope: Scope, name: string): Awaitable<Json> | undefined {
  const [, view, id = name] = name.endsWith(")") ? (/^(\w+)\((.*)\)$/.exec(name) ?? []) : [];
  const slot = scope.slots.get(id);
  if (slot === undefined) return undefined;
  if (view === "latest") return load(run, slot.latest);
  return view === "outcome" ? describe(slot.outcome as Outcome) : load(run, slot.outcome?.artifact);
}

function describe({ status, reason, root }: Outcome): Json {
  return { status, reason: reason ?? null, root: root ?? null };
}

export function load(run: Run, artifact: Artifact | undefined): Awaitable<Json> {
  return artifact === undefined ? null : run.values.load(artifact);
}

export function itemOf(run: Run, loop: Loop, index: number): Awaitable<Json> {
  return andThen(itemAt(run.values, loop.list as Ref, index), ({ item }) => item);
}

/** Each judge's artifact, or how it failed. */
export async function feedbackOf(run: Run, { feedback }: Slot): Promise<Json> {
  if (feedback === undefined) return null;
  const said: JsonObject = {};
  for (const [judge, outcome] of Object.entries(feedback)) {
    said[judge] = outcome.artifact ? await run.values.load(outcome.artifact) : describe(outcome);
  }
  return said;
}

/** The scope that a step or item belongs to. */
export function scopeOf(node: Node): Scope {
  return (node.parent?.kind === "loop" ? node.parent.parent : node.parent) as Scope;
}

/** The slot of a step that a node names, in its own plan or one around it. */
export function slotNamed(node: Node, id: string): Slot | undefined {
  for (let above = node.parent; above !== undefined; above = above.parent) {
    const slot = above.kind === "scope" ? above.slots.get(id) : undefined;
    if (slot) return slot;
  }
  return undefined;
}
