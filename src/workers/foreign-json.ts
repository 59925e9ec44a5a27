/** Reading JSON that another program wrote, whose shape may change with any release. */
import { type Json, valueAt } from "../base/json.js";

/** `path` is keys with dots between. */
export function at(value: Json | undefined, path: string): Json | undefined {
  return valueAt(value, path.split("."));
}

export function textAt(value: Json | undefined, path: string): string {
  const found = at(value, path);
  return typeof found === "string" ? found : "";
}

export function numberAt(value: Json | undefined, path: string): number {
  const found = at(value, path);
  return typeof found === "number" && found > 0 ? found : 0;
}

export function listAt(value: Json | undefined, path: string): Json[] {
  const found = at(value, path);
  return Array.isArray(found) ? found : [];
}
