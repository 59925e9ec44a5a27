/** `module:` is shorthand: it gives an `ask` its task, shape, gates, mind and bans. */
import { isObject, type JsonSchema, own } from "../base/json.js";
import type { ModuleSource } from "./definitions.js";
import { type Draft, freezeShape, reshaped } from "./draft.js";
import type { Compilation } from "./freeze.js";
import { bareName, findMind, findModule } from "./library.js";
import { CHOSEN_MIND } from "./plan.js";
import { ENDS, FAILURES } from "./routes.js";
import { isMapShape, layOver } from "./shape.js";
import { asList, type RouteSource } from "./source.js";
import { escapeHoles } from "./template.js";

export function withModule(draft: Draft, compilation: Compilation): Draft {
  const { source, place } = draft;
  const found = source.module === undefined ? undefined : findModule(source.module, place.at("module"), compilation);
  if (!found) return draft.has("module") ? reshaped(draft, {}) : draft;
  const module = found.source;
  const base = freezeShape(module, found.place, compilation.options);
  if (base && draft.schema && !isMapShape(draft.schema)) {
    place
      .at(source.output === undefined ? "schema" : "output")
      .fault("Beside a module, a shape adds keys to the module's or redefines them.", "Write it as a map.");
  }
  // A model writes keys in order, so its reasoning must come before the step's answer, and that before a verdict.
  const schema =
    base && draft.schema ? layOver(base, draft.schema, module.verdict === undefined) : (base ?? draft.schema);
  const decider = module.verdict === CHOSEN_MIND ? decide(draft, compilation) : undefined;
  const task = (ask: string | undefined): string =>
    [module.ask, ask, ...(decider?.menu ?? [])].filter(Boolean).join("\n");
  const filled: Draft = {
    ...draft,
    stockBans: asList(module.forbidden),
    source: {
      ...source,
      ask: task(source.ask),
      variants: source.variants?.map((variant) => (variant.ask ? { ...variant, ask: task(variant.ask) } : variant)),
      mind: source.mind ?? module.mind,
      gates: [...(source.gates ?? []), ...(module.gates ?? [])],
      routes: decider?.routes ?? source.routes,
    },
  };
  return schema ? routed(filled, module, schema) : filled;
}

/** Has a step's routes go by the module's verdict. Where the verdict may be any text, they are its choices. */
function routed(draft: Draft, { verdict: key, routes: usual }: ModuleSource, schema: JsonSchema): Draft {
  const { source, has } = draft;
  const verdicts = Object.keys(source.routes ?? {}).filter((verdict) => !FAILURES.includes(verdict));
  const shape = key !== undefined && isObject(schema.properties) ? own(schema.properties, key) : undefined;
  if (key === undefined || !isObject(shape) || verdicts.length === 0 || has("route_on")) return reshaped(draft, schema);
  const choices = Array.isArray(shape.enum) ? shape.enum : has("then") ? undefined : verdicts;
  // An unrouted verdict would otherwise let the plan go on past work that was judged wrong.
  const fallback = has("then") ? [] : Object.entries(usual ?? {}).filter(([verdict]) => choices?.includes(verdict));
  const routes = { ...Object.fromEntries(fallback), ...source.routes };
  const route_on = key === "verdict" ? undefined : `output[${JSON.stringify(key)}]`;
  return reshaped(
    { ...draft, source: { ...source, routes, route_on } },
    choices ? layOver(schema, { properties: { [key]: { ...shape, enum: choices } } }) : schema,
  );
}

/** A mind-decider's routes, each with its mind, and the lines that offer them to the worker. */
function decide(
  { source, place }: Draft,
  compilation: Compilation,
): { routes: Record<string, RouteSource>; menu: string[] } {
  if (!source.routes) {
    const fix = "Give it one for each mind, as in routes: { crusher: { to: STEP, limit: 1 } }.";
    place.at("module").fault("A mind-decider chooses among its routes, and has none.", fix);
  }
  const menu: string[] = [];
  const routes = Object.entries(source.routes ?? {}).map(([key, written]): [string, RouteSource] => {
    const route = typeof written === "string" ? { to: written } : written;
    if (FAILURES.includes(key) || ENDS.includes(route.to)) return [key, written];
    const mind = findMind(key, place.at("routes", key), compilation);
    if (mind && route.mind !== undefined && bareName("minds", route.mind) !== mind.name)
      place.at("routes", key, "mind").fault(`The choice of "${key}" must bring that mind.`, "Remove mind.");
    menu.push(`- ${key}: ${escapeHoles(mind?.source.description ?? "")}`);
    return [key, mind ? { ...route, mind: key } : written];
  });
  return { routes: Object.fromEntries(routes), menu };
}
