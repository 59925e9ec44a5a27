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
