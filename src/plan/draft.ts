/** The first pass over a step: what the other steps of its plan must know before any expression is checked. */
import { isObject, type Json, type JsonObject, type JsonSchema } from "../base/json.js";
import { accessOf } from "./access.js";
import { ANY, listOf, mapOf, STRING, type Type, typeOfSchema } from "./cel/types.js";
import type { CompileOptions } from "./compile.js";
import type { Place } from "./faults.js";
import { checkKeys, explainKey } from "./keys.js";
import type { Mind } from "./library.js";
import type { Access } from "./plan.js";
import { stepSchema } from "./schemas.js";
import type { Named } from "./scope.js";
import { expandShape, scoreSchema } from "./shape.js";
import { IDENTIFIER, type StepSource, type Verb } from "./source.js";
import { sift } from "./validate.js";

export interface Draft extends Named {
  position: number;
  place: Place;
  /** The keys that have the right form. */
  source: StepSource;
  /** All the keys, so that the sound parts of a faulty one can still be checked. */
  written: JsonObject;
  /** Counts faulty keys too, so that one fault does not cause others. */
  has(key: keyof StepSource): boolean;
  verb: Verb | undefined;
  access: Access | undefined;
  schema: JsonSchema | undefined;
  /** Of one attempt, where `artifact` is of the whole step. */
  output: Type;
  /** Those whose words it is told. */
  minds: Mind[];
  /** What the minds that it has had enforce in words. */
  rules: string[];
  /** Its module's, which a mind may lift. */
  stockBans: string[];
  /** The minds that routes bring it, each with where one such route is written. */
  brought: Map<string, Place>;
  /** For nested steps: the mind that a route has brought to each `ask` among them. */
  handedDown?: { mind: Mind; place: Place };
}

const RESERVED = new Set(
  `inputs item index previous output feedback stop fail outcome latest true false null in as break const continue else
   for function if import let loop package namespace return var void while prototype`.split(/\s+/),
);

export function draftStep(id: string, raw: Json, position: number, place: Place, options: CompileOptions): Draft {
  checkId(id, place);
  const written: JsonObject = isObject(raw) ? raw : {};
  const has = (key: string): boolean => Object.hasOwn(written, key);
  const source = sift(stepSchema, raw, place, explainKey);
  const verb = isObject(raw) ? checkKeys(raw, place) : undefined;
  const schema = source.score ? scoreSchema(source.score, place.at("score")) : freezeShape(source, place, options);
  const output = ["output", "schema", "score"].some(has) ? typeOfSchema(schema) : plainOutput(verb, written);
  return {
    id,
    position,
    place,
    source,
    written,
    has,
    verb,
    access: accessOf(source, place, options),
    schema,
    output,
    artifact: artifactOf(output, has),
    minds: [],
    rules: [],
    stockBans: [],
    brought: new Map(),
    uses: new Set(),
    needs: new Set(),
  };
}

export function reshaped(draft: Draft, schema: JsonSchema): Draft {
  const output = typeOfSchema(schema);
  return { ...draft, schema, output, artifact: artifactOf(output, draft.has) };
}

function artifactOf(output: Type, has: Draft["has"]): Type {
  return has("carry") ? ANY : (has("each") || has("repeat")) && !has("until") ? listOf(output) : output;
}

export function freezeShape(
  source: Pick<StepSource, "output" | "schema">,
  place: Place,
  options: CompileOptions,
): JsonSchema | undefined {
  if (source.output !== undefined) return expandShape(source.output as Json, place.at("output"));
  const schema = source.schema as JsonSchema | undefined;
  if (schema) checkSchema(schema, place.at("schema"), options);
  return schema;
}

export function checkSchema(schema: JsonSchema, place: Place, options: CompileOptions): void {
  const verdict = options.checkSchema?.(schema);
  if (verdict !== undefined)
    place.fault(`This is not valid JSON Schema: ${verdict}`, "Correct it, or use the shorthand for shapes.");
}

export function isStepName(id: string): boolean {
  return IDENTIFIER.test(id) && !RESERVED.has(id) && !(id in Object.prototype);
}

function checkId(id: string, place: Place): void {
  if (!IDENTIFIER.test(id)) {
    const mended = id.replace(/\W+/g, "_").replace(/^(?=\d|$)/, "step_");
    const example = /[a-z]/i.test(mended) ? `, as in "${mended}"` : "";
    place.fault(
      `"${id}" cannot name a step, since expressions could not refer to it.`,
      `Use ASCII letters, digits and underscores${example}.`,
    );
  } else if (!isStepName(id)) {
    place.fault(`"${id}" is a reserved word, and cannot name a step.`, `Choose another name, such as "${id}_step".`);
  }
}

function plainOutput(verb: Verb | undefined, step: JsonObject): Type {
  const texts = (...keys: string[]): [string, Type][] => keys.map((key) => [key, STRING]);
  if (verb === "ask") return STRING;
  if (verb === "run") return mapOf(texts("stdout", "stderr"));
  if (verb === "approve")
    return mapOf([["verdict", { ...STRING, choices: ["approved", "rejected"] }], ...texts("note")]);
  if (verb === "read" && (step.as ?? "text") === "text") return listOf(mapOf(texts("path", "text")));
  return ANY;
}
