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
  /** Only the outermost plan has one. */
  workspace?: Workspace;
  /** The most attempts at `ask` steps that are under way at once. Only the outermost plan has one. */
  concurrency?: number;
  /** In the order listed, which decides whether a route is backward. */
  steps: Step[];
  result?: Expression;
}

export interface Workspace {
  setup?: Command;
  /** Files of the user's that gates are given, and no commit holds. */
  copy: string[];
  /** Globs that no step may change. */
  protect: string[];
  /** What a sandboxed process may reach: anywhere, nowhere, or these hosts. */
  network: boolean | string[];
}

export type Access = "read" | "write";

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
  | Ask
  | { verb: "run"; command: Command; idempotent: boolean }
  /** `confined`: a model wrote this plan, so it reads no hidden file and none outside the working folder. */
  | { verb: "read"; paths: Template[]; as: ReadFormat; confined?: true }
  | { verb: "value"; value: Expression }
  | { verb: "call"; name: string; idempotent?: false }
  | { verb: "tool"; name: string; idempotent: boolean }
  /** A nested plan that sees the names around it. The step's `with` is laid over `inputs`. */
  | { verb: "steps"; plan: Plan }
  /** A plan that sees only its own names, from a file or computed in the run. The step's `with` is its `inputs`. */
  | { verb: "use"; plan: Plan }
  /** `workers` are those that the plan may name besides the ones that the run's own plan does. */
  | { verb: "use"; computed: Expression; workers?: string[]; trusted?: true }
  | { verb: "approve"; text: Template }
  | { verb: "wait"; until: Template };

/** One way of putting a question. */
export interface Wording {
  text: Template;
  examples: Example[];
  /** How the reply starts. It is written for the model, and is no part of the answer. */
  begin?: Template;
}

export interface Ask extends Wording {
  verb: "ask";
  /** Other wordings, for retries and further samples. */
  variants?: Wording[];
  /** What its minds tell the worker. */
  rules?: string[];
  forbidden: string[];
  maxTokens?: number;
  /** The most calls to a model in one attempt with tools. */
  maxTurns?: number;
  commands?: CommandRules;
  /** The reply ends with a letter for each of these, and the output is a map from each to a score from 0 to 1. */
  scores?: string[];
}

/** What a worker's shell may run. In a rule, `*` is any text. With no `allow`, all that is not denied. */
export interface CommandRules {
  allow?: string[];
  deny: string[];
}

export interface Example {
  with: JsonObject;
  output: Json;
  /** The task's text and the reply's start as they would be for this example, where they have holes. */
  ask?: string;
  begin?: string;
}

export interface Vote {
  lead: number;
  /** The part of `output` that is voted on. Absent means all of it. */
  on?: Expression;
  /** Samples go to these in turn, in place of the step's first worker. */
  workers?: string[];
  /** A sample whose tokens are at least this probable counts twice. */
  sure?: number;
}

export interface BestOf {
  count: number;
  /** A `use` step. It is given `task` and `candidates`, which are texts, and its result has a `best_index`. */
  judge: Step;
}

/** A gate that puts a question to a model. Each call is a task of its own, which sees only its `with`. */
export interface AskingGate {
  kind: "crosscheck" | "review";
  /** Used in turn. Their steps share an id that no other gate of the step has. */
  checks: Check[];
  /** How many calls must agree on the first try, the second and so on. The last holds from then on. */
  counts: number[];
  /** What the worker is told when a cross-check disagrees. With none it is told nothing: the check may be wrong. */
  message?: string;
}

export interface Check {
  /** An `ask`. Its `with` and holes are evaluated as the gate's own expressions are, with `output`. */
  step: Step;
  /** For a cross-check: true if `answer` agrees with `output`. A review's verdict is in its answer. */
  test?: Expression;
}

export type Gate =
  | { kind: "assert"; test: Expression; message?: string }
  | { kind: "quote"; text: Expression; in: Expression }
  | { kind: "cite"; source: Expression }
  /** `optional`: the output need hold no quote at all. */
  | { kind: "evidence"; field: string; in: Expression; optional?: true }
  | AskingGate
  | FilesGate
  | CommandGate
  /** The last gate of a step that writes: its commit joins the run's branch. */
  | { kind: "merge" };

/** Of every step that writes: which files it changed. The holes of `protect` are among the step's. */
export interface FilesGate {
  kind: "files";
  protect: Template[];
  allowEmpty?: true;
}

export interface CommandGate {
  kind: "command";
  command: Command;
  holes?: Expression;
  /** Where the command writes a JUnit report. */
  report?: string;
  redFirst?: true;
}

/** A step whose verdict has this key is a mind-decider: each of its routes is named for a mind, and brings it. */
export const CHOSEN_MIND = "chosen_mind";

export interface Route {
  /** A step of the same plan, `stop` or `fail`. */
  to: string;
  /** To this step or an earlier one. A backward route always has a limit. */
  backward?: true;
  limit?: number;
  /** Taken past the limit. Absent means `fail`. */
  else?: Route;
  /** One of the target's `minds`, in force for the round that this route starts. */
  mind?: string;
  /** Going back, it replaces the forward routes that led into the steps that it reopens. */
  jump?: true;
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
  /** Of `action`, `schema`, `vote`, `bestOf` and what it may reach, which make an answer: decides whether an answer can be reused. */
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
  /** Every hole in `action` and in its globs, as a map from its source to itself, sorted. The keys of `with` are names here. */
  holes?: Expression;
  schema?: JsonSchema;
  /** It works in a worktree. With a computed plan, this and `tools` are the most that the plan's steps may have. */
  access?: Access;
  /** The globs that it may change. Absent means any. */
  write?: Template[];
  /** MCP tools, as `server/name` or `server/*`. */
  tools?: string[];
  /** The cheapest first: those that need no lease, commands, then models. `output` and the keys of `with` are names. */
  gates: Gate[];
  vote?: Vote;
  bestOf?: BestOf;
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
  /** The step as it is under each mind that a route can bring it. */
  minds?: Record<string, Step>;
  /** Taken on success when no route of `routes` is. */
  then?: Route;
  /** In a later round it, and every step inside it, keeps an answer whose brief is unchanged. */
  keep?: true;
  /** The step's failure does not fail its plan. */
  tolerate?: true;
}
