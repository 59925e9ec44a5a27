/** Roles and pipelines as they are written, and finding them by name. */
import { z } from "zod";
import { BelayError, messageOf } from "../../base/errors.js";
import { isObject, type Json } from "../../base/json.js";
import { patternOf } from "../../base/pattern.js";
import { suggest } from "../../base/words.js";
import { type Place, Report } from "../../plan/faults.js";
import type { Library } from "../../plan/library.js";
import { validate } from "../../plan/validate.js";
import { readYaml } from "../../plan/yaml.js";

type Shelf = "roles" | "pipelines";

const text = z.string().min(1);

const roleSchema = z.strictObject({
  description: z.string().optional(),
  kind: z.enum(["adviser", "writer", "reviewer", "verifier"]),
  ask: text,
  worker: text.optional(),
});

const stageSchema = z.strictObject({ role: text, each: text.optional(), touching: text.optional() });

const pipelineSchema = z.strictObject({
  description: z.string().optional(),
  stages: z.array(z.union([text, stageSchema])).min(1),
});

export type Role = z.infer<typeof roleSchema> & { name: string };

export interface Stage {
  role: Role;
  /** An earlier adviser, for each of whose steps the role is run afresh. */
  each?: string;
  /** The role is run only if the path of a changed file matches this pattern. */
  touching?: string;
}

export interface Pipeline {
  name: string;
  stages: Stage[];
}

/** The steps that a team's plan has besides its roles. */
const TAKEN = ["classification", "classifier", "cycle", "final_gate", "standing"];

/** One spelling for `DSH_CODE_REVIEWER`, `code-reviewer` and `HIGH-RISK`. */
export function plainName(written: string): string {
  return written
    .trim()
    .toLowerCase()
    .replace(/[-\s]+/g, "_")
    .replace(/^dsh_/, "");
}

export function judges({ kind }: Role): boolean {
  return kind === "reviewer" || kind === "verifier";
}

export class Definitions {
  readonly #builtIn: Library;
  readonly #library: Library;
  readonly #workers: ReadonlyMap<string, string>;

  /** `library` has the project's files as well as those of `builtIn`. `workers` win over those in the files. */
  constructor(builtIn: Library, library: Library, workers: [role: string, worker: string][]) {
    this.#builtIn = builtIn;
    this.#library = library;
    for (const [role] of workers) this.#require("roles", role);
    this.#workers = new Map(workers.map(([role, worker]) => [plainName(role), worker]));
  }

  role(written: string): Role {
    const name = plainName(written);
    const files = this.#require("roles", written);
    const role = this.#load(files, roleSchema, (source, place) => {
      if (!/^[a-z]\w*$/.test(name) || TAKEN.includes(name))
        place.fault(`A role cannot be called "${name}".`, "Rename the file, with letters, digits and underscores.");
      return source;
    });
    return { ...role, name, worker: this.#workers.get(name) ?? role.worker };
  }

  pipeline(written: string): Pipeline {
    return this.#load(this.#require("pipelines", written), pipelineSchema, (source, place) => {
      const stages: Stage[] = [];
      for (const [at, stage] of source.stages.entries()) {
        const found = this.#stage(typeof stage === "string" ? { role: stage } : stage, stages, place.at("stages", at));
        if (found) stages.push(found);
      }
      return { name: plainName(written).toUpperCase(), stages };
    });
  }

  #stage(source: z.infer<typeof stageSchema>, earlier: Stage[], place: Place): Stage | undefined {
    if (this.#filesOf("roles", source.role).length === 0)
      return place.fault(`There is no role "${source.role}".`, this.#choices("roles", source.role));
    const role = this.role(source.role);
    const each = source.each && plainName(source.each);
    const before = (name: string): Stage | undefined => earlier.find((stage) => stage.role.name === name);
    if (before(role.name)) place.fault(`${role.name} is listed twice.`, "Remove one, or copy the role's file.");
    if (each && (role.kind !== "writer" || before(each)?.role.kind !== "adviser"))
      place.at("each").fault("Only a writer takes each, with the name of an earlier adviser.", "As in each: planner.");
    try {
      if (source.touching) patternOf(source.touching);
    } catch (error) {
      place.at("touching").fault(`It cannot be used: ${messageOf(error)}.`, "Write one such as \\.sql$.");
    }
    return { role, each, touching: source.touching };
  }

  /** The project's file is laid over Belay's of the same name, so that it may hold no more than a worker. */
  #load<S, T>(files: string[], schema: z.ZodType<S>, finish: (source: S, place: Place) => T): T {
    const report = new Report();
    const documents = files.flatMap((file) => readYaml(this.#library.read(file), file, report) ?? []);
    const lay = (under: Json, over: Json): Json => (isObject(under) && isObject(over) ? { ...under, ...over } : over);
    const value = documents.map((document) => document.value).reduce(lay, null);
    const place = report.clean ? documents.at(-1)?.place : undefined;
    const source = place && validate(schema, value, place).data;
    const finished = place && source && finish(source, place);
    if (!report.clean) throw report.error("BAD_PLAN", files.at(-1) as string);
    return finished as T;
  }

  #require(shelf: Shelf, written: string): string[] {
    const files = this.#filesOf(shelf, written);
    if (files.length > 0) return files;
    throw new BelayError(
      "BAD_INPUT",
      `There is no ${shelf.slice(0, -1)} "${written}". ${this.#choices(shelf, written)}`,
    );
  }

  #filesOf(shelf: Shelf, written: string): string[] {
    const name = plainName(written);
    const all = [...this.#builtIn.list(shelf), ...this.#library.list(shelf)];
    return [...new Set(all.flatMap(([key, file]) => (plainName(key) === name ? file : [])))];
  }

  #choices(shelf: Shelf, written: string): string {
    const name = plainName(written);
    const known = [...new Set([...this.#library.list(shelf).keys()].map(plainName))];
    const longer = known.filter((other) => other.includes(name));
    const choices = (longer.length > 0 ? longer : known).map((choice) => choice.toUpperCase());
    return `${suggest(name.toUpperCase(), choices)} A ${shelf.slice(0, -1)} of your own goes in belay/${shelf}/.`;
  }
}
