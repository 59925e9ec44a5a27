/** An assembly once it has been read: `steps.json`, with what it takes from `minds.json` and `modules.json`. */
import type { JsonObject } from "../../base/json.js";
import type { MindSource } from "../../plan/definitions.js";
import type { Place } from "../../plan/faults.js";

export const STOP = "stop";
export const FIELD_NAME = /^(generate_\d+|discriminate_\d+_[a-z][a-z0-9_]*)$/;

export type Kind = "generate" | "discriminate";

export interface Assembly {
  id: string;
  version: string;
  /** In the file's order. */
  fields: Map<string, Field>;
  /** Those that can be reached, in an order in which only rework goes backward. The first is the entry. */
  units: Unit[];
  /** By the name of each field that can be reached. */
  unitOf: Map<string, Unit>;
  /** Its own, and those of the library that it names. */
  minds: Map<string, Mind>;
  /** The texts of the files that its minds' quotes must come from, by path. */
  sources: Record<string, string>;
}

export interface Field {
  name: string;
  kind: Kind;
  task: string;
  module: Module;
  minds: string[];
  inputs: JsonObject;
  /** The fields that its inputs name. */
  needs: string[];
  /** Paths in the task's folder, which need not exist. */
  feedback: string[];
  next: string | undefined;
  parallel: string[] | undefined;
  /** By verdict. */
  routing: Map<string, Way>;
  forbidden: string[];
  criteria: string[];
  place: Place;
}

/** Where a verdict leads. */
export interface Way {
  to: string;
  counter: string;
  limit?: number;
  escalate?: string;
  mind?: string;
}

/** What runs as one: a field, or a parallel group. */
export interface Unit {
  id: string;
  fields: Field[];
  next: string | undefined;
}

export interface Module {
  id: string;
  produce: Kind | undefined;
  mind: string | undefined;
  /** A discriminator's verdict is the first of these that holds text. */
  required: string[];
  /** A schema for each required key, and for any other that it declares. */
  properties: JsonObject;
  closed: boolean;
  routing: JsonObject;
  action: string | undefined;
  verify: string | undefined;
  forbidden: string[];
  skills: string[];
  mcp: string[];
}

export interface Mind {
  /** As a plan takes it, except that the source of its check is a path. */
  source: MindSource;
  applyTo: string[];
}

export function artifactPath(field: string): string {
  return `artifacts/${field}.json`;
}

/** The field whose artifact a path is, if it is one. */
export function fieldAt(path: string, fields: ReadonlyMap<string, unknown>): string | undefined {
  const [, name = ""] = /^artifacts\/(\w+)\.json$/.exec(path) ?? [];
  return fields.has(name) ? name : undefined;
}

/** The path that a mind's quotes must come from, if it has one. */
export function sourcePathOf(mind: Mind | undefined): string | undefined {
  return mind?.source.enforce?.check?.source as string | undefined;
}
