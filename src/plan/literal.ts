import { isObject, type Json } from "../base/json.js";

/** An expression that gives just this text. Half of a surrogate pair stays as it is, since CEL has no escape for one. */
export function quote(text: string): string {
  return `"${text.replace(/["\\\p{Cc}]/gu, (character) => JSON.stringify(character).slice(1, -1))}"`;
}

/** An expression that gives just this value. */
export function literal(value: Json): Json {
  if (Array.isArray(value)) return value.map(literal);
  if (isObject(value)) return Object.fromEntries(Object.entries(value).map(([key, part]) => [key, literal(part)]));
  return typeof value === "string" ? quote(value) : value;
}
