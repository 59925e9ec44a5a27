import { isObject, type Json, type JsonObject, type JsonSchema } from "../../base/json.js";
import { follow, merge } from "../schemas.js";

/** Ends the descent into a schema that requires itself. */
const DEEPEST = 12;
const LONGEST = 10_000;

const FORMATS: Record<string, string> = {
  date: "2000-01-01",
  time: "00:00:00Z",
  "date-time": "2000-01-01T00:00:00Z",
  duration: "PT1S",
  email: "scripted@example.com",
  hostname: "example.com",
  uri: "https://example.com/",
  url: "https://example.com/",
  uuid: "00000000-0000-4000-8000-000000000000",
  ipv4: "192.0.2.1",
  ipv6: "2001:db8::1",
};

/** A small value that fits the schema. It makes no attempt at `pattern`, `not` or `uniqueItems`. */
export function sampleOf(root: JsonSchema): Json {
  function sample(schema: Json | undefined, depth: number): Json {
    if (!isObject(schema) || depth > DEEPEST) return null;
    const { $ref, allOf, anyOf, oneOf, ...own } = schema;
    const parts = [
      typeof $ref === "string" ? follow(schema, root) : null,
      ...list(allOf),
      list(anyOf ?? oneOf)[0],
    ].filter(isObject);
    if (parts.length > 0) return sample(merge([own, ...parts]), depth + 1);
    if (own.const !== undefined) return own.const;
    if (Array.isArray(own.enum)) return own.enum[0] ?? null;

    // Later steps are better tried with a value than with null.
    const type = [own.type ?? (own.properties ? "object" : "string")].flat().find((name) => name !== "null");
    if (type === "object") {
      const fields = isObject(own.properties) ? own.properties : {};
      return Object.fromEntries(list(own.required).map((name) => [name, sample(fields[`${name}`] ?? {}, depth + 1)]));
    }
    if (type === "array") {
      const tuple = list(own.prefixItems ?? own.items);
      return Array.from({ length: size(own.minItems) }, (_, index) =>
        sample(tuple[index] ?? own.items ?? {}, depth + 1),
      );
    }
    if (type === "string")
      return (
        FORMATS[`${own.format}`] ?? "scripted".padEnd(size(own.minLength), ".").slice(0, size(own.maxLength ?? LONGEST))
      );
    if (type === "number" || type === "integer") return numberFor(own);
    return type === "boolean" ? false : null;
  }
  return sample(root, 0);
}

function numberFor({ minimum, maximum, exclusiveMinimum, exclusiveMaximum, multipleOf }: JsonObject): number {
  const low = Number(exclusiveMinimum ?? minimum ?? -Infinity);
  const high = Number(exclusiveMaximum ?? maximum ?? Infinity);
  const step = Number(multipleOf ?? 1);
  const fits = (n: number): boolean =>
    Number.isFinite(n) && n >= low && n <= high && n !== exclusiveMinimum && n !== exclusiveMaximum;
  const [first, last] = [Math.ceil(low / step) * step, Math.floor(high / step) * step];
  return [0, first, first + step, last, last - step, (low + high) / 2].find(fits) ?? 0;
}

function list(value: Json | undefined): Json[] {
  return Array.isArray(value) ? value : [];
}

function size(value: Json | undefined): number {
  return Math.min(Number(value ?? 0), LONGEST);
}
