/** Evaluates what the core says is due, and tells it the values. All of this happens inside a transaction. */
import { BelayError } from "../../base/errors.js";
import { sha256 } from "../../base/hash.js";
import { asText, isObject, type Json, type JsonObject } from "../../base/json.js";
import { LIMITS } from "../../base/limits.js";
import { count, grouped } from "../../base/words.js";
import type { Event, Opened } from "../../core/events.js";
import { asksModel, vertexOf } from "../../core/graph.js";
import { isInsideLoop, isSequential } from "../../core/loops.js";
import type { Artifact, Ref } from "../../core/records.js";
import { isStray, routeFor, verdictsOf } from "../../core/routes.js";
import { slotOf } from "../../core/scopes.js";
import type { Loop, Node, Outcome, Scope, Task } from "../../core/state.js";
import { ExpressionError, evaluate } from "../../plan/expression.js";
import type { Expression, Loop as LoopRule } from "../../plan/plan.js";
import { drawPlaces } from "../forecast/draw.js";
import { resolveInputs } from "../load/inputs.js";
import { itemAt, itemName, storeItems } from "../store/items.js";
import type { Run } from "../store/run.js";
import { strayReason, verdictOf } from "./answers.js";
import { bind, compute, itemOf, load } from "./bindings.js";
import { contestOf, pickOf } from "./errands.js";
import { hashOf, traceOf } from "./fingerprints.js";
import { openTask } from "./open-task.js";
import { type Rehearsal, turnsOnUnfinished, unrehearsed } from "./rehearsal.js";

/** A long stretch of pure steps is committed in parts, so that it holds neither the lock nor much memory. */
const EVENTS_PER_COMMIT = 2_000;

/** Whether there is anything for this process to evaluate. */
export function isDue({ state, post }: Run): boolean {
  return state.status === "running" && state.index.due.size > 0 && !post?.lacksClone;
}

export async function evaluateDue(run: Run, rehearsal?: Rehearsal): Promise<void> {
  const { state } = run;
  const enough = run.staged + EVENTS_PER_COMMIT;
  for (const node of state.index.due) {
    if (!isDue(run) || run.staged >= enough) return;
    let event: Event;
    try {
      event = await evaluateNode(run, node, rehearsal);
    } catch (error) {
      if (!isPlansFault(error)) throw error;
      event = { type: "faulted", path: node.path, reason: run.reason(error.message) };
    }
    run.emit(event);
  }
}

/** Whether an error is the plan's or its data's, and so fails a step rather than the engine. */
export function isPlansFault(error: unknown): error is Error {
  if (error instanceof BelayError) return error.code === "BAD_INPUT" || error.code === "BAD_PLAN";
  return error instanceof ExpressionError;
}

function evaluateNode(run: Run, node: Node, rehearsal: Rehearsal | undefined): Promise<Event> {
  switch (node.due) {
    case "key":
      return keyOf(run, node);
    case "until":
      return testUntil(run, node as Loop);
    case "result":
      return conclusionOf(run, node as Scope);
    case "pick":
      return pickOf(run, node as Task);
    case "verdict":
      return routeOf(run, node);
    default: {
      if (rehearsal && turnsOnUnfinished(node)) return Promise.resolve(unrehearsed(node));
      const when = node.index === undefined ? node.step.when : node.step.loop?.when;
      return when ? openIf(run, node, when, rehearsal) : open(run, node, rehearsal);
    }
  }
}

async function openIf(run: Run, node: Node, when: Expression, rehearsal: Rehearsal | undefined): Promise<Event> {
  if (truth("when", when, await compute(run, node, when))) return open(run, node, rehearsal);
  return { type: "skipped", path: node.path, reason: `\`${asText(when.source)}\` is false` };
}

function open(run: Run, node: Node, rehearsal: Rehearsal | undefined): Promise<Event> {
  if (node.kind === "task") return openTask(run, node, rehearsal);
  return node.kind === "loop" ? openLoop(run, node) : openScope(run, node);
}

async function openLoop(run: Run, loop: Loop): Promise<Opened> {
  const { each, repeat, key, carry } = loop.step.loop as LoopRule;
  let items: Json[] = [];
  if (each) {
    const list = await compute(run, loop, each);
    if (!Array.isArray(list)) throw unfit(`\`each\` takes a list, and \`${asText(each.source)}\` is not one`);
    if (list.length > LIMITS.items)
      throw unfit(`\`each\` takes at most ${count(LIMITS.items, "item")}, and has ${grouped(list.length)}`);
    items = list;
  }
  const { limit, sample } = run.state.settings;
  const total = repeat ?? items.length;
  const cut = limit !== undefined && limit < total && (each || sample) && !isInsideLoop(loop);
  const places = cut && each ? drawPlaces(total, limit, isSequential(loop.step) ? undefined : sample?.seed) : undefined;
  if (places) items = places.map((place) => items[place] as Json);
  // An item with no name of its own is known by its place in the whole list, not by that in the sample.
  const keys = key
    ? await keysOf(run, loop, key, items)
    : places?.map((place, at) => itemName(items[at] as Json, place));
  const carried = carry && run.values.store(await compute(run, loop, carry));
  const pages = storeItems(run.values, items, keys);
  const size = cut ? { count: limit, total } : { count: total };
  return { type: "opened", path: loop.path, items: { pages, ...size, carry: carried } };
}

async function keysOf(run: Run, loop: Loop, key: Expression, items: Json[]): Promise<string[]> {
  const bindings = await bind(run, loop, key, { first: { item: null, index: null } });
  const firstAt = new Map<string, number>();
  for (const [index, item] of items.entries()) {
    const text = run.mask(asText(evaluate(key, Object.assign(bindings, { item, index }))));
    const first = firstAt.get(text);
    if (first !== undefined) throw unfit(`items ${first} and ${index} have the same key, "${text}"; give each its own`);
    firstAt.set(text, index);
  }
  return [...firstAt.keys()];
}

async function keyOf(run: Run, item: Node): Promise<Event> {
  const { key } = await itemAt(run.values, (item.parent as Loop).list as Ref, item.index as number);
  return { type: "keyed", path: item.path, key: key as string };
}

async function openScope(run: Run, scope: Scope): Promise<Opened> {
  const { action } = scope.step;
  const given =
    scope.parent?.kind === "task"
      ? await contestOf(run, scope.parent)
      : scope.step.with && ((await compute(run, scope, scope.step.with)) as JsonObject);
  const event: Opened = { type: "opened", path: scope.path };
  if (action.verb === "steps") {
    if (given) event.inputs = run.values.store(given);
    return event;
  }
  if ("computed" in action) {
    const { compileComputed } = await import("../load/plans.js");
    event.plan = await compileComputed(run, scope, await compute(run, scope, action.computed));
  }
  event.inputs = run.values.store(await resolveInputs(event.plan ?? scope.plan, given ?? {}, "with"));
  return event;
}

async function testUntil(run: Run, loop: Loop): Promise<Event> {
  const until = loop.step.loop?.until as Expression;
  const index = loop.next - 1;
  const first: JsonObject = { index, output: await load(run, loop.previous), previous: await load(run, loop.before) };
  if (loop.step.loop?.each) first.item = await itemOf(run, loop, index);
  const holds = truth("until", until, await compute(run, loop, until, { first }));
  // Only a loop around a model is ended early for repeating itself. One around a command may be waiting for the world.
  const mayRut = !holds && loop.step.loop?.repeat !== undefined && asksModel(loop.step);
  return { type: "tested", path: loop.path, holds, signature: mayRut ? await hashOf(run, loop.previous) : undefined };
}

async function conclusionOf(run: Run, scope: Scope): Promise<Event> {
  return { type: "concluded", path: scope.path, result: await resultOf(run, scope), trace: await traceOf(run, scope) };
}

async function resultOf(run: Run, scope: Scope): Promise<Artifact> {
  const { result } = scope.plan;
  const named =
    typeof result?.source === "string" ? scope.slots.get(result.source.trim())?.outcome?.artifact : undefined;
  try {
    return named ?? run.values.store(result ? await compute(run, scope, result) : null);
  } catch (error) {
    const absent = result?.names.find((name) => scope.slots.has(name) && !slotOf(scope, name).outcome?.artifact);
    if (absent === undefined || !(error instanceof ExpressionError)) throw error;
    throw unfit(
      `${error.message} (${absent} has no artifact, so it is null: ${slotOf(scope, absent).outcome?.reason})`,
    );
  }
}

async function routeOf(run: Run, node: Node): Promise<Event> {
  const { step, path } = node;
  const { status, artifact, reason } = node.outcome as Outcome;
  const chooses = artifact !== undefined && verdictsOf(step).length > 0;
  const output = chooses ? await run.values.load(artifact) : null;
  const verdict = chooses ? await verdictOf(run, node, output) : undefined;
  if (chooses && isStray(step, verdict)) throw unfit(`${strayReason(node)}; it is ${verdict ?? "missing"}`);
  const [, route] = routeFor(step, status, verdict) ?? [];
  const scope = node.parent as Scope;
  const mayFail = route?.to === "fail" || route?.limit !== undefined;
  const why = mayFail && isObject(output) && typeof output.reason === "string" ? run.reason(output.reason) : undefined;
  const ruled = { type: "routed", path, verdict, reason: why } as const;
  if (!route?.backward || !asksModel(vertexOf(scope.plan, route.to).step)) return ruled;
  const work = route.to === step.id ? "" : await hashOf(run, slotOf(scope, route.to).latest);
  return { ...ruled, signature: sha256(`${work} ${artifact ? await hashOf(run, artifact) : reason}`) };
}

function truth(key: string, expression: Expression, value: Json): boolean {
  if (typeof value === "boolean") return value;
  throw unfit(`\`${key}\` must be true or false, and \`${asText(expression.source)}\` is neither`);
}

function unfit(reason: string): BelayError {
  return new BelayError("BAD_INPUT", reason);
}
