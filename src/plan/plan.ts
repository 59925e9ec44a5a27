/**
 * The frozen plan: what a plan file becomes once it is checked and its shorthand expanded. It is plain JSON, is
 * stored in the journal, and is all that the core and the engine know of a plan. Changing it changes the journal's
 * format.
 */
import type { Json, JsonObject, JsonSchema } from "../base/json.js";

export interface Plan {
  name: string;
  /** The JSON Schema of each input. One without a `default` must be given. */
  inputs: Record<string, JsonSchema>;
  budget?: Budget;
  /** Waits for amendments until it is closed. */
  open?: true;
  /** In the order listed, which decides whether a route is backward. */
  steps: Step[];
  result?: Expression;
}

export interface Budget {
  usd?: number;
  hours?: number;
  tokens?: number;
  calls?: number;
}

/** A JSON value in which every string is CEL. */
export interface Expression {
  source: Json;
  /** The free names in it. `outcome(a)` and `latest(a)` are names too, spelled just so. */
  names: string[];
}

/** Text with `{{ }}` holes. A hole holds its CEL source, which is its key among the values of `holes`. */
export type Template = (string | { hole: string })[];

/** A program to start. A shell line has become `sh -c SCRIPT`, with the values of its holes in `env`. */
export interface Command {
  /** The command as its author wrote it, for messages. */
  written: string;
  argv: Template[];
  env: Record<string, Template>;
}

export type ReadFormat = "text" | "csv" | "jsonl" | "json" | "yaml" | "lines";

export type Action =
  | { verb: "ask"; text: Template; examples: Example[]; forbidden: string[]; maxTokens?: number }
  | { verb: "run"; command: Command; idempotent: boolean }
  /** `confined`: a model wrote this plan, so it reads no hidden file and none outside the working folder. */
  | { verb: "read"; paths: Template[]; as: ReadFormat; confined?: true }
  | { verb: "value"; value: Expression }
  | { verb: "call"; name: string }
  /** A nested plan that sees the names around it. The step's `with` is laid over `inputs`. */
  | { verb: "steps"; plan: Plan }
  /** A plan that sees only its own names, from a file or computed in the run. The step's `with` is its `inputs`. */
  | { verb: "use"; plan: Plan }
  | { verb: "use"; computed: Expression }
  | { verb: "approve"; text: Template }
  | { verb: "wait"; until: Template };

export interface Example {
  with: JsonObject;
  output: Json;
}

export type Gate =
  | { kind: "assert"; test: Expression; message?: string }
  | { kind: "quote"; text: Expression; in: Expression }
  | { kind: "cite"; source: Expression }
  | { kind: "command"; command: Command; holes?: Expression };

export interface Route {
  /** A step of the same plan, `stop` or `fail`. */
  to: string;
  /** To this step or an earlier one. A backward route always has a limit. */
  backward?: true;
  limit?: number;
  /** Taken past the limit. Absent means `fail`. */
  else?: Route;
}

export interface Loop {
  /** Exactly one of `each` and `repeat` is present. */
  each?: Expression;
  repeat?: number;
  key?: Expression;
  concurrency?: number;
  carry?: Expression;
  until?: Expression;
  /** The step's `when`, if it names `item`, `index` or `previous`: it then skips single items. */
  when?: Expression;
  /** How many items may fail. `tolerate: true` allows them all. */
  tolerate?: number;
}

export interface Step {
  id: string;
  /** Of the whole frozen step, nested plans included: tells an amendment what changed. */
  hash: string;
  /** Of `action` and `schema` alone, which is what a worker is told: decides whether an answer can be reused. */
  briefHash: string;
  action: Action;
  /** Steps of the same plan whose artifacts it names, also from inside its nested `steps`. It is skipped without them. */
  uses: string[];
  /** Steps of the same plan that it only waits for: those in `needs` or `outcome()` that are not in `uses`. */
  needs: string[];
  when?: Expression;
  loop?: Loop;
  /** Evaluates to a map. */
  with?: Expression;
  /** Every hole in `action`, as a map from its source to itself, sorted. The keys of `with` are names here. */
  holes?: Expression;
  schema?: JsonSchema;
  /** Command gates come last. `output` and the keys of `with` are names here. */
  gates: Gate[];
  /** Tries for each worker. */
  attempts: number;
  /** Absent means the run's default worker. */
  worker?: string;
  escalate: string[];
  capabilities: string[];
  timeoutMs?: number;
  /** By verdict. */
  routes?: Record<string, Route>;
  /** Gives the verdict from `output`, which for a loop is the whole artifact. Absent means `output.verdict`. */
  routeOn?: Expression;
  /** Taken on success when no route of `routes` is. */
  then?: Route;
  /** The step's failure does not fail its plan. */
  tolerate?: true;
}
