/**
 * The catalog: every skill that a run can reach, with its names looked up. It is an input of the run's plan, so the run
 * goes on as it began whatever becomes of the descriptors.
 */
import { type JsonSchema, own } from "../../base/json.js";
import type { Move } from "./moves.js";
import { normalise } from "./names.js";

export type Catalog = Record<string, Skill>;

/** Paths are from the working folder. */
export interface Home {
  folder: string;
  /** The folder of skills that it lies in. */
  root: string;
  /** The folders that its code may change. Absent means the working folder. */
  writable?: string[];
}

export interface Code extends Home {
  /** From `folder`. */
  entry: string;
  /** Whether the entry point takes `(agent, text)`, and not one object. */
  positional?: true;
  /** The hash of the specs that the code must have come from. */
  hash?: string;
  /** What a model needs to write it, if that is still to be done. */
  order?: { about: string; specs: TextFile[]; handwritten: TextFile[] };
}

export interface TextFile {
  path: string;
  text: string;
}

/** A skill that calls others. */
export interface Caller {
  name: string;
  /** The skill that each of the allowed names stands for. */
  commands: Record<string, string>;
  /** One name for each of those skills, and for a model, a line on each. */
  names: string[];
  menu: string;
}

export interface Orchestrator extends Caller {
  kind: "orchestrator";
  mode: "script" | "english" | "list" | "loop" | "code";
  instructions: string;
  intents: string;
  moves?: Move[];
  pace?: Pace;
  code?: Code;
  /** Skills of its own, which nothing else can name. */
  preparation?: string;
  fallback?: { skill: string; intent: string };
}

/** Without one, each step starts when its inputs are ready. `confirmed` has a person approve each call. */
export type Pace = "in order" | "confirmed";

export interface CodeSkill extends Caller {
  kind: "code";
  code: Code;
  /** If a model is to take the arguments from the text: how they are described. */
  inputFormat?: string;
}

/** An MCP tool or a plan, which takes named arguments. */
export interface Target {
  kind: "target";
  step: { tool: string } | { use: string };
  schema: JsonSchema;
  /** It works in a worktree. */
  branch?: boolean;
}

export type Skill =
  | Orchestrator
  | CodeSkill
  | Target
  | { kind: "prompt"; instructions: string; tools?: string[] }
  /** A model answers, or writes a few lines that do. */
  | { kind: "snippet"; instructions: string }
  /** What a SKILL.md has beside it. */
  | ({ kind: "script" | "resource" } & Home)
  /** The run's worker, as code asks it. */
  | { kind: "model" }
  | { kind: "refusal"; reason: string };

/** The command, and the skill, by which code asks the model. No normalised name has a colon. */
export const MODEL = ":model";

/** The skill that a command stands for, if it is allowed. */
export function calleeOf({ commands }: Caller, command: string): string | undefined {
  return own(commands, command) ?? own(commands, normalise(command));
}
