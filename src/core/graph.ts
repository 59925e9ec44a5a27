import type { Plan, Route, Step } from "../plan/plan.js";
import type { Vertex } from "../plan/vertex.js";

export type Graph = Map<string, Vertex>;

const graphs = new WeakMap<Plan, Graph>();

export function graphOf(plan: Plan): Graph {
  let graph = graphs.get(plan);
  if (graph === undefined) {
    graph = build(plan);
    graphs.set(plan, graph);
  }
  return graph;
}

export function vertexOf(plan: Plan, id: string): Vertex {
  return graphOf(plan).get(id) as Vertex;
}

function build(plan: Plan): Graph {
  const graph: Graph = new Map();
  for (const [position, step] of plan.steps.entries()) graph.set(step.id, loneVertex(step, position));
  for (const step of plan.steps) {
    for (const route of routesOf(step)) {
      const into = graph.get(route.to)?.[route.backward ? "judges" : "sources"];
      if (into !== undefined && into.at(-1) !== step.id) into.push(step.id);
    }
  }
  for (const vertex of graph.values()) {
    vertex.upstream = upstreamOf(vertex);
    for (const id of vertex.upstream) graph.get(id)?.downstream.push(vertex.step.id);
  }
  return graph;
}

export function loneVertex(step: Step, position: number): Vertex {
  return { step, position, upstream: [], downstream: [], sources: [], judges: [] };
}

export function upstreamOf({ step, sources }: Vertex): string[] {
  return [...new Set([...step.uses, ...step.needs, ...sources])];
}

export function* routesOf(step: Step): Generator<Route> {
  for (const first of [...Object.values(step.routes ?? {}), step.then]) {
    for (let route = first; route !== undefined; route = route.else) yield route;
  }
}

/** The steps whose `outcome()` or `latest()` a step looks at, anywhere in it. */
export function watchedBy(step: Step): string[] {
  return [...JSON.stringify(step).matchAll(/"(?:outcome|latest)\((\w+)\)"/g)].map(([, id]) => id as string);
}

/** The plan that a step holds, if it is known before the run. */
export function nestedPlan(step: Step): Plan | undefined {
  return "plan" in step.action ? step.action.plan : undefined;
}

export function allSteps(plan: Plan): Step[] {
  return plan.steps.flatMap((step) => [...stepsIn(step)]);
}

/** A step and all the steps inside it, those of its gates and its judge too. */
export function* stepsIn(step: Step): Generator<Step> {
  yield step;
  yield* checksOf(step);
  if (step.bestOf) yield* stepsIn(step.bestOf.judge);
  for (const inner of nestedPlan(step)?.steps ?? []) yield* stepsIn(inner);
}

/** The calls that its gates make to models. */
export function checksOf({ gates }: Step): Step[] {
  return gates.flatMap((gate) => ("checks" in gate ? gate.checks.map((check) => check.step) : []));
}

export function asksModel(step: Step): boolean {
  return [...stepsIn(step)].some((inner) => inner.action.verb === "ask");
}

/** All the steps that wait for these, or that these wait for, directly or not. */
export function reachedFrom(plan: Plan, ids: string[], way: "upstream" | "downstream"): Set<string> {
  const found = new Set(ids.flatMap((id) => vertexOf(plan, id)[way]));
  for (const id of found) for (const next of vertexOf(plan, id)[way]) found.add(next);
  return found;
}
