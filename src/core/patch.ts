/** Changing a plan and its graph in place, at the cost of the steps that change. It gives the graph that a fresh build would. */
import type { Plan, Step } from "../plan/plan.js";
import type { Vertex } from "../plan/vertex.js";
import { type Graph, graphOf, loneVertex, routesOf, upstreamOf } from "./graph.js";

/** The copies that are safe to change: a plan that came in an event is shared with whoever sent it. */
const copies = new WeakSet<Plan>();

/** Gives the plan, and the steps whose definition, or whose place in the graph, is new. */
export function patchPlan(before: Plan, steps: Step[], drop: string[]): { plan: Plan; changed: string[] } {
  const plan = copies.has(before) ? before : { ...before, steps: [...before.steps] };
  copies.add(plan);
  const graph = graphOf(plan);
  const ids = steps.map(({ id }) => id);
  const sourcesBefore = new Map<string, string>();
  const reroute = (step: Step, edit: typeof insert): void => {
    for (const { to, backward } of routesOf(step)) {
      const target = graph.get(to);
      if (target && !sourcesBefore.has(to)) sourcesBefore.set(to, target.sources.join());
      if (target) edit(backward ? target.judges : target.sources, step.id, graph);
    }
  };

  for (const vertex of [...drop, ...ids].flatMap((id) => graph.get(id) ?? [])) reroute(vertex.step, remove);
  for (const id of drop) rewire(graph, id, []);
  for (const step of steps) {
    const vertex = { ...(graph.get(step.id) ?? loneVertex(step, plan.steps.length)), step };
    graph.set(step.id, vertex);
    plan.steps[vertex.position] = step;
    indexNames(namings.get(plan), step);
  }
  for (const step of steps) reroute(step, insert);
  const gone = new Set(drop);
  const rerouted = [...sourcesBefore].flatMap(([id, was]) =>
    gone.has(id) || graph.get(id)?.sources.join() === was ? [] : id,
  );
  const changed = [...new Set([...ids, ...rerouted])];
  for (const id of changed) rewire(graph, id, upstreamOf(graph.get(id) as Vertex));
  if (gone.size > 0) {
    for (const id of gone) graph.delete(id);
    plan.steps = plan.steps.filter(({ id }) => !gone.has(id));
    for (const [position, { id }] of plan.steps.entries()) (graph.get(id) as Vertex).position = position;
  }
  return { plan, changed };
}

function rewire(graph: Graph, id: string, upstream: string[]): void {
  const vertex = graph.get(id) as Vertex;
  const [was, is] = [new Set(vertex.upstream), new Set(upstream)];
  vertex.upstream = upstream;
  for (const other of new Set([...was, ...is])) {
    // A new object, so that nothing which was worked out from the old one is remembered.
    const above = { ...(graph.get(other) as Vertex) };
    graph.set(other, above);
    if (was.has(other) !== is.has(other)) (is.has(other) ? insert : remove)(above.downstream, id, graph);
  }
}

function insert(list: string[], id: string, graph: Graph): void {
  const { position } = graph.get(id) as Vertex;
  const last = list.findLastIndex((other) => (graph.get(other) as Vertex).position <= position);
  if (list[last] !== id) list.splice(last + 1, 0, id);
}

function remove(list: string[], id: string): void {
  const at = list.lastIndexOf(id);
  if (at >= 0) list.splice(at, 1);
}

type Namings = Map<string, Set<string>>;

const namings = new WeakMap<Plan, Namings>();

/** The steps that have a name in an expression, or once had. */
export function stepsNaming(plan: Plan, name: string): Iterable<string> {
  let known = namings.get(plan);
  if (known === undefined) {
    known = new Map();
    namings.set(plan, known);
    for (const step of plan.steps) indexNames(known, step);
  }
  return known.get(name) ?? [];
}

function indexNames(known: Namings | undefined, step: Step): void {
  if (known === undefined) return;
  for (const [, names = ""] of JSON.stringify(step).matchAll(/"names":\[([^\]]*)/g)) {
    for (const name of names.match(/\w+/g) ?? []) known.set(name, (known.get(name) ?? new Set()).add(step.id));
  }
}
