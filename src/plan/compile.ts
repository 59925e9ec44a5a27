import { normalize } from "node:path";
import type { JsonObject, JsonSchema } from "../base/json.js";
import { type Advice, Report } from "./faults.js";
import { type Compilation, freezePlan } from "./freeze.js";
import type { Library } from "./library.js";
import { readObject } from "./object.js";
import type { Access, Plan } from "./plan.js";
import { type Document, readYaml } from "./yaml.js";

export interface CompileOptions {
  /** Named in faults, and the base of `use: file`. */
  file?: string;
  /** For `use: file`, whose path comes joined to the folder of the file that holds it. Throws if it is missing. */
  readFile?: (path: string) => string;
  /** The modules and minds that it can name. */
  library?: Library;
  /** Says what is wrong with a worker's name, if anything is. */
  checkWorker?: (name: string) => Advice | undefined;
  /** If given, `call` must name one of these. */
  functions?: readonly string[];
  /** Says what is wrong with a JSON Schema, if anything is. */
  checkSchema?: (schema: JsonSchema) => string | undefined;
  /** If given, a tool must be on one of these MCP servers. */
  servers?: readonly string[];
  /** The step that uses this plan has `access: read`, which goes to each `ask` that names none. */
  reading?: true;
  /** A model wrote the plan: it uses no file but a built-in plan, its reads are confined, and it reaches no more than this. */
  untrusted?: { access?: Access; tools: readonly string[]; networked?: boolean };
}

export interface Compiled {
  plan: Plan;
  /** The plan as it was written, which is what an amendment changes. */
  source: JsonObject;
}

/** Checks and freezes a plan given as an object. Throws BAD_PLAN with every fault. */
export function compile(source: unknown, options: CompileOptions = {}): Compiled {
  const report = new Report();
  return finish(readObject(source, report.root({ file: options.file })), report, options);
}

/** The same for YAML or JSON text, whose faults also have a line and a column. */
export function compileText(text: string, options: CompileOptions = {}): Compiled {
  const report = new Report();
  return finish(readYaml(text, options.file, report), report, options);
}

function finish(document: Document | undefined, report: Report, options: CompileOptions): Compiled {
  const plan = document && freezePlan(document, compilationOf(options));
  if (!plan || !report.clean) throw report.error("BAD_PLAN", options.file ?? "The plan");
  return { plan, source: document.value as JsonObject };
}

export function compilationOf(options: CompileOptions): Compilation {
  const files = options.file === undefined ? [] : [normalize(options.file)];
  const networked = options.untrusted?.networked ?? false;
  return { options, files, depth: 0, documents: new Map(), minds: new Map(), total: { steps: 0 }, networked };
}
