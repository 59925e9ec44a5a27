import type { Json } from "../../base/json.js";

/** Who gave a verdict: a program, a model that Belay called, a person, or a host agent that Belay cannot see into. */
export type Basis = "mechanical" | "model" | "person" | "self-reported";

/** All the executions of one step. */
export interface StepAccount {
  step: string;
  accepted: number;
  refused: number;
  /** The workers of the accepted ones. */
  workers: string[];
  /** The gates that those passed, and the verdicts that they gave themselves. */
  verdicts: { gate: string; basis: Basis; count: number }[];
}

/** What a mind-decider chose, and why. */
export interface MindChoice {
  step: string;
  mind: string;
  basis: Json;
}

export interface Verification {
  run: string;
  valid: boolean;
  problems: string[];
  /** What could not be checked here. It does not make a receipt invalid. */
  unchecked: string[];
  /** The hash that all of the run leads up to. Whoever keeps a copy can tell later if the run was rewritten. */
  head: string;
  /** As the journal has it: a run that is paused is `running`. */
  status: "running" | "done" | "failed" | "cancelled" | null;
  scripted: boolean;
  /** Of the journal. */
  commits: number;
  values: number;
  verdicts: number;
  /** How many were found to follow from their step's artifact. */
  routes: number;
  files: number;
  /** `commits` is how many git commits were found whole. */
  branch: { name: string; base: string; head: string; commits: number } | null;
  /** How many mechanical verdicts were reached again, if that was asked for. */
  rerun: number | null;
  /** The verdicts behind what was accepted. */
  bases: Record<Basis, number>;
  steps: StepAccount[];
  choices: MindChoice[];
}

const LISTED = 50;

export function noFindings(run: string): Verification {
  return {
    run,
    valid: false,
    problems: [],
    unchecked: [],
    head: "",
    status: null,
    scripted: false,
    commits: 0,
    values: 0,
    verdicts: 0,
    routes: 0,
    files: 0,
    branch: null,
    rerun: null,
    bases: { mechanical: 0, model: 0, person: 0, "self-reported": 0 },
    steps: [],
    choices: [],
  };
}

export function complain({ problems }: Verification, problem: string): void {
  if (problems.length < LISTED) problems.push(problem);
  else problems[LISTED] = "There are more problems than these.";
}
