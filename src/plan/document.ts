import type { z } from "zod";
import type { ErrorCode } from "../base/errors.js";
import { Report } from "./faults.js";
import { validate } from "./validate.js";
import { readYaml } from "./yaml.js";

/** Reads YAML or JSON text that must fit `schema`, or throws with every fault located. An empty file is an empty map. */
export function parseDocument<T>(text: string, file: string, schema: z.ZodType<T>, code: ErrorCode): T {
  const report = new Report();
  const document = readYaml(text, file, report);
  const result = document && validate(schema, document.value ?? {}, document.place);
  if (result?.success && report.clean) return result.data;
  throw report.error(code, file);
}
