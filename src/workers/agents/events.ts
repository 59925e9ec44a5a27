import { readFileSync } from "node:fs";
import type { Readable } from "node:stream";
import { orUndefined } from "../../base/errors.js";
import { type Json, parseJson } from "../../base/json.js";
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
