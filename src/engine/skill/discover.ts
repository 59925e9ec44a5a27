/** Finding skills: in each `skills` or `.AchillesSkills` below the working folder, and each `.AchillesSkills` above it. */
import { type Dirent, readdirSync } from "node:fs";
import { basename, dirname, join, relative } from "node:path";
import { BelayError, type Fault, orUndefined } from "../../base/errors.js";
import { isObject, own } from "../../base/json.js";
import { suggest } from "../../base/words.js";
import type { Home } from "../../formats/skill/catalog.js";
import { summaryOf } from "../../formats/skill/descriptor.js";
import { outlineOf } from "../../formats/skill/markdown.js";
import { KINDS, type Kind, normalise } from "../../formats/skill/names.js";
import { Sections } from "../../formats/skill/sections.js";
import { skimYaml } from "../../plan/yaml.js";
import { within } from "../../workspace/sandbox/paths.js";
import { readText } from "../load/plans.js";

export const CLASSIC_ROOT = ".AchillesSkills";

export interface Found extends Home {
  /** No other skill has it. */
  name: string;
  /** Those of its other names that lead to it. */
  aliases: string[];
  kind: Kind;
  file: string;
  description: string;
  /** Empty for a plan, and for a file that cannot be read. */
  sections: Sections;
  unreadable?: BelayError;
}

type Place = Home & Pick<Found, "kind" | "file">;

export class Shelf {
  readonly skills: Found[] = [];
  readonly warnings: Fault[] = [];
  readonly #byName = new Map<string, Found>();
  readonly #byTitle = new Map<string, Found>();

  /** The descriptor `first`, an absolute path, and the skills beside it come before all others. */
  constructor(
    readonly dir: string,
    first?: string,
  ) {
    const places = new Map(
      [...(first ? placesAround(dir, first) : []), ...placesIn(dir)].map((one) => [one.file, one]),
    );
    const read = [...places.values()].map((place) => readSkill(dir, place));
    for (const skill of read) this.#shelve(skill);
    // Only now, so that no title takes what is another skill's own name.
    for (const skill of this.skills) {
      const title = normalise(skill.sections.title ?? "");
      const others = [normalise(basename(skill.folder)), title].flatMap((base) =>
        base ? `${base}-${skill.kind}` : [],
      );
      skill.aliases = [...new Set(others)].filter((alias) => !this.#byName.has(alias));
      for (const alias of skill.aliases) this.#byName.set(alias, skill);
      if (title && !this.#byTitle.has(title)) this.#byTitle.set(title, skill);
    }
  }

  /** By its short or canonical name, as an allowlist must give it. */
  listed(name: string): Found | undefined {
    return this.#byName.get(normalise(name));
  }

  /** By its title too. */
  find(name: string): Found | undefined {
    return this.listed(name) ?? this.#byTitle.get(normalise(name));
  }

  require(name: string): Found {
    const found = this.find(name);
    if (found) return found;
    const fix = this.skills.length > 0 ? this.suggest(name) : "Put one in skills/NAME/, such as skills/NAME/oskill.md.";
    throw new BelayError("BAD_INPUT", `There is no skill "${name}" in ${this.dir}. ${fix}`);
  }

  suggest(name: string): string {
    return suggest(
      normalise(name),
      this.skills.map((skill) => skill.name),
    );
  }

  #shelve(skill: Found): void {
    const rival = this.#byName.get(skill.name);
    if (rival) skill.name = `${skill.name}-${skill.kind}`;
    if (rival && (rival.kind === skill.kind || this.#byName.has(skill.name))) {
      const message = `This skill is hidden by ${rival.file}, which has the same name.`;
      this.warnings.push({ file: skill.file, at: "", message, fix: "Rename one of the folders." });
      return;
    }
    this.#byName.set(skill.name, skill);
    this.skills.push(skill);
  }
}

function readSkill(dir: string, place: Place): Found {
  const name = normalise(basename(join(dir, place.folder))) || place.kind;
  try {
    const text = readText(dir, place.file);
    const sections = new Sections(outlineOf(place.kind === "plan" ? "" : text));
    const head = place.kind === "plan" ? text : sections.outline.frontMatter;
    const keys = head ? skimYaml(head) : null;
    const described = isObject(keys) && typeof keys.description === "string" && keys.description.trim();
    return { ...place, name, aliases: [], description: described || summaryOf(sections), sections };
  } catch (error) {
    if (!(error instanceof BelayError)) throw error;
    return { ...place, name, aliases: [], description: "", sections: new Sections(outlineOf("")), unreadable: error };
  }
}

/** The nearest first. */
function placesIn(dir: string): Place[] {
  const roots: string[] = [];
  const folders = [dir];
  for (const folder of folders)
    for (const below of foldersOf(folder, entriesOf(folder))) (isRoot(below) ? roots : folders).push(below);
  if (isRoot(dir)) roots.unshift(dir);
  const above = ancestorsOf(dir).map((folder) => join(folder, CLASSIC_ROOT));
  return [...roots, ...above].flatMap((root) => placesUnder(dir, root, Number.POSITIVE_INFINITY));
}

/** A descriptor that lies in no folder of skills has only its neighbours, and none if it is the whole project. */
function placesAround(dir: string, file: string): Place[] {
  const folder = dirname(file);
  const root = ancestorsOf(folder).find(isRoot);
  const neighbours = root
    ? placesUnder(dir, root, Infinity)
    : within(dir, folder)
      ? []
      : placesUnder(dir, dirname(folder), 1);
  return [placeOf(dir, root ?? folder, folder, basename(file)), ...neighbours];
}

function placesUnder(dir: string, root: string, depth: number): Place[] {
  const search = (folder: string, left: number): Place[] => {
    const entries = entriesOf(folder);
    const files = folder === root ? [] : entries.filter((entry) => !entry.isDirectory()).map(({ name }) => name);
    const descriptors = Object.keys(KINDS).flatMap(
      (wanted) => files.find((name) => name.toLowerCase() === wanted) ?? [],
    );
    if (descriptors.length > 0 || left === 0) return descriptors.map((name) => placeOf(dir, root, folder, name));
    return foldersOf(folder, entries).flatMap((below) => search(below, left - 1));
  };
  return search(root, depth);
}

function placeOf(dir: string, root: string, folder: string, name: string): Place {
  return {
    kind: own(KINDS, name.toLowerCase()) as Kind,
    file: relative(dir, join(folder, name)),
    folder: relative(dir, folder),
    root: relative(dir, root),
  };
}

export function isRoot(folder: string): boolean {
  return [CLASSIC_ROOT, "skills"].includes(basename(folder));
}

export function entriesOf(folder: string): Dirent[] {
  return orUndefined(() => readdirSync(folder, { withFileTypes: true })) ?? [];
}

/** No link is followed. */
export function foldersOf(folder: string, entries: Dirent[]): string[] {
  const wanted = entries.filter((entry) => entry.isDirectory() && !/^(node_modules|\.git|\.belay.*)$/.test(entry.name));
  return wanted.map(({ name }) => join(folder, name)).sort();
}

export function ancestorsOf(path: string): string[] {
  const above = dirname(path);
  return above === path ? [] : [above, ...ancestorsOf(above)];
}
