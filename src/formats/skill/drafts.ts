/** What a model or a skill's code asks for during a run: checked, made a plan, and afterwards looked over. */
import { isObject, type Json } from "../../base/json.js";
import type { PlanSource } from "../../plan/source.js";
import { unchanged } from "../sop/order.js";
import { parseScript, unfenced } from "../sop/parse.js";
import { CANNOT_COMPLETE, INPUT, referencesOf, ScriptError } from "../sop/script.js";
import { describeVariables, variablesOf } from "../sop/variables.js";
import { type Caller, calleeOf } from "./catalog.js";
import { type Itinerary, report, type SkillOutcome, type Work } from "./itinerary.js";
import { isBuiltIn, listedMoves, type Move, moveOf } from "./moves.js";
import type { Planner } from "./plan.js";

export interface Draft {
  skill: string;
  /** A script, or `{ plan, notes }`. */
  reply: Json;
  /** In a session of turns: how many moves it has made. A list of its calls is not run in order. */
  earlier?: number;
  /** Of the script that this one is to replace. */
  previous?: Review | null;
}

export interface Compiled {
  plan: PlanSource;
  moves: Move[];
  /** The moves whose results stand from the script before. */
  kept: string[];
  notes: string;
  /** What is wrong with it. The plan then has no steps. */
  problem: string | null;
}

export interface Review {
  itinerary: Itinerary;
  moves: Move[];
  outcomes: SkillOutcome[];
  /** Whether another script might do better, and what its writer should know. */
  mendable: boolean;
  account: string;
}

export function compileDraft(planner: Planner, { skill, reply, earlier, previous }: Draft): Compiled {
  const caller = planner.catalog[skill] as Caller;
  const read = typeof reply === "string" ? readScript(caller, reply) : readList(reply, earlier ?? 0);
  // In a session of turns a forbidden call fails by itself, since its maker can go on from there.
  const problem = read.problem ?? (earlier === undefined ? forbiddenIn(caller, read.moves) : undefined) ?? null;
  const moves = problem ? [] : read.moves;
  const before = new Map(previous?.moves.map(({ name }, at) => [name, previous.outcomes[at] as SkillOutcome]));
  const kept = [...unchanged(previous?.moves ?? [], moves, (name) => before.get(name)?.ending.status === "accepted")];
  const artifactOf = ({ itinerary, value }: SkillOutcome): Json => (itinerary as unknown as Json) ?? value;
  const artifacts = new Map(kept.map((name) => [name, artifactOf(before.get(name) as SkillOutcome)]));
  const pace = typeof reply !== "string" && earlier === undefined ? "in order" : undefined;
  return { plan: planner.computed(caller, moves, pace, artifacts), moves, kept, notes: read.notes ?? "", problem };
}

type Reading = { moves: Move[]; notes?: string; problem?: string };

function readScript(caller: Caller, reply: string): Reading {
  try {
    return { moves: parseScript(unfenced(reply), true).map((declaration) => moveOf(caller, declaration)) };
  } catch (error) {
    if (!(error instanceof ScriptError)) throw error;
    return { moves: [], problem: error.message };
  }
}

function readList(reply: Json, earlier: number): Reading {
  const { plan, notes } = isObject(reply) ? reply : ({} as Record<string, Json>);
  const { moves, unrun } = listedMoves(Array.isArray(plan) ? plan : [], earlier);
  const said = [typeof notes === "string" ? notes : "", unrun.length > 0 ? `Not run: ${unrun.join(", ")}.` : ""];
  const known = new Set([INPUT]);
  for (const move of moves) {
    const unknown = referencesOf(move).find((name) => !known.has(name));
    if (unknown) return { moves, problem: `${move.name} uses ${unknown}, which is not run before it.` };
    known.add(move.name);
  }
  return { moves, notes: said.join(" ").trim() };
}

function forbiddenIn(caller: Caller, moves: Move[]): string | undefined {
  const move = moves.find(({ command }) => !isBuiltIn(caller, command) && calleeOf(caller, command) === undefined);
  return move && `"${move.command}" is not an allowed skill. Choose from: ${caller.names.join(", ")}.`;
}

export function review(work: Work & Pick<Compiled, "kept"> & Pick<Draft, "previous">): Review {
  const { moves, outcomes, problem, previous, kept } = work;
  if (problem) {
    const account = `It was refused, and not run. ${problem}`;
    return { itinerary: report(work), moves, outcomes, ...previous, mendable: true, account };
  }
  const itinerary = report(work);
  const standing = new Set(kept);
  const dropped = (previous?.itinerary.executions ?? [])
    .filter(({ variable, skipped, superseded }) => superseded || !(skipped || standing.has(variable)))
    .map((execution) => ({ ...execution, superseded: true as const }));
  const gaveUp = moves.some(
    ({ command }, at) => command === CANNOT_COMPLETE && outcomes[at]?.ending.status === "failed",
  );
  return {
    itinerary: { ...itinerary, executions: [...dropped, ...itinerary.executions] },
    moves,
    outcomes,
    mendable: itinerary.status === "failed" && !gaveUp,
    account: describeVariables(variablesOf(moves, outcomes)) || "It was empty.",
  };
}
