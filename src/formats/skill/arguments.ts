/** A skill is called with one text, and a tool or a plan takes named arguments. */
import { BelayError } from "../../base/errors.js";
import { isObject, type Json, type JsonObject, type JsonSchema } from "../../base/json.js";
import { coerceInput } from "../../plan/inputs.js";

const USUAL_NAMES = ["request", "input", "prompt", "query", "text"];

/** `parsed` is the text as JSON, if it is that. An object that fits is the arguments; anything else fills one of them. */
export function argumentsOf(text: string, parsed: Json | undefined, schema: JsonSchema): JsonObject {
  const properties = (isObject(schema.properties) ? schema.properties : {}) as Record<string, JsonSchema>;
  const names = Object.keys(properties);
  const required = (Array.isArray(schema.required) ? schema.required : []) as string[];
  const closed = schema.additionalProperties === false;
  if (isObject(parsed) && required.every((name) => Object.hasOwn(parsed, name))) {
    if (!closed || Object.keys(parsed).every((name) => names.includes(name))) return parsed;
  }
  if (required.length > 1)
    throw new BelayError(
      "BAD_INPUT",
      `it takes a JSON object with the keys ${required.join(", ")}, and was given other text`,
    );
  const name =
    required[0] ??
    USUAL_NAMES.find((usual) => names.includes(usual)) ??
    (names.length === 1 ? names[0] : undefined) ??
    (closed ? undefined : "input");
  if (name === undefined) {
    if (names.length === 0) return {};
    throw new BelayError(
      "BAD_INPUT",
      `it takes a JSON object with some of the keys ${names.join(", ")}, and was given other text`,
    );
  }
  return { [name]: coerceInput(text, properties[name] ?? { type: "string" }) };
}
