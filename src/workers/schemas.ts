/** What workers need to know of a JSON Schema. */
import { unescape as unescapeUri } from "node:querystring";
import { isObject, type Json, type JsonObject, type JsonSchema } from "../base/json.js";
import { keysOfPointer, memberOf } from "../gates/schema.js";

/** What a schema's `$ref` points to in the same document, or the schema itself if it has none. */
export function follow(schema: Json, document: JsonSchema): Json {
  if (!isObject(schema) || typeof schema.$ref !== "string") return schema;
  if (!/^#(\/|$)/.test(schema.$ref)) return {};
  return keysOfPointer(unescapeUri(schema.$ref)).reduce<Json | undefined>(memberOf, document) ?? {};
}

/** Near enough to an intersection: fields are pooled, and for any other keyword the last part wins. */
export function merge(parts: Json[]): JsonObject {
  const schemas = parts.filter(isObject);
  const merged: JsonObject = Object.assign({}, ...schemas);
  if (merged.properties) merged.properties = Object.assign({}, ...schemas.map((part) => part.properties));
  if (merged.required) merged.required = [...new Set(schemas.flatMap((part) => part.required ?? []))];
  return merged;
}

/** Whether the schema names null as a value. A field that does is always written, as null if need be. */
export function allowsNull(schema: Json): boolean {
  if (!isObject(schema)) return false;
  if (Array.isArray(schema.enum)) return schema.enum.includes(null);
  const choices = schema.anyOf ?? schema.oneOf;
  return [schema.type].flat().includes("null") || (Array.isArray(choices) && choices.some(allowsNull));
}

/** Keywords that `sketch` leaves out and a model should still know of. */
const BOUNDS = /^(format|pattern|multipleOf|uniqueItems|(exclusiveM|m)(in|ax)imum|(min|max)(Length|Items))$/;

/** What the type leaves unsaid is added to `notes`. */
export function sketch(schema: Json | undefined, path: string, notes: string[]): string {
  if (!isObject(schema)) return "any";
  const remarks = [
    ...(typeof schema.description === "string" ? [schema.description] : []),
    ...Object.entries(schema).flatMap(([key, value]) => (BOUNDS.test(key) ? [`(${key} ${value})`] : [])),
  ];
  if (remarks.length > 0) notes.push(`${path || "answer"}: ${remarks.join(" ")}`);

  if (schema.const !== undefined) return JSON.stringify(schema.const);
  if (Array.isArray(schema.enum)) return schema.enum.map((value) => JSON.stringify(value)).join("|");
  const choices = schema.anyOf ?? schema.oneOf;
  if (Array.isArray(choices) && !schema.properties) return choices.map((one) => sketch(one, path, notes)).join("|");
  const types = [schema.type ?? (schema.properties ? "object" : "any")].flat().map((type) => {
    if (type === "array") return `[${sketch(schema.items, `${path}[]`, notes)},...]`;
    if (type !== "object") return String(type);
    if (!isObject(schema.properties)) return `{string:${sketch(schema.additionalProperties, `${path}.*`, notes)},...}`;
    const required = [schema.required].flat();
    const fields = Object.entries(schema.properties).map(([key, field]) => {
      const optional = required.includes(key) || allowsNull(field) ? "" : "?";
      return `${JSON.stringify(key)}${optional}:${sketch(field, path ? `${path}.${key}` : key, notes)}`;
    });
    return `{${fields.join(",")}}`;
  });
  return types.join("|");
}
