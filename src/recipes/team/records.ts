/** What a team did, read from its run's journal. */
import { BelayError } from "../../base/errors.js";
import { sha256 } from "../../base/hash.js";
import type { Json } from "../../base/json.js";
import { nestedPlan } from "../../core/graph.js";
import type { Entry } from "../../core/records.js";
import { TEAM } from "../../engine/load/formats.js";
import type { Source } from "../../engine/load/plans.js";
import { entriesOf } from "../../engine/store/history.js";
import type { Run } from "../../engine/store/run.js";
import type { Handoff } from "../../formats/team/handoffs.js";
import type { Expression, Plan, Step } from "../../plan/plan.js";

/** One run of a role, or of the final gate. */
export interface Visit {
  /** Its path, for `belay show`. */
  step: string;
  /** The round of review, from 0, if it is part of one. */
  round: number | null;
  status: "SUCCESS" | "BLOCKED" | "FAILED";
  reason: string | null;
}

export interface RoleRecord extends Visit {
  role: string;
  id: string;
  writes: boolean;
  worker: string | null;
  handoff: Handoff | null;
  /** Why each of its refused answers was refused. */
  refusals: string[];
}

export interface TeamReport {
  /** Null until it is classified. For `belay delegate`, the role. */
  pipeline: string | null;
  /** Why that pipeline, unless it was named. */
  reason: string | null;
  records: RoleRecord[];
  gates: Visit[];
  /** Those of the final gate. Null if there is no final gate. */
  checks: string[] | null;
  maxCycles: number;
}

export function runId(tag: string, time: number, random: number): string {
  return `orch-run-${tag}-${time.toString(36)}-${random.toString(36).padStart(4, "0").slice(-4)}`;
}

export async function reportOf(run: Run): Promise<TeamReport> {
  const { root, source } = run.state;
  if (((await run.values.load(source)) as unknown as Source).format !== TEAM)
    throw new BelayError("BAD_INPUT", `Run ${run.id} is not a team's. See it with \`belay status ${run.id}\`.`);
  const records: RoleRecord[] = [];
  const gates: Visit[] = [];
  for (const { name, step } of leavesOf(root.plan)) {
    for (const history of await executionsOf(run, name, step)) {
      if (step.action.verb === "ask") records.push(await recordOf(run, step, history));
      else if (step.id === "final_gate") gates.push(visitOf(history));
    }
  }
  const { pipeline, reason, body } = await routeOf(run);
  const gate = body && [...leavesOf(body)].find(({ step }) => step.id === "final_gate")?.step;
  return {
    pipeline,
    reason,
    records: records.sort(byRound),
    gates,
    checks: gate?.gates.flatMap((check) => (check.kind === "command" ? check.command.written : [])) ?? null,
    maxCycles: (body?.steps.find(({ id }) => id === "cycle")?.loop?.repeat ?? 1) - 1,
  };
}

export function byRound(a: Visit, b: Visit): number {
  return (a.round ?? -1) - (b.round ?? -1);
}

/** The history of each time that a step was done. */
async function executionsOf(run: Run, name: string, { loop }: Step): Promise<Entry[][]> {
  const byPath = new Map<string, Entry[]>();
  for await (const entries of entriesOf(run, name)) {
    for (const entry of entries) {
      if (loop && entry.index === undefined) continue;
      // A retry begins the rounds again, and the later ones of the try before it no longer stand.
      for (const path of byPath.keys()) if ((roundOf(path) ?? 0) > (roundOf(entry.path) ?? 0)) byPath.delete(path);
      byPath.set(entry.path, [...(byPath.get(entry.path) ?? []), entry]);
    }
  }
  return [...byPath.values()].filter((history) => !["rejected", "skipped"].includes((history.at(-1) as Entry).status));
}

export function* leavesOf(plan: Plan, prefix = ""): Generator<{ name: string; step: Step }> {
  for (const step of plan.steps) {
    const inner = nestedPlan(step);
    if (inner) yield* leavesOf(inner, `${prefix}${step.id}.`);
    else yield { name: prefix + step.id, step };
  }
}

/** The pipeline that the run took, which is known before the run has a result. */
async function routeOf({ state, values }: Run): Promise<Pick<TeamReport, "pipeline" | "reason"> & { body?: Plan }> {
  const { plan, slots } = state.root;
  const classification = slots.get("classification");
  if (!classification) {
    const { pipeline, reason } = (plan.result as Expression).source as { pipeline: string; reason: string };
    return { pipeline: JSON.parse(pipeline), reason: JSON.parse(reason), body: plan };
  }
  if (!classification.latest) return { pipeline: null, reason: null };
  const { pipeline, reason } = (await values.load(classification.latest)) as { pipeline: string; reason: string };
  return { pipeline, reason, body: nestedPlan(plan.steps.find(({ id }) => id === pipeline.toLowerCase()) as Step) };
}

async function recordOf(run: Run, { id: role, access }: Step, history: Entry[]): Promise<RoleRecord> {
  const { path, status, output } = history.at(-1) as Entry;
  const answer: Json = status === "accepted" && output ? await run.values.load(output) : null;
  const alone = run.state.root.plan.name === "delegate";
  return {
    role: `DSH_${role.toUpperCase()}`,
    id: alone ? run.id : runId(role, run.state.startedAt, Number.parseInt(sha256(`${run.id} ${path}`).slice(0, 8), 16)),
    writes: access === "write",
    worker: history.findLast(({ worker }) => worker)?.worker ?? null,
    ...visitOf(history),
    handoff: answer as Handoff | null,
    refusals: history.flatMap((entry) => (entry.status === "rejected" ? (entry.reason ?? "") : [])),
  };
}

function visitOf(history: Entry[]): Visit {
  const { path, status, reason = null } = history.at(-1) as Entry;
  const word = status === "accepted" ? "SUCCESS" : status === "blocked" ? "BLOCKED" : "FAILED";
  return { step: path, round: roundOf(path), status: word, reason };
}

function roundOf(path: string): number | null {
  const [, round] = /\bcycle\[(\d+)\]/.exec(path) ?? [];
  return round === undefined ? null : Number(round);
}
