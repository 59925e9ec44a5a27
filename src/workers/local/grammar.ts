/**
 * A JSON Schema as a grammar of compact JSON. It holds the answer's structure: types, keys, choices and the length of
 * lists. Bounds on numbers and text are left to the shape gate, because forcing those would turn a wrong answer into
 * one that merely looks right, or cut a sentence off in silence.
 */
import { isObject, type Json, type JsonObject, type JsonSchema } from "../../base/json.js";
import { allowsNull, follow, merge } from "../schemas.js";

/** One character, one of a set (written so that both RegExp and GBNF read it), or a rule by its number. */
export type Term = string | RegExp | number;

export interface Grammar {
  root: number;
  /** Each rule's alternatives. None leads back to its own rule before a character. */
  rules: Term[][][];
}

/** A longer list is allowed any length, since each place in a counted list costs a rule. */
const MOST_COUNTED = 200;
const TYPES = ["object", "array", "string", "number", "boolean", "null"];
const DIGIT = /[0-9]/;
const HEX = /[0-9a-fA-F]/;
// biome-ignore lint/suspicious/noControlCharactersInRegex: JSON forbids exactly these in a string.
const PLAIN = /[^"\\\x00-\x1f]/;

/** `lead` is text that must come before the JSON. */
export function grammarOf(document: JsonSchema, lead = ""): Grammar {
  const rules: Term[][][] = [];
  const known = new Map<string, number>();
  const rule = (...alternatives: Term[][]): number => rules.push(alternatives) - 1;

  /** From none to `most` of `terms`. */
  function repeated(terms: Term[], most: number): Term[] {
    if (most > MOST_COUNTED) return [rule([...terms, rules.length], [])];
    let rest: Term[] = [];
    for (let n = 0; n < most; n++) rest = [rule([...terms, ...rest], [])];
    return rest;
  }

  const character = rule([PLAIN], ["\\", /["\\/bfnrt]/], ["\\", "u", HEX, HEX, HEX, HEX]);
  const string = ['"', ...repeated([character], Number.POSITIVE_INFINITY), '"'];
  const integer = [rule(["-"], []), rule(["0"], [/[1-9]/, ...repeated([DIGIT], 15)])];
  const fraction = rule([".", DIGIT, ...repeated([DIGIT], 16)], []);
  const exponent = rule([/[eE]/, rule([/[+-]/], []), DIGIT, rule([DIGIT], [])], []);

  function value(schema: Json | undefined): number {
    const given = isObject(schema) ? schema : {};
    const key = JSON.stringify(given);
    let id = known.get(key);
    if (id === undefined) {
      id = rule();
      known.set(key, id);
      rules[id] = alternativesOf(given);
    }
    return id;
  }

  function alternativesOf(schema: JsonObject): Term[][] {
    const { $ref, allOf, anyOf, oneOf, ...rest } = schema;
    if ($ref !== undefined) return [[value(follow(schema, document))]];
    if (schema.const !== undefined) return [literal(schema.const)];
    if (isFilled(schema.enum)) return schema.enum.map(literal);
    if (isFilled(allOf)) {
      const parts = allOf.map((part) => follow(part, document));
      return [[value(merge([{ ...schema, allOf: [] }, ...parts]))]];
    }
    const choices = anyOf ?? oneOf;
    if (isFilled(choices)) return choices.map((choice) => [value(merge([rest, choice]))]);
    const types = [schema.type ?? (schema.properties ? "object" : schema.items ? "array" : TYPES)].flat();
    return types.flatMap((type) => ofType(type, schema));
  }

  function ofType(type: Json, schema: JsonObject): Term[][] {
    switch (type) {
      case "object":
        return [["{", ...members(schema), "}"]];
      case "array":
        return [["[", ...elements(schema), "]"]];
      case "integer":
        return [integer];
      case "number":
        return [[...integer, fraction, exponent]];
      case "boolean":
        return [literal(true), literal(false)];
      case "null":
        return [literal(null)];
      default:
        return [schema.format === "date" ? [...'"0000-00-00"'].map((char) => (char === "0" ? DIGIT : char)) : string];
    }
  }

  function members(schema: JsonObject): Term[] {
    const required = Array.isArray(schema.required) ? schema.required.map(String) : [];
    const fields = new Map(Object.entries(isObject(schema.properties) ? schema.properties : {}));
    for (const key of required) if (!fields.has(key)) fields.set(key, schema.additionalProperties ?? true);
    if (fields.size === 0 && (schema.additionalProperties !== false || schema.patternProperties)) {
      return separated([...string, ":", value(schema.additionalProperties)], 0, Number.POSITIVE_INFINITY);
    }
    // Built from the last field back: what may follow when no field is written yet, and when one is.
    let [first, later] = [rule([]), rule([])];
    for (const [key, field] of [...fields].reverse()) {
      if (field === false) continue;
      const written = [...literal(key), ":", value(field), later];
      const optional = !required.includes(key) && !allowsNull(field);
      first = rule(written, ...(optional ? [[first]] : []));
      later = rule([",", ...written], ...(optional ? [[later]] : []));
    }
    return [first];
  }

  function elements(schema: JsonObject): Term[] {
    const most = typeof schema.maxItems === "number" ? schema.maxItems : Number.POSITIVE_INFINITY;
    const least = typeof schema.minItems === "number" ? Math.min(schema.minItems, most, MOST_COUNTED) : 0;
    const tuple = schema.prefixItems ?? schema.items;
    if (!Array.isArray(tuple)) return separated([value(schema.items)], least, schema.items === false ? 0 : most);
    const places = Array.from({ length: Math.min(most, Math.max(least, tuple.length)) }, (_, index) => index);
    return places.flatMap((index) => [",", value(tuple[index] ?? schema.items)]).slice(1);
  }

  function separated(item: Term[], least: number, most: number): Term[] {
    if (most === 0) return [];
    const certain = Math.max(least, 1);
    const next = [",", ...item];
    const some = [
      ...item,
      ...Array.from({ length: certain - 1 }, () => next).flat(),
      ...repeated(next, most - certain),
    ];
    return least > 0 ? some : [rule(some, [])];
  }

  const root = rule([...lead, value(document)]);
  // A schema that is defined as itself says nothing, and would send a parser round for ever.
  for (const id of [...known.values()]) if (startsWith(rules, id, id, new Set())) rules[id] = [[value({})]];
  return { root, rules };
}

const literal = (value: Json): Term[] => [...JSON.stringify(value)];
const isFilled = (list: Json | undefined): list is Json[] => Array.isArray(list) && list.length > 0;

function startsWith(rules: Term[][][], id: number, wanted: number, seen: Set<number>): boolean {
  if (seen.has(id)) return false;
  seen.add(id);
  return (rules[id] ?? []).some(
    ([term]) => typeof term === "number" && (term === wanted || startsWith(rules, term, wanted, seen)),
  );
}
