/** Reads an assembly's files, and finds all their faults. */
import type { Fault } from "../../base/errors.js";
import { asText, isObject, type Json } from "../../base/json.js";
import { count } from "../../base/words.js";
import { Report } from "../../plan/faults.js";
import type { Document } from "../../plan/yaml.js";
import { type Assembly, type Field, fieldAt, type Module, sourcePathOf } from "./assembly.js";
import { libraryModules, readMinds, readModules, type WrittenMind } from "./definitions.js";
import { type Context, type Drafted, exists, hasMind, readField } from "./fields.js";
import { checkInputCycles, groupFields, orderUnits } from "./flow.js";
import { documentAt, entriesOf, type Folder, type Reader, textAt, warn } from "./reading.js";

/** Checking the ways through an assembly takes quadratic time. */
const MOST_FIELDS = 1_000;

export const ASSEMBLY_FILES = ["modules.json", "minds.json", "steps.json"];

export interface Reading {
  /** Only if there are no errors. */
  assembly?: Assembly;
  errors: Fault[];
  warnings: Fault[];
}

/** With `draft`, the files under `draft/` come first. `wanted` are minds to take from the library, though no field names them. */
export function readAssembly(folder: Folder, { draft = false, wanted = [] as string[] } = {}): Reading {
  const reader = { folder, errors: new Report(), warnings: new Report(), documents: new Map() };
  const assembly = assemble(reader, draft, wanted);
  return { assembly, errors: reader.errors.faults, warnings: reader.warnings.faults };
}

function assemble(reader: Reader, draft: boolean, wanted: string[]): Assembly | undefined {
  const drafted = (name: string): Document | undefined =>
    draft ? documentAt(reader, `draft/${name}`, false) : undefined;
  const steps = documentAt(reader, draft ? "draft/steps.json" : "steps.json", true);
  const ownModules = drafted("modules.json") ?? documentAt(reader, "modules.json", false);
  const modules = ownModules ? readModules(reader, ownModules) : libraryModules(reader);
  const written = readMinds(reader, drafted("minds.json") ?? documentAt(reader, "minds.json", true), modules.values());
  const entries = entriesOf(steps, "fields");
  if (!steps || !isObject(steps.value) || !admit(steps, entries.length)) return undefined;

  const context: Context = {
    ...reader,
    names: new Set(
      entries.flatMap(({ value }) => (isObject(value) && typeof value.field === "string" ? value.field : [])),
    ),
    modules,
    own: new Set(written.map(({ id }) => id)),
    minds: new Map(written.map((mind) => [mind.id, mind])),
  };
  const drafts = new Map<string, Drafted>();
  for (const field of entries.flatMap((entry) => readField(entry, context) ?? [])) {
    if (drafts.has(field.name))
      field.place.at("field").fault(`${field.name} is there twice.`, "Give each field a name of its own.");
    drafts.set(field.name, field);
    checkCriteria(reader, field, modules);
  }
  for (const id of wanted) hasMind(id, context);
  checkInputCycles(drafts);
  checkCapabilities(reader, drafts);
  const sources = readSources(context, written, drafts);
  const fields = drafts as Map<string, Field>;
  const grouped = groupFields(fields);
  if (!reader.errors.clean) return undefined;
  const units = orderUnits(reader, fields, grouped);
  const { task_id: id = null, version = null } = steps.value;
  if (!reader.errors.clean) return undefined;
  const unitOf = new Map([...grouped].filter(([, unit]) => units.includes(unit)));
  return {
    id: asText(id || "assembly"),
    version: asText(version ?? "0"),
    fields,
    units,
    unitOf,
    minds: context.minds,
    sources,
  };
}

function admit({ value, place }: Document, fields: number): boolean {
  if (fields > MOST_FIELDS)
    place.at("fields").fault(`There are over ${count(MOST_FIELDS, "field")}.`, "Write it as a plan with each.");
  else if (fields === 0 && isObject(value) && Array.isArray(value.fields))
    place.at("fields").fault("There are no fields.", "Add one.");
  return fields > 0 && fields <= MOST_FIELDS;
}

function readSources(
  context: Context,
  minds: WrittenMind[],
  fields: ReadonlyMap<string, unknown>,
): Assembly["sources"] {
  const sources: [string, string][] = [];
  for (const mind of minds) {
    for (const field of mind.applyTo) exists(field, `${mind.id} applies to`, mind.place.at("apply_to"), context);
    const [path, place] = [sourcePathOf(mind), mind.place.at("enforce", "check", "source")];
    if (path === undefined || fieldAt(path, fields)) continue;
    const text = textAt(context, path, place);
    if (text === undefined)
      place.fault(
        `The evidence source of ${mind.id}, ${path}, does not exist.`,
        "Write the material there, or remove the mind.",
      );
    else if (text !== null) sources.push([path, text]);
  }
  return Object.fromEntries(sources);
}

/** Criteria that are about another module's key lead a worker to leave out this module's. */
function checkCriteria(
  reader: Reader,
  { name, module, criteria, place }: Drafted,
  modules: ReadonlyMap<string, Module>,
): void {
  if (!module || module.required.some((key) => criteria.some((criterion) => criterion.includes(key)))) return;
  const subjects = criteria.map((criterion) => /^\w*/.exec(criterion)?.[0]);
  for (const other of modules.values()) {
    const key = other.required.find((key) => subjects.includes(key));
    if (key === undefined) continue;
    warn(
      reader,
      place.at("acceptance_criteria"),
      `The criteria of ${name} are about "${key}", but ${module.id} requires ${module.required.join(" and ")}. Its artifact needs both.`,
      `Reword them, or use ${other.id}.`,
    );
  }
}

function checkCapabilities(reader: Reader, fields: ReadonlyMap<string, Drafted>): void {
  const found = documentAt(reader, "artifacts/capabilities.json", false)?.value;
  if (!isObject(found)) return;
  const namesIn = (list: Json = []): Json[] =>
    [list].flat().map((entry) => (isObject(entry) ? (entry.name ?? null) : entry));
  for (const { module, place } of fields.values()) {
    const missing = [
      ...(module?.skills ?? [])
        .filter((name) => !namesIn(found.skills).includes(name))
        .map((name) => `skill "${name}"`),
      ...(module?.mcp ?? [])
        .filter((name) => !namesIn(found.mcp_servers).includes(name))
        .map((name) => `MCP server "${name}"`),
    ];
    for (const what of missing) {
      const fix = "Install it and run `belay assembly discover` again, or choose another module.";
      place
        .at("module")
        .fault(`${module?.id} needs the ${what}, which artifacts/capabilities.json does not list.`, fix);
    }
  }
}
