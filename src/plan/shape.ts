/** The shorthand for shapes, as in `{ order: string, problem: [late, other], refund: "number?" }`. */
import { distance } from "fastest-levenshtein";
import { asText, isObject, type Json, type JsonObject, type JsonSchema } from "../base/json.js";
import { suggest } from "../base/words.js";
import type { Type } from "./cel/types.js";
import { describe, KIND_WORDS, kindOf } from "./cel/values.js";
import type { Place } from "./faults.js";

const TYPES = new Map<string, JsonSchema>([
  ...["string", "number", "integer", "boolean", "object", "array"].map((type): [string, JsonSchema] => [
    type,
    { type },
  ]),
  ["date", { type: "string", format: "date" }],
  ["any", {}],
]);
const OTHER_NAMES = new Map(
  Object.entries({
    text: "string",
    str: "string",
    int: "integer",
    float: "number",
    bool: "boolean",
    list: "array",
    map: "object",
  }),
);

export function expandShape(shape: Json, place: Place): JsonSchema {
  if (typeof shape === "string") return expandName(shape.trim(), place);
  if (Array.isArray(shape)) return expandList(shape, place);
  if (isObject(shape)) return expandMap(shape, place);
  place.fault(
    `A shape cannot be ${describe(shape)}.`,
    "Write a type such as string, a list of choices, or a map of keys to shapes.",
  );
  return {};
}

export function isOptionalShape(shape: Json): boolean {
  return typeof shape === "string" && shape.trim().endsWith("?");
}

function expandName(name: string, place: Place): JsonSchema {
  const [, base = name, suffixes = ""] = /^(\w+)((?:\??\[\]){0,8}\??)$/.exec(name) ?? [];
  const schema = TYPES.get(base);
  if (!schema) {
    const choices = name.includes("|") ? `List the choices: [${name.split(/\s*\|\s*/).join(", ")}].` : undefined;
    place.fault(`"${name}" is not a type.`, choices ?? suggest(OTHER_NAMES.get(base) ?? base, [...TYPES.keys()]));
    return {};
  }
  return (suffixes.match(/\?|\[\]/g) ?? []).reduce<JsonSchema>(
    (inner, suffix) => (suffix === "?" ? nullable(inner) : { type: "array", items: inner }),
    { ...schema },
  );
}

function nullable(schema: JsonSchema): JsonSchema {
  return {
    ...schema,
    ...(schema.type && { type: [...new Set([schema.type, "null"].flat())] }),
    ...(Array.isArray(schema.enum) && { enum: [...new Set([...schema.enum, null])] }),
  };
}

function expandList(list: Json[], place: Place): JsonSchema {
  const [first] = list;
  if (first !== undefined && list.length === 1 && isMeantAsShape(first)) {
    return { type: "array", items: expandShape(first, place.at(0)) };
  }
  if (first === undefined || list.some((choice) => typeof choice === "object" && choice !== null)) {
    place.fault(
      "This list is not a shape.",
      "Give one shape for a list of them, as in [string], or plain choices, as in [yes, no].",
    );
    return {};
  }
  const types = [...new Set(list.map((choice) => (choice === null ? "null" : typeof choice)))];
  return { type: types.length === 1 ? (types[0] as string) : types, enum: [...new Set(list)] };
}

/** `[strng]` is a misspelt list of strings, where `[done]` is a choice of one. */
function isMeantAsShape(only: Json): boolean {
  if (typeof only !== "string") return typeof only === "object" && only !== null;
  const name = only.replace(/[?[\]]+$/, "").toLowerCase();
  return OTHER_NAMES.has(name) || [...TYPES.keys()].some((type) => distance(name, type) <= (type.length > 4 ? 1 : 0));
}

function expandMap(map: JsonObject, place: Place): JsonSchema {
  if ((map.type === "object" && isObject(map.properties)) || (map.type === "array" && isObject(map.items))) {
    place.fault("This is JSON Schema, not the shorthand.", "Put it under schema instead of output.");
    return {};
  }
  const fields = Object.entries(map).map(([written, shape]) => {
    const key = written.replace(/\?$/, "");
    if (key === "__proto__") place.at(written).fault('"__proto__" cannot be a key of a shape.', "Choose another name.");
    const schema = expandShape(shape, place.at(written));
    return {
      key,
      schema: key === written ? schema : nullable(schema),
      required: key === written && !isOptionalShape(shape),
    };
  });
  if (fields.length === 0) place.fault("This shape has no keys.", "Name its keys, or write object for any map.");
  return {
    type: "object",
    properties: Object.fromEntries(fields.map(({ key, schema }) => [key, schema])),
    required: fields.filter(({ required }) => required).map(({ key }) => key),
    additionalProperties: false,
  };
}

/** The shape that `score` stands for: one score, or a map of them by name. */
export function scoreSchema(names: true | readonly string[], place: Place): JsonSchema {
  const score = (): JsonSchema => ({ type: "number", minimum: 0, maximum: 1 });
  if (names === true) return score();
  const seen = new Set<string>();
  for (const [i, name] of names.entries()) {
    if (seen.has(name)) place.at(i).fault(`"${name}" is listed twice.`, "Give each score a name of its own.");
    if (name in Object.prototype)
      place.at(i).fault(`"${name}" is a reserved word, and cannot name a score.`, "Choose another name.");
    seen.add(name);
  }
  const properties = Object.fromEntries(names.map((name) => [name, score()]));
  return { type: "object", properties, required: [...names], additionalProperties: false };
}

/** Reports where a value written in the plan, such as a default or an example, is not of its type. */
export function checkLiteral(value: Json, type: Type, place: Place): void {
  if (value === null) return;
  if (type.kind && type.kind !== kindOf(value)) {
    const fix =
      type.kind === "string" && typeof value !== "object"
        ? `Put it in quotes: "${value}".`
        : "Change it, or change the type.";
    place.fault(`Expected ${KIND_WORDS[type.kind]}, but found ${describe(value)}.`, fix);
  } else if (type.choices && !type.choices.includes(asText(value))) {
    place.fault(`"${asText(value)}" is not one of the choices.`, suggest(asText(value), type.choices));
  } else if (Array.isArray(value) && type.of) {
    for (const [i, item] of value.entries()) checkLiteral(item, type.of, place.at(i));
  } else if (isObject(value) && type.fields) {
    for (const [key, part] of Object.entries(value)) {
      const field = type.fields.get(key);
      if (field) checkLiteral(part, field, place.at(key));
      else place.at(key).fault(`The shape has no key "${key}".`, suggest(key, [...type.fields.keys()]));
    }
  }
}

export function isMapShape({ type = "object", enum: choices }: JsonSchema): boolean {
  return type === "object" && choices === undefined;
}

/** A map's shape with the keys of another. New keys go first, so that a verdict is still written last, unless `after` is set. */
export function layOver(base: JsonSchema, over: JsonSchema, after = false): JsonSchema {
  const [old, added] = [base.properties, over.properties].map((keys) => (isObject(keys) ? keys : {})) as [
    JsonObject,
    JsonObject,
  ];
  const fresh = Object.entries(added).filter(([key]) => !Object.hasOwn(old, key));
  const required = [base.required, over.required].flatMap((keys) => (Array.isArray(keys) ? keys : []));
  const { additionalProperties: _, ...rest } = over;
  return {
    ...base,
    ...rest,
    properties: { ...(!after && Object.fromEntries(fresh)), ...old, ...added },
    required: [...new Set(required)],
  };
}

/** For each place where a shape has this key, how many lists that place is inside. */
export function depthsOf(schema: Json | undefined, key: string): number[] {
  if (!isObject(schema)) return [];
  const members = Object.entries(isObject(schema.properties) ? schema.properties : {});
  return [
    ...members.flatMap(([name, member]) => (name === key ? 0 : depthsOf(member, key))),
    ...depthsOf(schema.items, key).map((depth) => depth + 1),
  ];
}
