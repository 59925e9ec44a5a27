import type { z } from "zod";
import type { ErrorCode } from "../base/errors.js";
import { type Place, Report } from "./faults.js";
import { validate } from "./validate.js";
import { readYaml } from "./yaml.js";

/** Reads YAML or JSON text that must fit `schema`, or throws with every fault located. An empty file is an empty map. */
export function parseDocument<T>(text: string, file: string, schema: z.ZodType<T>, code: ErrorCode): T {
  const report = new Report();
  const found = readDocument(text, file, schema, report);
  if (found && report.clean) return found.value;
  throw report.error(code, file);
}

/** The same, but it adds the faults to `report`. Undefined if they leave no value of that shape. */
export function readDocument<T>(
  text: string,
  file: string,
  schema: z.ZodType<T>,
  report: Report,
): { value: T; place: Place } | undefined {
  const document = readYaml(text, file, report);
  const result = document && validate(schema, document.value ?? {}, document.place);
  return document && result?.success ? { value: result.data, place: document.place } : undefined;
}
