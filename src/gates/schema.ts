/** Finds which parts of a JSON Schema speak about which parts of a value. It validates nothing. */
import { isObject, type Json, type JsonObject, type JsonSchema } from "../base/json.js";
import { patternOf } from "../base/pattern.js";

export class SchemaGuide {
  /** `branches`: where a value could be of several branches of a union, follow none of them or all. */
  constructor(
    private readonly root: JsonSchema,
    private readonly branches: "sure" | "possible",
  ) {}

  /** The given schemas and all that they bring in for this value through `$ref`, `allOf` and unions. */
  expand(schemas: readonly Json[], value: Json): JsonSchema[] {
    const found = new Set(schemas.filter(isObject));
    // A set visits what is added to it meanwhile, and only once, so a reference cycle ends.
    for (const schema of found) {
      for (const part of this.partsOf(schema)) found.add(part);
      for (const union of unionsOf(schema)) {
        const fitting = union.filter((branch) => this.admits(branch, value) && this.admitsFields(branch, value));
        if (fitting.length === 1 || this.branches === "possible") for (const branch of fitting) found.add(branch);
      }
    }
    return [...found];
  }

  /** Whether the schemas of one property allow null and say so: `{}` allows it, but does not mean "optional". */
  isNullable(schemas: readonly Json[]): boolean {
    const allowed = schemas.every((schema) => schema === true || (isObject(schema) && this.admits(schema, null)));
    return allowed && this.expand(schemas, null).some((part) => "type" in part || isChoice(part, null));
  }

  private partsOf(schema: JsonSchema): JsonSchema[] {
    return [this.resolve(schema.$ref), ...listOf(schema.allOf)].filter(isObject);
  }

  private resolve(ref: Json | undefined): Json | undefined {
    if (typeof ref !== "string" || !/^#(\/|$)/.test(ref)) return undefined;
    return keysOfPointer(decodeURIComponent(ref.slice(1))).reduce<Json | undefined>(memberOf, this.root);
  }

  /** Looks at the type and the listed values only. */
  private admits(schema: JsonSchema, value: Json, above: readonly JsonSchema[] = []): boolean {
    if (above.includes(schema)) return true;
    const admitted = (part: JsonSchema): boolean => this.admits(part, value, [...above, schema]);
    const isScalar = value === null || typeof value !== "object";
    return (
      hasType(schema, value) &&
      (!isScalar || !("enum" in schema || "const" in schema) || isChoice(schema, value)) &&
      this.partsOf(schema).every(admitted) &&
      unionsOf(schema).every((union) => union.some(admitted))
    );
  }

  /** Tells the branches of a union of objects apart by their keys and tags. */
  private admitsFields(branch: JsonSchema, value: Json): boolean {
    if (!isObject(value)) return true;
    return [branch, ...this.partsOf(branch)].every(
      (schema) =>
        listOf(schema.required).every(
          (key) => Object.hasOwn(value, String(key)) || this.isNullable(schemasOfMember([schema], String(key))),
        ) &&
        Object.entries(value).every(([key, field]) =>
          schemasOfMember([schema], key).every((part) => (isObject(part) ? this.admits(part, field) : part)),
        ),
    );
  }
}

/** What the schemas of an object or a list say of one property or item. */
export function schemasOfMember(schemas: readonly JsonSchema[], key: string | number): Json[] {
  return schemas.flatMap((schema) => {
    if (typeof key === "number") {
      const rest = Array.isArray(schema.items) ? schema.additionalItems : schema.items;
      return listOf(schema.prefixItems ?? schema.items)[key] ?? rest ?? [];
    }
    const patterned = Object.entries(mapOf(schema.patternProperties))
      .filter(([pattern]) => patternOf(pattern).test(key))
      .map(([, part]) => part);
    const named = memberOf(schema.properties, key);
    if (named !== undefined) return [named, ...patterned];
    return patterned.length > 0 ? patterned : (schema.additionalProperties ?? []);
  });
}

export function propertyNames(schemas: readonly JsonSchema[]): string[] {
  return schemas.flatMap((schema) => Object.keys(mapOf(schema.properties)));
}

/** Whether the schema itself lists this scalar. */
export function isChoice(schema: JsonSchema, value: Json): boolean {
  return schema.const === value || listOf(schema.enum).includes(value);
}

export function keysOfPointer(pointer: string): string[] {
  return pointer
    .split("/")
    .slice(1)
    .map((key) => key.replaceAll("~1", "/").replaceAll("~0", "~"));
}

export function memberOf(value: Json | undefined, key: string): Json | undefined {
  if (Array.isArray(value)) return value[Number(key)];
  return isObject(value) && Object.hasOwn(value, key) ? value[key] : undefined;
}

export function hasType(schema: JsonSchema, value: Json): boolean {
  if (schema.type === undefined || (value === null && schema.nullable === true)) return true;
  const types = [schema.type].flat();
  if (typeof value === "number" && !Number.isFinite(value)) return false;
  if (Number.isInteger(value) && types.includes("integer")) return true;
  return types.includes(value === null ? "null" : Array.isArray(value) ? "array" : typeof value);
}

function unionsOf(schema: JsonSchema): JsonSchema[][] {
  return [schema.anyOf, schema.oneOf].filter(Array.isArray).map((union) => union.filter(isObject));
}

function listOf(value: Json | undefined): Json[] {
  return Array.isArray(value) ? value : [];
}

function mapOf(value: Json | undefined): JsonObject {
  return isObject(value) ? value : {};
}
