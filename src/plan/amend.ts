/** Checks an amendment against the plan as it stands, freezing only the steps that it can have changed. */
import { z } from "zod";
import type { Json, JsonObject } from "../base/json.js";
import { type CompileOptions, compilationOf } from "./compile.js";
import { checkCycles } from "./cycles.js";
import { type Place, Report } from "./faults.js";
import { freezePlan, type Whole } from "./freeze.js";
import { readObject } from "./object.js";
import type { Step } from "./plan.js";
import { allRoutes } from "./routes.js";
import type { StepSource } from "./source.js";
import { sift } from "./validate.js";
import type { Vertex } from "./vertex.js";

/** A change to the top-level steps of a run's plan. */
export interface Amendment {
  /** The version of the plan that it was written against. */
  base: number;
  add?: Record<string, StepSource>;
  replace?: Record<string, StepSource>;
  drop?: string[];
}

/** A plan that is to be amended. */
export interface Standing {
  /** As it was written, without its steps. */
  head: JsonObject;
  written: ReadonlyMap<string, Json>;
  graph: ReadonlyMap<string, Vertex>;
  /** The steps that may have this name in an expression. */
  naming(name: string): Iterable<string>;
}

/** A replaced step keeps its position, and added ones go last. */
export interface Patch {
  /** The replaced steps and then the added ones, as they were written. */
  written: JsonObject;
  drop: string[];
  /** Every step that is frozen differently than it was, in the plan's order. */
  steps: Step[];
}

const steps = z.record(z.string(), z.unknown()).optional();
const amendmentSchema = z.strictObject({
  base: z.int().min(0),
  add: steps,
  replace: steps,
  drop: z.array(z.string()).optional(),
});

export function compileAmendment(standing: Standing, amendment: unknown, options: CompileOptions): Patch {
  const { graph } = standing;
  const { written, drop } = readAmendment(graph, amendment);
  const whole = amended(standing, written, new Set(drop));
  const report = new Report();
  const place = report.root({ file: options.file });
  const freeze = (ids: Set<string>): Step[] => freezePart(standing, whole, ids, place, options);

  // A step is frozen from its own text, from those of the steps that it names, and from the routes that lead to it.
  const affected = new Set(
    [...Object.keys(written), ...drop].flatMap((id) => {
      const { step, downstream = [], sources = [], judges = [] } = graph.get(id) ?? {};
      return [id, ...standing.naming(id), ...downstream, ...sources, ...judges, ...(step ? targetsOf(step) : [])];
    }),
  );
  let frozen = freeze(affected);
  const rerouted = frozen.filter(({ id }) => Object.hasOwn(written, id)).flatMap(targetsOf);
  if (rerouted.some((id) => graph.has(id) && !affected.has(id))) frozen = freeze(new Set([...affected, ...rerouted]));

  const changed = frozen.filter(({ id, hash }) => graph.get(id)?.step.hash !== hash);
  if (report.clean) checkCycles(belowNewEdges(graph, changed, new Set(drop)), place.at("steps"));
  if (!report.clean) throw report.error("BAD_PLAN", options.file ?? "The plan");
  return { written, drop, steps: changed };
}

function readAmendment(graph: Standing["graph"], amendment: unknown): Omit<Patch, "steps"> {
  const report = new Report();
  const place = report.root({});
  const document = readObject(amendment, place);
  const { add = {}, replace = {}, drop = [] } = document ? sift(amendmentSchema, document.value, place) : {};
  const mustExist = (id: string, verb: string, key: string | number): void => {
    if (!graph.has(id))
      place.at(verb, key).fault(
        `There is no step "${id}" to ${verb}.`,
        report.suggest(id, () => graph.keys()),
      );
  };

  for (const id of Object.keys(replace)) mustExist(id, "replace", id);
  for (const [i, id] of drop.entries()) {
    mustExist(id, "drop", i);
    if (Object.hasOwn(replace, id))
      place.at("drop", i).fault(`"${id}" is both replaced and dropped.`, "Do one or the other.");
  }
  for (const id of Object.keys(add)) {
    if (graph.has(id))
      place.at("add", id).fault(`There is already a step "${id}".`, "Put it under replace, or choose another name.");
  }
  if (report.clean && Object.keys(add).length + Object.keys(replace).length + drop.length === 0) {
    place.fault("It changes nothing.", "Give it steps under add, replace or drop.");
  }
  if (!report.clean) throw report.error("BAD_PLAN", "The amendment");
  return { written: { ...replace, ...add } as JsonObject, drop: [...new Set(drop)] };
}

/** The amended plan's steps, which are looked up and never copied. */
function amended(
  { graph, written: before }: Standing,
  written: JsonObject,
  dropped: Set<string>,
): Omit<Whole, "routers"> {
  const added = Object.keys(written).filter((id) => !graph.has(id));
  const positions = new Map(added.map((id, i) => [id, graph.size + i]));
  return {
    size: graph.size + added.length - dropped.size,
    find(id) {
      const position = dropped.has(id) ? undefined : (graph.get(id)?.position ?? positions.get(id));
      if (position === undefined) return undefined;
      return { position, written: (Object.hasOwn(written, id) ? written[id] : before.get(id)) as Json };
    },
    ids: () => [...graph.keys(), ...added].filter((id) => !dropped.has(id)),
  };
}

function freezePart(
  { head, graph }: Standing,
  whole: Omit<Whole, "routers">,
  ids: Set<string>,
  place: Place,
  options: CompileOptions,
): Step[] {
  const part = [...ids].flatMap((id) => {
    const found = whole.find(id);
    return found ? [[id, found.written]] : [];
  });
  const routers = [...ids].flatMap((id) => [...(graph.get(id)?.sources ?? []), ...(graph.get(id)?.judges ?? [])]);
  const compilation = { ...compilationOf(options), total: { steps: whole.size - part.length } };
  const value = { ...head, steps: Object.fromEntries(part) };
  return freezePlan({ value, place }, compilation, { ...whole, routers }).steps;
}

function targetsOf(step: Step): string[] {
  return allRoutes(step).map(({ to }) => to);
}

/** A new cycle has a new edge in it, so it lies among the steps that such an edge leads to, and their descendants. */
function belowNewEdges(graph: Standing["graph"], changed: Step[], dropped: Set<string>): Step[] {
  const below = new Set(
    changed.flatMap((step) => {
      const before = new Set(graph.get(step.id)?.upstream);
      const waitsAnew = [...step.uses, ...step.needs].some((id) => !before.has(id));
      return [...(waitsAnew ? [step.id] : []), ...targetsOf(step)];
    }),
  );
  for (const id of below) for (const next of graph.get(id)?.downstream ?? []) below.add(next);
  const anew = new Map(changed.map((step) => [step.id, step]));
  return [...below].flatMap((id) => (dropped.has(id) ? [] : (anew.get(id) ?? graph.get(id)?.step ?? [])));
}
