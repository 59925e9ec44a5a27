/** Reading JSON that another program wrote, whose shape may change with any release. */
import { readFileSync } from "node:fs";
import type { Readable } from "node:stream";
import { orUndefined } from "../../base/errors.js";
import { isObject, type Json, parseJson } from "../../base/json.js";
import { LIMITS } from "../../base/limits.js";

/** The JSON of each line. Other lines, and any too long to be a reply, are passed over. */
export async function* eventsOf(stdout: Readable): AsyncGenerator<Json> {
  let line = "";
  for await (const chunk of stdout.setEncoding("utf8") as AsyncIterable<string>) {
    const [more = "", ...starts] = chunk.split("\n");
    if (line.length <= LIMITS.replyBytes) line += more;
    for (const start of starts) {
      const event = parseJson(line);
      if (event !== undefined) yield event;
      line = start;
    }
  }
}

export function jsonIn(file: string): Json | undefined {
  return orUndefined(() => parseJson(readFileSync(file, "utf8")));
}

/** `path` is keys with dots between. */
export function at(value: Json | undefined, path: string): Json | undefined {
  return path.split(".").reduce((inner, key) => (isObject(inner) ? inner[key] : undefined), value);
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
