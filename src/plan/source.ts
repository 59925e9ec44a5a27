import type { MindSource } from "./definitions.js";

/** JSON that may have been declared `as const`. */
export type Literal =
  null | boolean | number | string | readonly Literal[] | { readonly [key: string]: Literal | undefined };
/** A value in which every string is CEL. */
export type ExpressionSource = Literal;
/** A shell line, or a program and its arguments. Either may hold `{{ }}` holes. */
export type CommandSource = string | readonly (string | number)[];
/** A step, `stop`, `fail`, or one of those with a limit or a mind. */
export type RouteSource = string | { to: string; limit?: number; else?: RouteSource; mind?: string; jump?: boolean };

export interface BudgetSource {
  usd?: number;
  hours?: number;
  tokens?: number;
  calls?: number;
}

export interface ExampleSource {
  with?: Record<string, Literal | undefined>;
  ask?: string;
  begin?: string;
  output: Literal;
}

export interface WordingSource {
  ask?: string;
  begin?: string;
  examples?: readonly ExampleSource[];
}

export interface VoteSource {
  lead: number;
  on?: ExpressionSource;
  workers?: string | readonly string[];
  /** A probability, or `false`. */
  sure?: number | boolean;
}

export interface BestOfSource {
  count: number;
  criteria?: string | readonly string[];
  repeats?: number;
  pivots?: number;
  worker?: string;
}

/** The part of a cross-check that a variant may change. */
export interface CheckSource extends WordingSource {
  with?: Record<string, ExpressionSource | undefined>;
  /** The shape of `answer`. */
  output?: Literal;
  assert?: string | boolean;
}

export interface CrosscheckSource extends CheckSource {
  ask: string;
  assert: string | boolean;
  schema?: Record<string, unknown>;
  worker?: string;
  max_tokens?: number;
  count?: number | readonly number[];
  message?: string;
  variants?: readonly CheckSource[];
}

export interface ReviewSource {
  criteria: string | readonly string[];
  with?: Record<string, ExpressionSource | undefined>;
  worker?: string;
  count?: number | readonly number[];
}

/** Has exactly one of `assert`, `quote`, `cite`, `evidence`, `protect`, `command`, `crosscheck` and `review`. */
export interface GateSource {
  assert?: string | boolean;
  message?: string;
  quote?: { text: ExpressionSource; in: ExpressionSource };
  cite?: ExpressionSource;
  evidence?: string | { field: string; in?: ExpressionSource };
  protect?: string | readonly string[];
  command?: CommandSource;
  report?: string;
  red_first?: boolean;
  crosscheck?: CrosscheckSource;
  review?: string | readonly string[] | ReviewSource;
}

/** Has exactly one verb: `ask`, `run`, `read`, `value`, `call`, `tool`, `steps`, `use`, `approve` or `wait`. A `module` is an `ask`. */
export interface StepSource {
  ask?: string;
  module?: string;
  run?: CommandSource;
  read?: string | readonly string[];
  value?: ExpressionSource;
  call?: string;
  tool?: string;
  steps?: Record<string, StepSource>;
  use?: string | { plan: ExpressionSource; trusted?: boolean };
  approve?: string;
  wait?: string | number;

  description?: string;
  with?: Record<string, ExpressionSource | undefined>;
  needs?: string | readonly string[];
  when?: string | boolean;
  each?: ExpressionSource;
  key?: string;
  concurrency?: number;
  carry?: ExpressionSource;
  repeat?: number;
  until?: string | boolean;
  output?: Literal;
  schema?: Record<string, unknown>;
  gates?: readonly GateSource[];
  attempts?: number;
  timeout?: string | number;
  tolerate?: boolean | number;
  routes?: Record<string, RouteSource>;
  route_on?: string;
  then?: RouteSource;
  keep?: boolean;

  worker?: string;
  escalate?: string | readonly string[];
  capabilities?: string | readonly string[];
  mind?: string | readonly string[];
  forbidden?: string | readonly string[];
  examples?: readonly ExampleSource[];
  begin?: string;
  variants?: readonly WordingSource[];
  /** Names, or `true`. */
  score?: boolean | readonly string[];
  vote?: number | VoteSource;
  best_of?: number | BestOfSource;
  max_tokens?: number;
  access?: "read" | "write" | (string & {});
  write?: string | readonly string[];
  allow_empty?: boolean;
  tools?: string | readonly string[];
  max_turns?: number;
  commands?: { allow?: readonly string[]; deny?: readonly string[] };
  workers?: string | readonly string[];
  env?: Record<string, string | number | boolean>;
  idempotent?: boolean;
  /** The last member lets through a plan declared apart from its use, whose strings TypeScript has widened. */
  as?: "text" | "csv" | "jsonl" | "json" | "yaml" | "lines" | (string & {});
  result?: ExpressionSource;
  budget?: BudgetSource;
}

export interface WorkspaceSource {
  setup?: CommandSource;
  copy?: string | readonly string[];
  protect?: string | readonly string[];
  network?: boolean | string | readonly string[];
}

export interface PlanSource {
  $schema?: string;
  name?: string;
  description?: string;
  /** For each input, a type such as `string`, a list of choices, or JSON Schema keywords. */
  inputs?: Record<string, Literal>;
  budget?: BudgetSource;
  open?: boolean;
  workspace?: WorkspaceSource;
  concurrency?: number;
  minds?: Record<string, MindSource>;
  steps?: Record<string, StepSource>;
  result?: ExpressionSource;
}

export const VERBS = ["ask", "run", "read", "value", "call", "tool", "steps", "use", "approve", "wait"] as const;
export const GATE_KINDS = [
  "assert",
  "quote",
  "cite",
  "evidence",
  "protect",
  "command",
  "crosscheck",
  "review",
] as const;
export const IDENTIFIER = /^[A-Za-z_]\w*$/;
export type Verb = (typeof VERBS)[number];

export function asList(value: string | readonly string[] | undefined): string[] {
  return typeof value === "string" ? [value] : [...(value ?? [])];
}
