/** Finding a module or a mind by the name that a plan gives it. */
import type { z } from "zod";
import { messageOf } from "../base/errors.js";
import type { Json } from "../base/json.js";
import { type MindSource, type ModuleSource, mindSchema, moduleSchema } from "./definitions.js";
import type { Place } from "./faults.js";
import type { Compilation } from "./freeze.js";
import { validate } from "./validate.js";
import { type Document, readYaml } from "./yaml.js";

/** Begins the name of a file that comes with Belay, as in `use: belay:goal`. */
export const BUILT_IN = "belay:";

export type Shelf = "modules" | "minds" | "roles" | "pipelines";

export interface Library {
  /** The file of each name on a shelf. */
  list(shelf: Shelf): ReadonlyMap<string, string>;
  read(file: string): string;
}

export interface Found<T> {
  name: string;
  source: T;
  /** Where it is defined. */
  place: Place;
}

export type Mind = Found<MindSource>;

/** What a look-up needs of a compilation. */
export type Lookup = Pick<Compilation, "documents" | "minds"> & { options: { library?: Library } };

/** A name without the prefix that assemblies give it. */
export function bareName(shelf: Shelf, name: string): string {
  return name.replace(shelf === "modules" ? /^mod-/ : /^mind-/, "");
}

export function findModule(written: string, place: Place, lookup: Lookup): Found<ModuleSource> | undefined {
  return find("modules", written, moduleSchema, place, lookup);
}

export function findMind(written: string, place: Place, lookup: Lookup): Mind | undefined {
  return find("minds", written, mindSchema, place, lookup);
}

export function mindsOfPlan(minds: Record<string, unknown>, place: Place): Compilation["minds"] {
  return new Map(
    Object.entries(minds).map(([name, value]) => [
      bareName("minds", name),
      { value: value as Json, place: place.at(name) },
    ]),
  );
}

function find<T>(
  shelf: Shelf,
  written: string,
  schema: z.ZodType<T>,
  place: Place,
  lookup: Lookup,
): Found<T> | undefined {
  const name = bareName(shelf, written);
  const own = shelf === "minds" ? lookup.minds : new Map<string, Document>();
  const files = lookup.options.library?.list(shelf) ?? new Map<string, string>();
  const file = files.get(name);
  if (file === undefined && !own.has(name)) {
    const choices = place.report.suggest(name, () => new Set([...own.keys(), ...files.keys()]));
    return place.fault(
      `There is no ${shelf.slice(0, -1)} "${name}".`,
      `${choices} Or write belay/${shelf}/${name}.yaml.`,
    );
  }
  const document = own.get(name) ?? load(file as string, place, lookup);
  if (!document || !validate(schema, document.value, document.place).success) return undefined;
  return { name, source: document.value as T, place: document.place };
}

function load(file: string, place: Place, { options, documents }: Lookup): Document | undefined {
  if (documents.has(file)) return documents.get(file);
  try {
    documents.set(file, readYaml((options.library as Library).read(file), file, place.report));
  } catch (error) {
    place.fault(messageOf(error), "Mend the file, or remove it.");
  }
  return documents.get(file);
}
