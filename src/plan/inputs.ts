import { isObject, type Json, type JsonSchema, parseJson } from "../base/json.js";

/**
 * Reads the text of `--input name=text` as the type its input declares. Text that is not of that type comes back
 * unchanged, for the check against the schema to refuse.
 */
export function coerceInput(text: string, schema: JsonSchema): Json {
  const types = declaredTypes(schema);
  if (types.includes("string")) return text;
  const value = parseJson(text);
  if (types.includes("array") && !Array.isArray(value) && !/^\s*\[/.test(text)) {
    if (value === null && types.includes("null")) return null;
    const items = isObject(schema.items) ? schema.items : {};
    return text.trim() === "" ? [] : text.split(",").map((part) => coerceInput(part.trim(), items));
  }
  if (types.includes("boolean") && /^(true|yes|on|1)$/i.test(text)) return true;
  if (types.includes("boolean") && /^(false|no|off|0)$/i.test(text)) return false;
  const numeric = types.includes("number") || types.includes("integer");
  const read = numeric && /^[+-]?(\d+\.?\d*|\.\d+)(e[+-]?\d+)?$/i.test(text.trim()) ? Number(text) : value;
  const rounded = typeof read === "number" && !(Math.abs(read) <= Number.MAX_SAFE_INTEGER) && !/e/i.test(text);
  return read === undefined || rounded || read === Infinity || read === -Infinity ? text : read;
}

/** An input with no `type` is taken to be like its choices, or else like its default. */
function declaredTypes(schema: JsonSchema): Json[] {
  if (schema.type !== undefined) return [schema.type].flat();
  const samples = Array.isArray(schema.enum) ? schema.enum : [schema.default];
  return samples.map((sample) => (Array.isArray(sample) ? "array" : typeof sample));
}
