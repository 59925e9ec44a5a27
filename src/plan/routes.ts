import { suggest } from "../base/words.js";
import type { Type } from "./cel/types.js";
import type { Draft } from "./draft.js";
import type { Place } from "./faults.js";
import { bareName } from "./library.js";
import type { Route, Step } from "./plan.js";
import type { Roster } from "./scope.js";
import type { RouteSource } from "./source.js";

export type Routing = Pick<Step, "routes" | "then">;

export const ENDS = ["stop", "fail"];
/** Verdicts that any step can have. */
export const FAILURES = ["failed", "blocked"];
const APPROVALS = new Map([
  ["approve", "approved"],
  ["reject", "rejected"],
]);

function verdictOf({ verb, has }: Draft, key: string): string {
  return (verb === "approve" && !has("route_on") && APPROVALS.get(key)) || key;
}

export function freezeRouting(step: Draft, steps: Roster<Draft>): Routing {
  const { source, place } = step;
  const routes = new Map<string, Route>();
  for (const [key, route] of Object.entries(source.routes ?? {})) {
    // zod passes over this one key, so its route has not been checked.
    if (key === "__proto__") {
      place.at("routes", key).fault(`"${key}" cannot be a verdict.`, "Choose another word.");
      continue;
    }
    const verdict = verdictOf(step, key);
    if (routes.has(verdict)) place.at("routes", key).fault(`The verdict "${verdict}" has two routes.`, "Remove one.");
    routes.set(verdict, freezeRoute(route, step, steps, place.at("routes", key)));
  }
  return {
    routes: routes.size > 0 ? Object.fromEntries(routes) : undefined,
    then: source.then === undefined ? undefined : freezeRoute(source.then, step, steps, place.at("then")),
  };
}

function freezeRoute(source: RouteSource, from: Draft, steps: Roster<Draft>, place: Place): Route {
  const { to, limit, else: otherwise, mind: named, jump } = typeof source === "string" ? { to: source } : source;
  const target = steps.get(to);
  if (!target && !ENDS.includes(to)) {
    const fix = place.report.suggest(to, () => [...ENDS, ...steps.keys()]);
    place.fault(`There is no step "${to}" in this plan to route to.`, fix);
  }
  const backward = target !== undefined && target.position <= from.position;
  if (backward && limit === undefined) {
    place.fault(`The route back to "${to}" makes an unbounded cycle.`, `Give it a limit: { to: ${to}, limit: 3 }.`);
  } else if (otherwise !== undefined && limit === undefined) {
    place.at("else").fault('"else" means nothing without limit.', "Add limit, or remove else.");
  }
  if (jump && !backward) place.at("jump").fault("Only a backward route can jump.", "Remove jump.");
  const mind = named && bareName("minds", named);
  if (mind && (target?.verb === "ask" || target?.verb === "steps")) target.brought.set(mind, place.at("mind"));
  else if (mind && (target || ENDS.includes(to)))
    place
      .at("mind")
      .fault(`"${to}" asks no worker, so it can have no mind.`, "Route to an ask, a module or nested steps.");
  return {
    to,
    ...(backward && { backward }),
    ...(limit !== undefined && { limit }),
    ...(otherwise !== undefined && { else: freezeRoute(otherwise, from, steps, place.at("else")) }),
    ...(mind && { mind }),
    ...(jump && { jump }),
  };
}

/** Every route that a step can take, those under `else` included. */
export function allRoutes({ routes, then }: Routing): Route[] {
  const chain = (route: Route | undefined): Route[] => (route ? [route, ...chain(route.else)] : []);
  return [...Object.values(routes ?? {}), then].flatMap(chain);
}

/** Reports routes for verdicts that the step can never give. `routeOn` is the type of its `route_on`. */
export function checkVerdicts(step: Draft, routeOn: Type | undefined): void {
  const { artifact, place } = step;
  const keys = Object.keys(step.source.routes ?? {}).filter((key) => !FAILURES.includes(key));
  const verdict = routeOn ?? artifact.fields?.get("verdict");
  const lacksVerdict = step.verb === "wait" || (artifact.kind && (artifact.kind !== "map" || artifact.fields));
  if (keys.length > 0 && !verdict && !step.has("route_on") && lacksVerdict) {
    const shape = step.has("each") ? "" : `Add verdict: [${keys.join(", ")}] to its output, or `;
    place
      .at("routes")
      .fault(
        "The step has routes, but its artifact has no verdict.",
        `${shape}${shape ? "s" : "S"}ay what to route on with route_on.`,
      );
  }
  const choices = verdict?.choices;
  if (!choices) return;
  for (const key of keys.filter((key) => !choices.includes(verdictOf(step, key)))) {
    place.at("routes", key).fault(`The verdict is never "${key}".`, suggest(key, [...choices, ...FAILURES]));
  }
}
