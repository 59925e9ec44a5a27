/** Whether an output is what a person wrote down, who may have typed it into a spreadsheet and left fields out. */
import { asText, isObject, type Json, type JsonObject, valueAt } from "../../base/json.js";
import { numbersIn } from "../../gates/numbers.js";

/** Sums of decimals differ in their last bits. */
const TOLERANCE = 1e-9;

export function matches(expected: Json, actual: Json): boolean {
  if (isObject(expected)) {
    const fields = Object.entries(expected);
    return fields.every(([field, value]) => matches(value, fieldOf(actual, field) ?? null));
  }
  if (Array.isArray(expected)) {
    const alike = Array.isArray(actual) && actual.length === expected.length;
    return alike && expected.every((value, at) => matches(value, actual[at] as Json));
  }
  const text = tidy(expected);
  if (typeof actual === "number")
    return numbersOf(text).some((value) => Math.abs(value - actual) <= TOLERANCE * Math.min(1, Math.abs(actual)));
  if (typeof actual === "boolean") return text.toLowerCase() === String(actual);
  if (actual === null || typeof actual === "string") return text === tidy(actual);
  try {
    const parsed: Json = JSON.parse(text);
    return typeof parsed === "object" && parsed !== null && matches(parsed, actual);
  } catch {
    return false;
  }
}

/** Finds a field by its name, or by its column in an export: `a.b`, `output.status`, or `value` for all of it. */
export function fieldOf(output: Json, field: string): Json | undefined {
  if (!isObject(output)) return field === "value" ? output : undefined;
  const name = nameIn(output, field);
  const nested = name === undefined ? valueAt(output, field.split(".")) : output[name];
  return nested === undefined && field.startsWith("output.") ? valueAt(output, field.split(".").slice(1)) : nested;
}

/** The key that a person meant, who may have typed `Order ID` for `order_id`. */
export function nameIn(map: JsonObject, typed: string): string | undefined {
  const plain = (name: string): string => respell(name).toLowerCase().replace(/[ _-]/g, "");
  return Object.hasOwn(map, typed) ? typed : Object.keys(map).find((name) => plain(name) === plain(typed));
}

/** One spelling for a text however it was typed. An East Asian keyboard gives full-width digits, letters and signs. */
export function respell(text: string): string {
  return text.normalize().replace(/[０-９Ａ-Ｚａ-ｚ＋－．，＄￡￥]/g, (wide) => wide.normalize("NFKC"));
}

function tidy(value: Json): string {
  return value === null ? "" : respell(asText(value)).trim().replace(/\s+/g, " ");
}

function numbersOf(text: string): number[] {
  if (text !== "" && Number.isFinite(Number(text))) return [Number(text)];
  if (!/^-?\p{Sc}?[\d.,' ]+\p{Sc}?$/u.test(text)) return [];
  const sign = text.startsWith("-") ? -1 : 1;
  return [...numbersIn(text, () => true)].flatMap(({ value, partial }) => (partial ? [] : sign * Math.abs(value)));
}
