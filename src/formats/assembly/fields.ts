/** The fields of `steps.json`, each checked by itself and against the names of the others. */
import { z } from "zod";
import { asText, isObject, type Json, type JsonObject } from "../../base/json.js";
import type { Place } from "../../plan/faults.js";
import { bareName } from "../../plan/library.js";
import { CHOSEN_MIND } from "../../plan/plan.js";
import { asList } from "../../plan/source.js";
import type { Document } from "../../plan/yaml.js";
import { FIELD_NAME, type Field, type Kind, type Mind, type Module, STOP, type Way } from "./assembly.js";
import { libraryMind } from "./definitions.js";
import { confined, keysOf, map, type Reader, texts, warn } from "./reading.js";

const fieldSchema = z
  .object({
    name: z.unknown(),
    inputs: map,
    next: z.string(),
    parallel: z.array(z.string()).min(1),
    routing: map,
    mind_ref: z.string(),
    forbidden: texts,
    acceptance_criteria: z.unknown(),
  })
  .partial()
  .extend({ field: z.string(), module: z.string() });

const waySchema = z
  .object({ to: z.string(), counter: z.string(), limit: z.int().min(1), escalate: z.string(), mind: z.string() })
  .partial();

export interface Context extends Reader {
  names: ReadonlySet<string>;
  modules: ReadonlyMap<string, Module>;
  /** The minds that minds.json defines. */
  own: ReadonlySet<string>;
  /** Those, and the library's as they are named. */
  minds: Map<string, Mind>;
}

/** Without a module if that has a fault. */
export type Drafted = Omit<Field, "module"> & { module: Module | undefined };

export function readField({ value, place }: Document, context: Context): Drafted | undefined {
  const source = keysOf(fieldSchema, value, place);
  const { field: name, next, parallel } = source;
  if (name === undefined) return undefined;
  if (!FIELD_NAME.test(name))
    return place
      .at("field")
      .fault(`${JSON.stringify(name)} cannot name a field.`, "Write it like generate_01 or discriminate_01_verdict.");
  const written = value as JsonObject;
  const kind = name.slice(0, name.indexOf("_")) as Kind;
  const module =
    source.module === undefined ? undefined : moduleOf(name, kind, source.module, place.at("module"), context);

  const { feedback, ...inputs } = (source.inputs ?? {}) as JsonObject;
  const needs = Object.entries(inputs).flatMap(([key, input]) =>
    [input]
      .flat()
      .filter(isFieldName)
      .filter((other) => exists(other, `${name} takes input from`, place.at("inputs", key), context)),
  );
  if (next !== undefined && next !== STOP) exists(next, `${name} leads to`, place.at("next"), context);
  for (const [i, member] of (parallel ?? []).entries()) {
    if (exists(member, `${name} runs beside`, place.at("parallel", i), context) && !member.startsWith("generate_"))
      place
        .at("parallel", i)
        .fault(`${member} is a discriminator, and cannot be in a group.`, "Have it follow the group.");
  }
  if (kind === "generate" && (written.next ?? written.parallel ?? null) === null)
    place.fault(`${name} has neither next nor parallel.`, 'Add "next", with a field or "stop".');

  const routes = Object.keys(source.routing ?? {}).length > 0 ? (source.routing as JsonObject) : usualRoutes(module);
  if (kind === "discriminate" && Object.keys(routes).length === 0 && isObject(written.routing ?? {}))
    place.fault(`${name} has no routing.`, 'Add "routing", with a field or "stop" for each verdict.');
  const deciding = module?.required[0] === CHOSEN_MIND;
  const routing = Object.entries(kind === "discriminate" ? routes : {}).map(([verdict, way]): [string, Way] => [
    verdict,
    readWay(name, way, deciding ? verdict : undefined, place.at("routing", verdict), context),
  ]);
  return {
    name,
    kind,
    task: asText((source.name ?? name) as Json),
    module,
    minds: mindsOf(name, source.mind_ref, module, place, context),
    inputs,
    needs: [...new Set(needs)].sort(),
    feedback: [feedback ?? []].flat().flatMap((path) => confined(asText(path), place.at("inputs", "feedback")) ?? []),
    next,
    parallel: kind === "generate" ? parallel : undefined,
    routing: new Map(routing),
    forbidden: asList(source.forbidden),
    criteria: [(source.acceptance_criteria ?? []) as Json].flat().map(asText),
    place,
  };
}

export function isFieldName(value: Json): value is string {
  return typeof value === "string" && FIELD_NAME.test(value);
}

export function exists(name: string, subject: string, place: Place, { names }: Pick<Context, "names">): boolean {
  if (!names.has(name))
    place.fault(
      `${subject} the unknown field ${JSON.stringify(name)}.`,
      place.report.suggest(name, () => names),
    );
  return names.has(name);
}

function moduleOf(field: string, kind: Kind, id: string, place: Place, { modules }: Context): Module | undefined {
  const module = modules.get(id);
  if (!module)
    return place.fault(
      `${field} names the unknown module "${id}".`,
      place.report.suggest(id, () => modules.keys()),
    );
  if ((module.produce ?? kind) !== kind)
    return place.fault(
      `${field} is a ${kind} field, and ${id} is a ${module.produce} module.`,
      "Rename the field, or choose another module.",
    );
  if (kind === "discriminate" && module.required.length === 0)
    return place.fault(
      `${id} requires no key, so ${field} would have no verdict.`,
      "List one under its output_schema.required.",
    );
  return module;
}

function usualRoutes(module: Module | undefined): JsonObject {
  return Object.fromEntries(Object.entries(module?.routing ?? {}).filter(([, to]) => to !== ""));
}

/** `chosen` is the verdict, where that is a mind-decider's. */
function readWay(field: string, value: Json, chosen: string | undefined, place: Place, context: Context): Way {
  const way = typeof value === "string" ? { to: value } : keysOf(waySchema, value, place);
  const { to = STOP, counter = `${field}_count`, limit, escalate } = way;
  if (to !== STOP) exists(to, `${field} routes to`, place, context);
  if (escalate?.startsWith("mind-")) {
    const fix = "Name a discriminator on mod-mind-decider, whose routing brings the minds.";
    place.at("escalate").fault(`${field} escalates to "${escalate}", which is a mind and not a field.`, fix);
  } else if (escalate !== undefined && escalate !== STOP)
    exists(escalate, `${field} escalates to`, place.at("escalate"), context);
  if (escalate !== undefined && limit === undefined)
    warn(context, place.at("escalate"), "Without limit, it is never taken.", "Add limit.");

  const mind = way.mind ?? (chosen !== undefined && hasMind(chosen, context) ? chosen : undefined);
  if (mind !== undefined && !hasMind(mind, context)) {
    warn(
      context,
      place.at("mind"),
      `There is no mind "${mind}", so this route brings none.`,
      "Define it in minds.json.",
    );
    return { to, counter, limit, escalate };
  }
  if (chosen?.startsWith("mind-") && mind !== undefined && bareName("minds", mind) !== bareName("minds", chosen))
    warn(context, place.at("mind"), `The choice of ${chosen} brings ${mind} instead.`, "Remove mind.");
  return { to, counter, limit, escalate, mind };
}

export function hasMind(id: string, context: Reader & Pick<Context, "minds">): boolean {
  const mind = context.minds.get(id) ?? libraryMind(context, id);
  if (mind) context.minds.set(id, mind);
  return mind !== undefined;
}

function mindsOf(
  field: string,
  named: string | undefined,
  module: Module | undefined,
  place: Place,
  context: Context,
): string[] {
  const { minds } = context;
  if (named !== undefined && !hasMind(named, context))
    place.at("mind_ref").fault(
      `${field} names the unknown mind "${named}".`,
      place.report.suggest(named, () => minds.keys()),
    );
  const bound = [...minds].flatMap(([id, { applyTo }]) => (applyTo.includes(field) ? id : []));
  const usual = named ?? module?.mind;
  if (usual === undefined) return bound;
  if (named !== undefined || context.own.has(usual)) return [...new Set([usual, ...bound])];
  // The author never chose what the library's mind enforces, so only its words are lent.
  const lent = libraryMind(context, usual);
  if (!lent || bound.length > 0) return bound;
  minds.set(`${usual}-words`, { ...lent, source: { ...lent.source, enforce: undefined } });
  return [`${usual}-words`];
}
