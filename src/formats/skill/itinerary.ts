/** The itinerary: what an orchestrator meant to do, what came of it, and whether the request was met. */
import { asText, type Json } from "../../base/json.js";
import { CANNOT_COMPLETE, FINAL_ANSWER, INPUT, referencesOf } from "../sop/script.js";
import type { Outcome } from "../sop/steps.js";
import { type Caller, calleeOf, type Orchestrator } from "./catalog.js";
import { isBuiltIn, type Move, printMoves } from "./moves.js";

export interface PlannedStep {
  variable: string;
  intent: string;
  skill: string;
  /** False for a skill that is not allowed. */
  run: boolean;
  input: string;
  reason: string;
}

export interface Execution extends PlannedStep {
  skipped: boolean;
  outcome: Json;
  error: string | null;
  /** Of an orchestrator that was called. */
  itinerary?: Itinerary;
  fallback?: true;
  /** It was made for a script that has been rewritten since. */
  superseded?: true;
}

export interface Itinerary {
  type: "orchestrator";
  skill: string;
  prompt: string;
  /** `partial`: there is an answer, though a step failed. `recovered`: the answer is the fallback's. */
  status: "succeeded" | "partial" | "recovered" | "failed";
  output: Json;
  /** Why the plan did not meet the request. */
  reason: string | null;
  notes: string;
  plan: PlannedStep[];
  executions: Execution[];
  fallbackExecution: Execution | null;
  preparation?: Itinerary;
  /** The plan in LightSOPLang, for a replay. */
  script: string;
}

export type SkillOutcome = Outcome & { itinerary?: Itinerary };

/** Moves that were made, with an outcome for each. */
export interface Work {
  skill: Caller;
  request: string;
  moves: Move[];
  outcomes: SkillOutcome[];
  notes?: string;
  /** Why no more moves were made. */
  problem?: string | null;
  /** What code returned. That is the answer, whatever became of its calls. */
  returned?: { output: Json };
}

type Settled = Move & SkillOutcome;

const accepted = ({ ending }: Outcome): boolean => ending.status === "accepted";

export function report(work: Work): Itinerary {
  const { skill, request, moves, outcomes, notes = "" } = work;
  const settled = moves.map((move, at): Settled => ({ ...move, ...(outcomes[at] as SkillOutcome) }));
  const values = new Map(settled.filter(accepted).map(({ name, value }) => [name, value])).set(INPUT, request);
  const calls = settled.filter(({ command }) => !isBuiltIn(skill, command));
  const plan = calls.map((move) => plannedStep(skill, move, values));
  const answer = answerOf(work, settled, calls);
  return {
    type: "orchestrator",
    skill: skill.name,
    prompt: request,
    ...("output" in answer
      ? { status: calls.every(accepted) ? "succeeded" : "partial", output: answer.output, reason: null }
      : { status: "failed", output: null, reason: answer.reason }),
    notes,
    plan,
    executions: calls.map((call, at) => executionOf(plan[at] as PlannedStep, call)),
    fallbackExecution: null,
    script: printMoves(moves),
  };
}

function plannedStep(
  caller: Caller,
  { name, command, args, intent, reason }: Move,
  values: Map<string, Json>,
): PlannedStep {
  const words = args.map((argument) => {
    const value = typeof argument === "string" ? argument : values.get(argument.variable);
    return value === undefined ? `$${(argument as { variable: string }).variable}` : asText(value);
  });
  const callee = calleeOf(caller, command);
  return {
    variable: name,
    intent,
    skill: callee ?? command,
    run: callee !== undefined,
    input: words.join(" "),
    reason,
  };
}

function executionOf(step: PlannedStep, outcome: SkillOutcome): Execution {
  const { ending, value, itinerary } = outcome;
  if (accepted(outcome))
    return { ...step, skipped: false, outcome: value, error: null, ...(itinerary && { itinerary }) };
  return { ...step, skipped: ending.status === "skipped" || !step.run, outcome: null, error: ending.reason };
}

/** A script with a final answer is judged by that. Any other must get through every step, and answers with its last ones. */
function answerOf(work: Work, settled: Settled[], calls: Settled[]): { output: Json } | { reason: string } {
  const { skill, problem, returned } = work;
  if (problem) return { reason: problem };
  if (returned) return returned;
  const named = (command: string): Settled[] =>
    isBuiltIn(skill, command) ? settled.filter((move) => move.command === command) : [];
  const failed = ({ ending }: Settled): boolean => ending.status === "failed" || ending.status === "blocked";
  const [finals, refusal] = [named(FINAL_ANSWER), named(CANNOT_COMPLETE).find(failed)];
  if (refusal) return { reason: refusal.ending.reason ?? "" };
  const final = finals.findLast(accepted);
  if (final) return { output: final.value };
  const failures = settled.filter(failed);
  const [first] = failures;
  const more = failures.length > 1 ? ` (and ${failures.length - 1} more failed)` : "";
  if (first) return { reason: `@${first.name} failed: ${first.ending.reason}${more}` };
  if (calls.length === 0) return { reason: "the plan calls no skill" };
  const used = new Set(settled.flatMap(referencesOf));
  const last = settled.filter(({ name, command }) => !used.has(name) && command !== "prompt");
  const [only] = last;
  return { output: only && last.length === 1 ? only.value : Object.fromEntries(last.map((m) => [m.name, m.value])) };
}

export interface Stages {
  skill: Orchestrator;
  request: string;
  attempt: Outcome;
  preparation?: Outcome;
  fallback?: Outcome;
  /** The fallback's artifact is an itinerary. */
  nested?: boolean;
}

/** Puts the preparation and the fallback around the attempt. */
export function conclude({ skill, request, attempt, preparation, fallback, nested }: Stages): Itinerary {
  const unprepared = preparation && !accepted(preparation);
  const problem = unprepared ? `its preparation failed: ${preparation.ending.reason}` : attempt.ending.reason;
  const itinerary = accepted(attempt)
    ? (attempt.value as unknown as Itinerary)
    : report({ skill, request, moves: [], outcomes: [], problem });
  if (preparation && !unprepared) itinerary.preparation = preparation.value as unknown as Itinerary;
  if (!skill.fallback || !fallback || fallback.ending.status === "skipped") return itinerary;
  const { intent, skill: name } = skill.fallback;
  const step = {
    variable: "fallback",
    intent,
    skill: name,
    run: true,
    input: request,
    reason: "Fallback MCP execution",
  };
  const inner = nested && accepted(fallback) ? (fallback.value as unknown as Itinerary) : undefined;
  const outcome = inner ? { ...fallback, value: inner.output, itinerary: inner } : fallback;
  const execution: Execution = { ...executionOf(step, outcome), fallback: true };
  return {
    ...itinerary,
    ...(accepted(fallback)
      ? { status: "recovered", output: execution.outcome }
      : { reason: `${itinerary.reason}; its fallback failed too: ${execution.error}` }),
    plan: [...itinerary.plan, step],
    executions: [...itinerary.executions, execution],
    fallbackExecution: execution,
  };
}
