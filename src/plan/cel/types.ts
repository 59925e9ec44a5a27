import { asText, isObject, type Json } from "../../base/json.js";
import type { Kind } from "./values.js";

/** What is known of a value before the run. Any value may still turn out to be null. */
export interface Type {
  kind?: Kind;
  /** A number that standard CEL would hold as an integer, and so would truncate when dividing. */
  whole?: true;
  /** The value of a whole number, if it is made of literals. */
  constant?: number;
  /** Of a list's items. */
  of?: Type;
  /** All the keys that a map can have. */
  fields?: ReadonlyMap<string, Type>;
  /** All the values it can have, as text. */
  choices?: string[];
}

export const ANY: Type = {};
export const BOOL: Type = { kind: "bool", choices: ["true", "false"] };
export const STRING: Type = { kind: "string" };
export const WHOLE: Type = { kind: "number", whole: true };

export function listOf(of: Type): Type {
  return { kind: "list", of };
}

export function mapOf(fields: Iterable<readonly [string, Type]>): Type {
  return { kind: "map", fields: new Map(fields) };
}

/** What can be said of a value that has one of these types. */
export function either(types: Type[]): Type {
  const known = types.filter(({ kind }) => kind !== "null");
  const [first = ANY] = known;
  if (known.length === 1) return first;
  if (!first.kind || known.some(({ kind }) => kind !== first.kind)) return ANY;
  return known.every(({ whole }) => whole) ? WHOLE : { kind: first.kind };
}

const SCHEMA_KINDS = new Map<Json | undefined, Kind>([
  ["string", "string"],
  ["number", "number"],
  ["integer", "number"],
  ["boolean", "bool"],
  ["array", "list"],
  ["object", "map"],
]);

export function typeOfSchema(schema: Json | undefined): Type {
  if (!isObject(schema)) return ANY;
  const names = [schema.type].flat().filter((name) => name !== "null");
  const kind = names.length === 1 ? SCHEMA_KINDS.get(names[0]) : undefined;
  if (Array.isArray(schema.enum)) return { ...(kind && { kind }), choices: schema.enum.map(asText) };
  if (kind === "bool") return BOOL;
  if (kind === "list") return listOf(schema.prefixItems ? ANY : typeOfSchema(schema.items));
  if (kind === "map" && schema.additionalProperties === false && !schema.patternProperties) {
    const properties = Object.entries(isObject(schema.properties) ? schema.properties : {});
    return mapOf(properties.map(([key, part]) => [key, typeOfSchema(part)]));
  }
  return kind ? { kind } : ANY;
}
