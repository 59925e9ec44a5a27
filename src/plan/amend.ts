import { z } from "zod";
import { isObject, type JsonObject } from "../base/json.js";
import { Report } from "./faults.js";
import { readObject } from "./object.js";
import type { StepSource } from "./source.js";
import { sift } from "./validate.js";

/** A change to the top-level steps of a run's plan. */
export interface Amendment {
  /** The version of the plan that it was written against. */
  base: number;
  add?: Record<string, StepSource>;
  replace?: Record<string, StepSource>;
  drop?: string[];
}

const steps = z.record(z.string(), z.unknown()).optional();
const amendmentSchema = z.strictObject({
  base: z.int().min(0),
  add: steps,
  replace: steps,
  drop: z.array(z.string()).optional(),
});

/** Gives the amended source, which has yet to be compiled. A replaced step keeps its position, and added ones go last. */
export function amendSource(source: JsonObject, amendment: unknown): JsonObject {
  const report = new Report();
  const place = report.root({});
  const document = readObject(amendment, place);
  const { add = {}, replace = {}, drop = [] } = document ? sift(amendmentSchema, document.value, place) : {};
  const before = isObject(source.steps) ? source.steps : {};
  const after = new Map<string, unknown>(Object.entries(before));
  const mustExist = (id: string, verb: string, key: string | number): void => {
    if (!Object.hasOwn(before, id))
      place.at(verb, key).fault(
        `There is no step "${id}" to ${verb}.`,
        report.suggest(id, () => Object.keys(before)),
      );
  };

  for (const [id, step] of Object.entries(replace)) {
    mustExist(id, "replace", id);
    after.set(id, step);
  }
  for (const [i, id] of drop.entries()) {
    mustExist(id, "drop", i);
    if (Object.hasOwn(replace, id))
      place.at("drop", i).fault(`"${id}" is both replaced and dropped.`, "Do one or the other.");
    after.delete(id);
  }
  for (const [id, step] of Object.entries(add)) {
    if (Object.hasOwn(before, id))
      place.at("add", id).fault(`There is already a step "${id}".`, "Put it under replace, or choose another name.");
    after.set(id, step);
  }
  if (report.clean && Object.keys(add).length + Object.keys(replace).length + drop.length === 0) {
    place.fault("It changes nothing.", "Give it steps under add, replace or drop.");
  }
  if (!report.clean) throw report.error("BAD_PLAN", "The amendment");
  return { ...source, steps: Object.fromEntries(after) as JsonObject };
}
