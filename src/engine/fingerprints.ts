/** Hashes that say whether something has changed. */
import { createHash } from "node:crypto";
import { sha256 } from "../base/hash.js";
import { stepsIn, vertexOf } from "../core/graph.js";
import { slotOf } from "../core/scopes.js";
import { type Artifact, identityOf, type Node, type Outcome, type Scope } from "../core/state.js";
import type { Step } from "../plan/plan.js";
import { itemEntries } from "./history.js";
import type { Run } from "./run.js";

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
  for (let at: Node | undefined = node; at?.parent !== undefined; at = at.parent) {
    const scope = at.parent;
    if (scope.kind !== "scope") continue;
    for (const id of predecessorsOf(scope, at.step)) {
      const { status, inputs, artifact } = slotOf(scope, id).outcome as Outcome;
      parts.push(
        `${vertexOf(scope.plan, id).step.briefHash} ${status} ${identityOf(inputs)} ${await hashOf(run, artifact)}`,
      );
    }
  }
  return sha256(parts.join("\n"));
}

function predecessorsOf(scope: Scope, step: Step): string[] {
  const { sources } = vertexOf(scope.plan, step.id);
  return sources.length === 0 ? step.needs : [...step.needs, ...sources];
}

/** Only a loop around a model is ended early for repeating itself. One around a command may be waiting for the world. */
export function asksModel(step: Step): boolean {
  return [...stepsIn(step)].some((inner) => inner.action.verb === "ask");
}
