/** Values as a person reads them, cut to a length that a page can show. A cut is always marked. */
import type { Json } from "../../base/json.js";
import { grouped } from "../../base/words.js";
import type { Artifact } from "../../core/records.js";
import type { Run } from "../store/run.js";

const SHOWN_CHARACTERS = 50_000;
const LINE_CHARACTERS = 240;

export function clip(text: string, most = SHOWN_CHARACTERS): string {
  return text.length <= most ? text : `${text.slice(0, most)}\n[${grouped(text.length - most)} characters left out]`;
}

export function line(text: string): string {
  return text.length <= LINE_CHARACTERS ? text : `${text.slice(0, LINE_CHARACTERS)}…`;
}

export function shown(value: Json): string {
  return clip(typeof value === "string" ? value : JSON.stringify(value, null, 2));
}

/** Reads no more of a loop's list than is shown. */
export async function show({ values }: Run, artifact: Artifact): Promise<string> {
  let json = "";
  for await (const piece of values.stream(artifact)) {
    json += piece;
    if (json.length > SHOWN_CHARACTERS && "list" in artifact)
      return `${json.slice(0, SHOWN_CHARACTERS)}\n[the rest of ${grouped(artifact.count)} items left out]`;
  }
  return json.length > SHOWN_CHARACTERS && !json.startsWith('"') ? clip(json) : shown(JSON.parse(json));
}

/** On one line. */
export async function preview({ values }: Run, artifact: Artifact): Promise<string> {
  if ("list" in artifact) return `a list of ${grouped(artifact.count)}`;
  const json = await values.read(artifact);
  return line(json.startsWith('"') ? JSON.parse(json) : json);
}
