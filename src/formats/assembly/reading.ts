/** What the parts of the reader share. The format ignores unknown keys, and takes null for a key that is left out. */
import { posix } from "node:path";
import { z } from "zod";
import { messageOf } from "../../base/errors.js";
import { isObject, type Json, type JsonSchema } from "../../base/json.js";
import type { Place, Report } from "../../plan/faults.js";
import type { Library, Lookup } from "../../plan/library.js";
import { sift } from "../../plan/validate.js";
import { type Document, readYaml } from "../../plan/yaml.js";

export interface Folder {
  /** As the user gave it. */
  name: string;
  /** The text at a path in it, or undefined if there is no such file. Throws if it cannot be read. */
  read(path: string): string | undefined;
  library: Library;
  checkSchema(schema: JsonSchema): string | undefined;
}

export interface Reader {
  folder: Folder;
  errors: Report;
  warnings: Report;
  /** The library's files that have been read. */
  documents: Lookup["documents"];
}

export const texts = z.union([z.string(), z.array(z.string())]);
export const map = z.record(z.string(), z.unknown());

export function warn({ warnings }: Reader, place: Place, message: string, fix: string): undefined {
  return warnings
    .root(place.origin)
    .at(...place.path)
    .fault(message, fix);
}

/** The keys of a map that are sound. */
export function keysOf<T>(schema: z.ZodType<T>, value: Json, place: Place): Partial<T> {
  return sift(
    schema,
    isObject(value) ? Object.fromEntries(Object.entries(value).filter(([, part]) => part !== null)) : value,
    place,
  );
}

/** Null if it has a fault, which has been reported. */
export function textAt({ folder }: Reader, path: string, place: Place): string | undefined | null {
  try {
    return folder.read(path);
  } catch (error) {
    return place.fault(messageOf(error), "Mend the file, or name another.") ?? null;
  }
}

export function documentAt(reader: Reader, path: string, needed: boolean): Document | undefined {
  const file = posix.join(reader.folder.name, path);
  const place = reader.errors.root({ file });
  const text = textAt(reader, path, place);
  if (text === undefined && needed)
    place.fault("This file is missing.", "An assembly has a steps.json and a minds.json.");
  return typeof text === "string" ? readYaml(text, file, reader.errors) : undefined;
}

/** The entries of a document such as `{ "minds": [...] }`. */
export function entriesOf(document: Document | undefined, key: string): Document[] {
  if (!document) return [];
  const { [key]: list = [] } = keysOf(z.object({ [key]: z.array(z.unknown()) }), document.value, document.place);
  return list.map((value, i) => ({ value: value as Json, place: document.place.at(key, i) }));
}

export function confined(written: string, place: Place): string | undefined {
  const path = posix.normalize(written.replaceAll("\\", "/"));
  if (!/^(\/|[a-z]:|\.\.(\/|$))/i.test(path)) return path;
  return place.fault(`${written} is outside the task's folder.`, "Copy the file in, and give its path from there.");
}
