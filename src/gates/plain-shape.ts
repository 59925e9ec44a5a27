import { isObject, type Json } from "../base/json.js";
import { hasType, isChoice, memberOf } from "./schema.js";

/**
 * True when a value fits a schema that uses only the commonest keywords; false says nothing, and leaves it to Ajv.
 * Loading Ajv takes longer than starting Node, and a host starts `belay submit` for every step.
 */
export function fitsPlainly(schema: Json | undefined, value: Json): boolean {
  if (!isObject(schema)) return schema === true;
  const fields = isObject(value) ? Object.entries(value) : [];
  return Object.entries(schema).every(([keyword, rule]) => {
    switch (keyword) {
      case "title":
      case "description":
      case "default":
        return true;
      case "type":
        return hasType(schema, value);
      case "enum":
        return isChoice({ enum: rule }, value);
      case "anyOf":
        return Array.isArray(rule) && rule.some((branch) => fitsPlainly(branch, value));
      case "items":
        return !Array.isArray(value) || value.every((item) => fitsPlainly(rule, item));
      case "required":
        return !isObject(value) || (Array.isArray(rule) && rule.every((key) => Object.hasOwn(value, String(key))));
      case "properties":
        return fields.every(([key, field]) => fitsPlainly(memberOf(rule, key) ?? true, field));
      case "additionalProperties":
        return fields.every(
          ([key, field]) => memberOf(schema.properties, key) !== undefined || fitsPlainly(rule, field),
        );
      default:
        return false;
    }
  });
}

const TYPES: Json[] = ["null", "boolean", "integer", "number", "string", "array", "object"];

/** The same for whether a schema is itself valid, which is asked of every input and `schema` of a plan. */
export function isPlainlySound(schema: Json | undefined): boolean {
  if (!isObject(schema)) return typeof schema === "boolean";
  const isSet = (list: Json, fits: (item: Json) => boolean): boolean =>
    Array.isArray(list) && list.length > 0 && list.every(fits) && new Set(list).size === list.length;
  return Object.entries(schema).every(([keyword, rule]) => {
    switch (keyword) {
      case "title":
      case "description":
        return typeof rule === "string";
      case "default":
        return true;
      case "type":
        return TYPES.includes(rule) || isSet(rule, (type) => TYPES.includes(type));
      case "enum":
        return isSet(rule, (choice) => choice === null || typeof choice !== "object");
      case "required":
        return isSet(rule, (key) => typeof key === "string");
      case "properties":
        return isObject(rule) && Object.values(rule).every(isPlainlySound);
      case "items":
      case "additionalProperties":
        return isPlainlySound(rule);
      case "minimum":
      case "maximum":
        return typeof rule === "number";
      case "minLength":
      case "maxLength":
      case "minItems":
      case "maxItems":
        return Number.isInteger(rule) && Number(rule) >= 0;
      default:
        return false;
    }
  });
}
