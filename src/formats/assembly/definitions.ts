/** `modules.json` and `minds.json`, and the library's modules and minds in the same terms. */
import { z } from "zod";
import { isObject, type Json, type JsonObject, type JsonSchema } from "../../base/json.js";
import { DENSITIES, type MindSource, ROLES } from "../../plan/definitions.js";
import { freezeShape } from "../../plan/draft.js";
import type { Place } from "../../plan/faults.js";
import { bareName, findMind, findModule, type Lookup } from "../../plan/library.js";
import { asList } from "../../plan/source.js";
import type { Document } from "../../plan/yaml.js";
import type { Mind, Module } from "./assembly.js";
import { confined, entriesOf, keysOf, map, type Reader, texts, warn } from "./reading.js";

const TYPES = ["string", "array", "object", "number", "boolean"];

const shapeSchema = z
  .object({ required: z.array(z.string()), properties: map, additionalProperties: z.unknown() })
  .partial();

const moduleSchema = z
  .object({
    produce: z.enum(["generate", "discriminate"]),
    mind: z.string(),
    output_schema: map,
    routing: map,
    action: z.string(),
    verify: z.string(),
    forbidden: texts,
    skills: texts,
    mcp: texts,
  })
  .partial()
  .extend({ id: z.string() });

const mindSchema = z
  .object({
    type: z.unknown(),
    role: z.unknown(),
    forbidden_density: z.unknown(),
    forbidden: texts,
    params: map,
    apply_to: texts,
    enforce: map,
  })
  .partial()
  .extend({ id: z.string() });
const enforceSchema = z.object({ fill: texts, forbidden: texts, schema: map, check: map }).partial();
const checkSchema = z.object({
  type: z.literal("evidence_in_source"),
  field: z.string().min(1),
  source: z.string().min(1),
});

export function readModules(reader: Reader, document: Document): Map<string, Module> {
  const modules = new Map<string, Module>();
  for (const { value, place } of entriesOf(document, "modules")) {
    const { id, produce, mind, action, verify, ...rest } = keysOf(moduleSchema, value, place);
    if (id === undefined) continue;
    modules.set(id, {
      id,
      produce,
      mind,
      ...readShape(reader, (rest.output_schema ?? {}) as Json, place.at("output_schema")),
      routing: (rest.routing ?? {}) as JsonObject,
      action,
      verify,
      forbidden: asList(rest.forbidden),
      skills: asList(rest.skills),
      mcp: asList(rest.mcp),
    });
  }
  return modules;
}

/** An assembly's criteria decide what goes under a module's keys, so of the library's shapes only the keys are kept. */
export function libraryModules(reader: Reader): Map<string, Module> {
  const [lookup, place] = [lookupIn(reader), reader.errors.root({})];
  const modules = new Map<string, Module>();
  for (const name of reader.folder.library.list("modules").keys()) {
    const source = findModule(name, place, lookup)?.source;
    if (!source) continue;
    const shape = freezeShape(source, place, {}) as { properties: Record<string, JsonSchema>; required: string[] };
    const others = shape.required.filter((key) => key !== source.verdict).sort();
    modules.set(`mod-${name}`, {
      id: `mod-${name}`,
      produce: source.verdict ? "discriminate" : "generate",
      mind: source.mind && `mind-${source.mind}`,
      required: [...asList(source.verdict), ...others],
      properties: Object.fromEntries(shape.required.map((key) => [key, notNull(shape.properties[key]?.type)])),
      closed: false,
      routing: {},
      // The library's wording for a judge names verdicts of its own, where an assembly's routing gives them.
      action: source.verdict ? source.description : source.ask,
      verify: undefined,
      forbidden: asList(source.forbidden),
      skills: [],
      mcp: [],
    });
  }
  return modules;
}

export interface WrittenMind extends Mind {
  id: string;
  place: Place;
}

export function readMinds(reader: Reader, document: Document | undefined, modules: Iterable<Module>): WrittenMind[] {
  const declared = new Set([...modules].flatMap(({ properties }) => Object.keys(properties)));
  return entriesOf(document, "minds").flatMap(({ value, place }) => {
    const { id, type, role, forbidden_density, params = {}, ...rest } = keysOf(mindSchema, value, place);
    const instruction = [params.instruction, params.principle].find((text) => typeof text === "string" && text !== "");
    const track: MindSource =
      type === "constraint"
        ? {
            forbidden: asList(rest.forbidden).filter(Boolean),
            role: ROLES.find((known) => known === role),
            density: DENSITIES.find((known) => known === forbidden_density),
          }
        : { instruction: instruction as string | undefined };
    const enforce = rest.enforce && readEnforce(reader, rest.enforce as Json, declared, place.at("enforce"));
    const source = { description: instruction as string | undefined, ...track, enforce };
    return id === undefined ? [] : { id, place, source, applyTo: asList(rest.apply_to) };
  });
}

export function libraryMind(reader: Reader, id: string): Mind | undefined {
  if (!reader.folder.library.list("minds").has(bareName("minds", id))) return undefined;
  const found = findMind(id, reader.errors.root({}), lookupIn(reader));
  return found && { source: found.source, applyTo: [] };
}

function readEnforce(reader: Reader, value: Json, declared: Set<string>, place: Place): MindSource["enforce"] {
  const { fill, forbidden, schema, check } = keysOf(enforceSchema, value, place);
  const { required, properties } = readShape(reader, (schema ?? {}) as Json, place.at("schema"), declared);
  const { type, field, source } = check ? keysOf(checkSchema, check as Json, place.at("check")) : {};
  const path = source && confined(source, place.at("check", "source"));
  return {
    fill: asList(fill).filter(Boolean),
    forbidden: asList(forbidden).filter(Boolean),
    schema: schema && { required, properties },
    check: type && field && path ? { type, field, source: path } : undefined,
  };
}

/** A required key with no schema, here or among those `declared` elsewhere, may hold anything but null. */
function readShape(
  reader: Reader,
  value: Json,
  place: Place,
  declared = new Set<string>(),
): Pick<Module, "required" | "properties" | "closed"> {
  const { required = [], properties = {}, additionalProperties } = keysOf(shapeSchema, value, place);
  const usable = Object.entries(properties as JsonObject).filter(([key, schema]) => {
    const problem = isObject(schema) ? reader.folder.checkSchema(schema) : "it is not a map.";
    if (problem)
      warn(
        reader,
        place.at("properties", key),
        `This is not JSON Schema, and is not enforced: ${problem}`,
        "Correct it.",
      );
    return !problem;
  });
  const bare = required.filter((key) => !declared.has(key)).map((key) => [key, notNull()]);
  return { required, properties: Object.fromEntries([...bare, ...usable]), closed: additionalProperties === false };
}

/** The usual type goes first, where a model sees it first. */
function notNull(usual: Json = "string"): JsonSchema {
  return { type: [...new Set([usual, ...TYPES])] };
}

function lookupIn({ folder, documents }: Reader): Lookup {
  return { options: { library: folder.library }, documents, minds: new Map() };
}
