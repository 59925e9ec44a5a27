/** Where a step's verdict sends the plan. */
import { isObject, own } from "../base/json.js";
import type { Route, Step } from "../plan/plan.js";
import type { Ruling } from "./events.js";
import { vertexOf } from "./graph.js";
import { entryOf, record } from "./nodes.js";
import { inRut, RUT_ROUNDS } from "./rut.js";
import { schedule, slotOf, stepSettled, unsettle, withDescendants } from "./scopes.js";
import type { Node, Outcome, Scope, Slot, State } from "./state.js";

const FAIL: Route = { to: "fail" };

export function isRouted(step: Step): boolean {
  return step.routes !== undefined || step.then !== undefined;
}

/** The routes that an artifact's verdict chooses among. */
export function verdictsOf(step: Step): string[] {
  return Object.keys(step.routes ?? {}).filter((verdict) => verdict !== "failed" && verdict !== "blocked");
}

/** The route for a way of settling, before limits, with the label under which its uses are counted. */
export function routeFor(step: Step, status: Outcome["status"], verdict?: string): [string, Route] | undefined {
  const labels = status === "accepted" ? [verdict] : status === "blocked" ? ["blocked", "failed"] : ["failed"];
  for (const label of labels) {
    const route = label === undefined ? undefined : own(step.routes, label);
    if (route) return [`"${label}"`, route];
  }
  return status === "accepted" && step.then ? ["`then`", step.then] : undefined;
}

/**
 * Whether a verdict would leave the plan with nowhere to go by mistake: the step lists ways onward, none is for this
 * verdict, and its shape never offered it.
 */
export function isStray(step: Step, verdict: string | undefined): boolean {
  if (step.action.verb === "approve" || routeFor(step, "accepted", verdict)) return false;
  const onward = verdictsOf(step).map((label) => step.routes?.[label] as Route);
  if (!onward.some((route) => !route.backward && route.to !== "fail")) return false;
  const shape = step.routeOn || !isObject(step.schema?.properties) ? undefined : step.schema.properties.verdict;
  return !(isObject(shape) && Array.isArray(shape.enum));
}

/** Settles a step of a scope by its route, or by the plain rules if it has none for how it ended. */
export function follow(state: State, scope: Scope, node: Node, outcome: Outcome, ruling: Ruling): void {
  const { verdict, signature } = ruling;
  const { id } = node.step;
  const chosen = outcome.status === "skipped" ? undefined : routeFor(node.step, outcome.status, verdict);
  if (chosen === undefined) {
    const failed = outcome.status === "failed" || outcome.status === "blocked";
    stepSettled(
      state,
      scope,
      id,
      failed ? { ...outcome, redo: true, fatal: node.step.tolerate ? undefined : true } : outcome,
    );
    return;
  }
  const { taken, rut } = slotOf(scope, id);
  const [route, why] = withinLimits(slotOf(scope, id), chosen, signature);
  const { to, backward = false } = route;
  if (!(backward && scope.halted))
    state.index.effects.push({
      type: "route",
      path: node.path,
      verdict: verdict ?? outcome.status,
      to,
      backward,
      reason: ruling.reason,
    });
  if (route.to === "fail") {
    const reason = ruling.reason ? `${ruling.reason} (${why})` : [why, outcome.reason].filter(Boolean).join(": ");
    const failure: Outcome = { status: "failed", reason, root: outcome.root ?? node.path, fatal: true, redo: true };
    record(state, node, entryOf(node.path, failure));
    slotOf(scope, id).latest = outcome.artifact ?? slotOf(scope, id).latest;
    stepSettled(state, scope, id, failure);
  } else if (!route.backward) {
    const stopped = node.step.action.verb === "approve" && verdict === "rejected" ? "all" : "followers";
    if (route.mind) slotOf(scope, route.to).mind = route.mind;
    stepSettled(state, scope, id, route.to === "stop" ? { ...outcome, stopped } : { ...outcome, next: route.to });
  } else if (scope.halted) {
    // The round that it asked for is still owed, should the run be retried, so it does not count yet.
    Object.assign(slotOf(scope, id), { taken, rut });
    stepSettled(state, scope, id, { ...outcome, redo: true, cutShort: true });
  } else {
    goBack(state, scope, id, outcome, route);
  }
}

function withinLimits(slot: Slot, [label, first]: [string, Route], signature: string | undefined): [Route, string] {
  let why = `the route for ${label} is to fail`;
  const stuck = inRut(slot, signature);
  let route = first;
  for (let depth = 0; route.limit !== undefined; depth++) {
    const key = `${label}${depth}`;
    const taken = slot.taken?.[key] ?? 0;
    if (taken < route.limit && !(stuck && depth === 0)) {
      slot.taken = { ...slot.taken, [key]: taken + 1 };
      break;
    }
    why =
      taken < route.limit
        ? `${RUT_ROUNDS} rounds in a row had the same work and the same verdict, ${label}`
        : `the route for ${label} has been taken its limit of ${route.limit} times`;
    route = route.else ?? FAIL;
  }
  return [route, why];
}

function goBack(state: State, scope: Scope, judge: string, outcome: Outcome, route: Route): void {
  const target = route.to;
  const reopened = withDescendants(scope, [target]);
  const feedback: Record<string, Outcome> = {};
  for (const other of vertexOf(scope.plan, target).judges) {
    const said = other === judge ? outcome : reopened.has(other) ? slotOf(scope, other).outcome : undefined;
    if (said && said.status !== "skipped") feedback[other] = said;
  }
  slotOf(scope, judge).latest = outcome.artifact ?? slotOf(scope, judge).latest;
  for (const id of reopened) {
    const slot = slotOf(scope, id);
    // One that had not begun stays in its round, and may still keep what it did before a retry or an amendment.
    if (unsettle(state, scope, id)) Object.assign(slot, { round: slot.round + 1, keep: undefined });
    slot.feedback = id === target ? feedback : undefined;
    slot.mind = id === target ? route.mind : undefined;
  }
  if (route.jump) reroute(scope, reopened, target);
  schedule(state, scope, reopened);
  if (!reopened.has(judge)) stepSettled(state, scope, judge, outcome);
}

/** Makes the target the only one of the reopened steps that a route from outside them leads to. */
function reroute(scope: Scope, reopened: Set<string>, target: string): void {
  for (const id of reopened) {
    for (const source of vertexOf(scope.plan, id).sources) {
      const slot = slotOf(scope, source);
      if (slot.outcome) slot.leads = { ...slot.leads, [id]: id === target };
    }
  }
}
