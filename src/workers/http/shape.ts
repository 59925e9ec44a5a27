import { isObject, type Json, type JsonSchema } from "../../base/json.js";
import { type Reading, readReply } from "../reply.js";
import { allowsNull } from "../schemas.js";

/** A schema in the form that providers take. */
export interface Shape {
  schema: JsonSchema;
  /** It meets the rules of OpenAI's strict mode. */
  strict: boolean;
  /** The answer is under `value`, as providers take only an object at the root. */
  wrapped: boolean;
}

/** Undefined if the schema cannot be sent, or constrains nothing. */
export function shapeFor(schema: JsonSchema): Shape | undefined {
  const { $schema, ...root } = schema;
  const wrapped = root.type !== "object";
  // Wrapping would move the root that references point into.
  if (wrapped && (Object.keys(root).length === 0 || JSON.stringify(root).includes('"$ref"'))) return undefined;
  const whole = wrapped
    ? { type: "object", properties: { value: root }, required: ["value"], additionalProperties: false }
    : root;
  const strict = strictForm(whole);
  return { schema: strict ?? whole, strict: strict !== undefined, wrapped };
}

/** Reads a reply to a request that carried `shape`. A server may have ignored it, and given the bare value. */
export function readShaped(text: string, schema: JsonSchema | null, shape: Shape | undefined): Reading {
  if (!shape?.wrapped) return readReply(text, schema);
  const reading = readReply(text, shape.schema);
  if (reading.kind === "unusable") return /\{\s*"value"\s*:/.test(text) ? reading : readReply(text, schema);
  const { output } = reading;
  if (!isObject(output) || output.value === undefined || Object.keys(output).length > 1) return readReply(text, schema);
  return { kind: "answer", output: output.value };
}

const STRICT_KEYWORD =
  /^(type|title|description|enum|const|anyOf|properties|required|additionalProperties|items|(min|max)Items|pattern|format|multipleOf|(m|exclusiveM)(in|ax)imum)$/;
const STRICT_FORMAT = /^(date-time|time|date|duration|email|hostname|ipv4|ipv6|uuid)$/;
/** Strict mode refuses these. Leaving them out loses nothing, since the shape gate has the whole schema. */
const LEFT_OUT = /^(minLength|maxLength|uniqueItems|default|examples|\$comment)$/;

/** Strict mode wants every object closed and every field required, so an optional field must allow null. */
function strictForm(schema: Json | undefined): JsonSchema | undefined {
  if (!isObject(schema)) return undefined;
  const kept = Object.entries(schema).filter(
    ([key, value]) => !LEFT_OUT.test(key) && (key !== "format" || STRICT_FORMAT.test(`${value}`)),
  );
  if (!kept.every(([key]) => STRICT_KEYWORD.test(key))) return undefined;
  const result = Object.fromEntries(kept);
  if (Array.isArray(schema.anyOf)) {
    const anyOf = schema.anyOf.map(strictForm);
    return schema.type === undefined && anyOf.every(isObject) ? { ...result, anyOf } : undefined;
  }
  const type = schema.type ?? typeOfChoices(schema);
  if (type === undefined) return undefined;
  result.type = type;
  if ([type].flat().includes("array")) {
    const items = strictForm(schema.items);
    if (items === undefined) return undefined;
    result.items = items;
  }
  if (![type].flat().includes("object")) return result;
  if (schema.additionalProperties !== false || !isObject(schema.properties)) return undefined;
  const required = [schema.required].flat();
  const properties: [string, JsonSchema][] = [];
  for (const [name, field] of Object.entries(schema.properties)) {
    const form = required.includes(name) || allowsNull(field) ? strictForm(field) : undefined;
    if (form === undefined) return undefined;
    properties.push([name, form]);
  }
  return { ...result, properties: Object.fromEntries(properties), required: Object.keys(schema.properties) };
}

/** Strict mode also wants a type beside each list of choices. */
function typeOfChoices(schema: JsonSchema): Json | undefined {
  const choices = Array.isArray(schema.enum) ? schema.enum : [schema.const];
  const types = [...new Set(choices.map((choice) => (choice === null ? "null" : typeof choice)))];
  if (types.includes("object") || types.includes("undefined")) return undefined;
  return types.length === 1 ? types[0] : types;
}
