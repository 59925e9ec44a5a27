import { createRequire } from "node:module";
import type { Ajv, Options, SchemaValidateFunction, ValidateFunction } from "ajv";
import { messageOf } from "../base/errors.js";
import { canonicalJson, isObject, type Json, type JsonSchema } from "../base/json.js";
import { type Pattern, patternOf } from "../base/pattern.js";
import { suggest } from "../base/words.js";
import { fitsPlainly, isPlainlySound } from "./plain-shape.js";
import { memberOf, propertyNames, SchemaGuide, schemasOfMember } from "./schema.js";
import { describeErrors } from "./shape-errors.js";
import { failWith, type Verdict } from "./verdict.js";

/** The module that holds a draft's Ajv. */
type Draft = "ajv" | "ajv/dist/2020.js";

// Ajv is loaded only for a value that `fitsPlainly` cannot pass, and the callers are synchronous.
const require = createRequire(import.meta.url);

const OPTIONS: Options = {
  allErrors: true,
  verbose: true,
  ownProperties: true,
  // Without it 19.99 is no multiple of 0.01.
  multipleOfPrecision: 6,
  logger: false,
  strict: false,
  strictNumbers: true,
  // Compiling the meta-schema costs several times what a step's schema does, and `checkSchema` has applied it.
  meta: false,
  validateSchema: false,
  // Ajv tells patterns apart by their text. Its `code` is only for validators that are written to files.
  code: { optimize: false, regExp: Object.assign(schemaPattern, { code: "patternOf" }) },
};

const validators = new WeakMap<JsonSchema, ValidateFunction>();
/** As JSON. Many steps of a long plan have the same schema, and checking one means compiling it. */
const soundSchemas = new Set<string>();
const SOUND_SCHEMAS_KEPT = 256;
const metaCheckers = new Map<Draft, Ajv>();

export function checkShape(schema: JsonSchema, value: Json): Verdict {
  try {
    if (!validators.has(schema) && fitsPlainly(schema, value)) return { result: "pass" };
    // An Ajv of its own for each schema: two may share an `$id`, and a shared Ajv would keep them all for ever.
    const validate = validators.get(schema) ?? createAjv(draftOf(schema)).compile(schema);
    validators.set(schema, validate);
    return validate(value) ? { result: "pass" } : failWith(describeErrors(validate.errors ?? [], value));
  } catch (error) {
    return { result: "unchecked", reason: `The schema cannot be applied: ${messageOf(error)}.` };
  }
}

/** A copy with null for each absent property that may be null, and with keys in the schema's order. */
export function withNulls(schema: JsonSchema, value: Json): Json {
  const guide = new SchemaGuide(schema, "sure");
  const fill = (given: readonly Json[], part: Json): Json => {
    if (part === null || typeof part !== "object" || given.length === 0) return part;
    const schemas = guide.expand(given, part);
    if (Array.isArray(part)) return part.map((item, index) => fill(schemasOfMember(schemas, index), item));
    const entries: [string, Json][] = [];
    for (const key of new Set([...propertyNames(schemas), ...Object.keys(part)])) {
      const member = memberOf(part, key);
      const own = schemasOfMember(schemas, key);
      if (member !== undefined) entries.push([key, fill(own, member)]);
      else if (guide.isNullable(own)) entries.push([key, null]);
    }
    return Object.fromEntries(entries);
  };
  return fill([schema], value);
}

/** Why a schema that a user wrote is invalid, if it is. An unknown keyword or format is a fault, as it checks nothing. */
export function checkSchema(schema: JsonSchema): string | undefined {
  if (isObject(schema) && isPlainlySound(schema)) return undefined;
  const text = JSON.stringify(schema);
  if (soundSchemas.has(text)) return undefined;
  const fault = faultOf(schema);
  if (soundSchemas.size >= SOUND_SCHEMAS_KEPT) soundSchemas.clear();
  if (fault === undefined) soundSchemas.add(text);
  return fault;
}

function faultOf(schema: JsonSchema): string | undefined {
  if (!isObject(schema)) return "A schema must be a map, such as { type: string }.";
  const { $schema, ...body } = schema;
  if ($schema !== undefined && !/\/(draft-0[67]|2020-12)\/schema#?$/.test(String($schema))) {
    return "$schema must name draft-07 or 2020-12 of JSON Schema, or be left out.";
  }
  const draft = draftOf(schema);
  const meta = metaCheckers.get(draft) ?? createAjv(draft, { meta: true });
  metaCheckers.set(draft, meta);
  if (!meta.validateSchema(body)) return `${describeErrors(meta.errors ?? [], body).join("; ")}.`;

  const ajv = createAjv(draft, { strictSchema: true, allowMatchingProperties: true, keywords: ["$anchor"] });
  ajv.removeKeyword("$async");
  try {
    ajv.compile(schema);
    return undefined;
  } catch (error) {
    const message = messageOf(error).replace(/^strict mode: /, "");
    const [, kind, name] = /^unknown (keyword|format):? "(.*?)"/.exec(message) ?? [];
    if (name === undefined) return `${message}.`;
    return `"${name}" is not a JSON Schema ${kind}. ${suggest(name, Object.keys(kind === "format" ? ajv.formats : ajv.RULES.keywords))}`;
  }
}

function createAjv(draft: Draft, options: Options = {}): Ajv {
  const Validator: typeof Ajv = require(draft);
  const ajv = new Validator({ ...OPTIONS, formats: require("ajv-formats/dist/formats.js").fullFormats, ...options });
  // Ajv's own compares every item with every other.
  return ajv.removeKeyword("uniqueItems").addKeyword({ keyword: "uniqueItems", type: "array", validate: areUnique });
}

const areUnique: SchemaValidateFunction = (wanted: boolean, items: Json[]) => {
  const firstAt = new Map<string, number>();
  for (const [index, item] of wanted ? items.entries() : []) {
    const text = canonicalJson(item);
    if (firstAt.has(text)) {
      const message = `must not have duplicate items (items ${firstAt.get(text)} and ${index} are the same)`;
      areUnique.errors = [{ keyword: "uniqueItems", message, params: {} }];
      return false;
    }
    firstAt.set(text, index);
  }
  return true;
};

/** With no `$schema`, a list under `items` is the one common thing that only the older draft allows. */
function draftOf(schema: JsonSchema): Draft {
  const older = schema.$schema ? /draft-0\d/.test(String(schema.$schema)) : hasTuple(schema);
  return older ? "ajv" : "ajv/dist/2020.js";
}

function hasTuple(part: Json): boolean {
  if (part === null || typeof part !== "object") return false;
  return Object.entries(part).some(
    ([key, inner]) =>
      !/^(examples|default|const|enum)$/.test(key) && ((key === "items" && Array.isArray(inner)) || hasTuple(inner)),
  );
}

function schemaPattern(source: string): Pattern {
  try {
    return patternOf(source);
  } catch (error) {
    throw new Error(`${JSON.stringify(source.slice(0, 80))}: ${messageOf(error)}`);
  }
}
