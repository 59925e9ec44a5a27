/** Hashes that say whether something has changed. */
import { createHash } from "node:crypto";
import { sha256 } from "../../base/hash.js";
import { reachedFrom, vertexOf } from "../../core/graph.js";
import { isSequential } from "../../core/loops.js";
import { addMarks } from "../../core/nodes.js";
import { type Artifact, identityOf } from "../../core/records.js";
import { slotOf } from "../../core/scopes.js";
import type { Node, Outcome, Scope } from "../../core/state.js";
import type { Step } from "../../plan/plan.js";
import type { Vertex } from "../../plan/vertex.js";
import { itemEntries } from "../store/history.js";
import type { Run } from "../store/run.js";

const ofLists = new WeakMap<Artifact, Promise<string>>();

export function hashOf(run: Run, artifact: Artifact | undefined): string | Promise<string> {
  if (artifact === undefined || "at" in artifact) return artifact?.hash ?? "";
  const known = ofLists.get(artifact);
  if (known) return known;
  const computed = (async () => {
    const hash = createHash("sha256");
    for await (const entries of itemEntries(run, artifact)) {
      for (const { output, inputs } of entries) hash.update(`${await hashOf(run, output)}:${identityOf(inputs)};`);
    }
    return hash.digest("hex");
  })();
  ofLists.set(artifact, computed);
  return computed;
}

export function hasPredecessors(node: Node): boolean {
  for (let at: Node | undefined = node; at?.parent !== undefined; at = at.parent) {
    if (at.parent.kind === "scope" && predecessorsOf(at.parent, at.step).length > 0) return true;
  }
  return false;
}

/** Of the steps that a node, or a plan around it, runs after without taking their artifacts. */
export async function predecessorsHash(run: Run, node: Node): Promise<string> {
  const parts: string[] = [];
  // What led back to a step with `keep` is no reason to do it again.
  for (let at: Node | undefined = node; at?.parent !== undefined && !at.step.keep; at = at.parent) {
    const scope = at.parent;
    if (scope.kind !== "scope") continue;
    for (const id of predecessorsOf(scope, at.step)) parts.push(await fingerprintOf(run, scope, id));
  }
  return sha256(parts.join("\n"));
}

/**
 * Of the files that a step with access is sure to be given: the run's base, and the changes of all that it comes after.
 * The head would not do, since it also moves with work that comes later or beside it.
 */
export async function filesHash(run: Run, node: Node): Promise<string> {
  let marks = 0;
  for (let at = node; at.parent !== undefined; at = at.parent) {
    const { parent } = at;
    if (parent.kind === "loop" && isSequential(parent.step)) marks = addMarks(marks, parent.mark);
    if (parent.kind !== "scope") continue;
    for (const id of reachedFrom(parent.plan, [at.step.id], "upstream"))
      marks = addMarks(marks, slotOf(parent, id).outcome?.mark);
  }
  return `${await (await run.site.repository()).treeOf(run.state.branch?.base as string)} ${marks}`;
}

const ofOutcomes = new WeakMap<Outcome, string>();

/** Of what a settled step did, and of what it ran after in turn. */
async function fingerprintOf(run: Run, scope: Scope, id: string): Promise<string> {
  const outcome = slotOf(scope, id).outcome as Outcome;
  const known = ofOutcomes.get(outcome);
  if (known) return known;
  const { step } = vertexOf(scope.plan, id);
  const { status, inputs, artifact, items } = outcome;
  const parts = [step.briefHash, status, identityOf(inputs), await hashOf(run, items ?? artifact)];
  for (const before of predecessorsOf(scope, step)) parts.push(await fingerprintOf(run, scope, before));
  const fingerprint = sha256(parts.join(" "));
  ofOutcomes.set(outcome, fingerprint);
  return fingerprint;
}

const awaited = new WeakMap<Vertex, boolean>();

/** Of all that was done in a nested plan, if a step runs after it: its result alone does not show what its commands did. */
export async function traceOf(run: Run, scope: Scope): Promise<string | undefined> {
  let wanted = false;
  for (let at: Node | undefined = scope; at?.parent !== undefined && !wanted; at = at.parent) {
    const { parent, step }: Node = at;
    if (parent?.kind !== "scope") continue;
    const vertex = vertexOf(parent.plan, step.id);
    const follows = (id: string): boolean => predecessorsOf(parent, vertexOf(parent.plan, id).step).includes(step.id);
    wanted = awaited.get(vertex) ?? vertex.downstream.some(follows);
    awaited.set(vertex, wanted);
  }
  if (!wanted) return undefined;
  const parts: string[] = [];
  for (const id of scope.slots.keys()) parts.push(await fingerprintOf(run, scope, id));
  return sha256(parts.join(" "));
}

function predecessorsOf(scope: Scope, step: Step): string[] {
  const { sources } = vertexOf(scope.plan, step.id);
  return sources.length === 0 ? step.needs : [...step.needs, ...sources];
}
