/** Turns Ajv's errors into short faults that a small model can act on. */
import type { ErrorObject } from "ajv";
import type { Json } from "../base/json.js";
import { describePlace, placeOf } from "./place.js";
import { keysOfPointer, memberOf } from "./schema.js";

const CHOICES_LISTED = 20;

const TYPE_NAMES: Record<string, string> = {
  string: "a string",
  number: "a number",
  integer: "a whole number",
  boolean: "true or false",
  array: "a list",
  object: "an object",
};

export function describeErrors(errors: readonly ErrorObject[], value: Json): string[] {
  const kept: ErrorObject[] = [];
  for (const error of errors) {
    if (error.keyword === "anyOf" || error.keyword === "oneOf") {
      const start = kept.findLastIndex((other) => !isOfBranch(other, error)) + 1;
      for (const one of explainUnion(error, kept.splice(start))) kept.push(one);
    } else if (error.keyword !== "if" && error.propertyName === undefined) kept.push(error);
  }
  return kept.map((error) => describe(error, value));
}

/** Ajv reports the errors of a union's branches just before the union's own. */
function isOfBranch(error: ErrorObject, union: ErrorObject): boolean {
  return `${error.instancePath}/`.startsWith(`${union.instancePath}/`) && error.parentSchema !== union.parentSchema;
}

/** Every branch's errors together contradict each other, so only those of the one branch that was meant are kept. */
function explainUnion(union: ErrorObject, errors: ErrorObject[]): ErrorObject[] {
  const here = errors.filter((error) => error.instancePath === union.instancePath);
  const wrongTypes = here.filter((error) => error.keyword === "type");
  const branchesLeft = (union.schema as Json[]).length - wrongTypes.length;
  if (branchesLeft <= 0) {
    return [{ ...union, keyword: "type", params: { type: wrongTypes.flatMap((error) => error.params.type) } }];
  }
  const ruledOut = new Set(wrongTypes.map((error) => error.parentSchema));
  const rest = errors.filter((error) => !ruledOut.has(error.parentSchema));
  return branchesLeft === 1 && rest.length > 0 ? rest : [union];
}

function describe({ keyword, instancePath, params, message }: ErrorObject, value: Json): string {
  const place = placeOfPointer(instancePath, value);
  const field = (key: string): string => describePlace(placeOf(place, key));
  switch (keyword) {
    case "required":
      return `${field(params.missingProperty)} is missing`;
    case "additionalProperties":
    case "unevaluatedProperties":
    case "propertyNames":
      return `${field(params.additionalProperty ?? params.unevaluatedProperty ?? params.propertyName)} is not an allowed field`;
    case "type": {
      const types = new Set<string>([params.type].flat());
      return `${describePlace(place)} must be ${[...types].map((type) => TYPE_NAMES[type] ?? type).join(" or ")}`;
    }
    case "enum":
      return `${describePlace(place)} must be one of ${listChoices(params.allowedValues)}`;
    case "const":
      return `${describePlace(place)} must be ${JSON.stringify(params.allowedValue)}`;
    case "anyOf":
    case "oneOf":
      return `${describePlace(place)} must have ${params.passingSchemas ? "only " : ""}one of the forms that the schema lists`;
    default:
      return `${describePlace(place)} ${message?.replace("NOT", "not")}`;
  }
}

function listChoices(choices: Json[]): string {
  if (choices.length > CHOICES_LISTED) return `the ${choices.length} values that the schema lists`;
  return choices.map((choice) => JSON.stringify(choice)).join(", ");
}

function placeOfPointer(pointer: string, value: Json): string {
  let place = "";
  let part: Json | undefined = value;
  for (const key of keysOfPointer(pointer)) {
    place = placeOf(place, Array.isArray(part) ? Number(key) : key);
    part = memberOf(part, key);
  }
  return place;
}
