/** Replay takes each route from the verdict that its event names. This checks that verdict against the artifact. */
import { asText, isObject, type Json } from "../base/json.js";
import type { Event, Started } from "../core/events.js";
import type { Artifact } from "../core/records.js";
import { verdictsOf } from "../core/routes.js";
import type { Node } from "../core/state.js";
import { ExpressionError } from "../plan/expression.js";
import { CHOSEN_MIND } from "../plan/plan.js";
import { verdictOf } from "./answers.js";
import type { Run } from "./run.js";

/** What a mind-decider chose, and why. */
export interface MindChoice {
  step: string;
  mind: string;
  basis: Json;
}

export interface RouteFindings {
  problems: string[];
  /** How many were found to follow from their step's artifact. */
  routes: number;
  choices: MindChoice[];
}

/** Gives what to call after each commit that the run replays. */
export function watchRoutes(run: Run, found: RouteFindings): () => Promise<void> {
  const routed: { node: Node; artifact: Artifact; verdict: string | undefined }[] = [];
  run.foresee = (event: Event | Started) => {
    if (event.type !== "routed") return;
    const node = run.state.index.nodes.get(event.path);
    const artifact = node?.outcome?.artifact;
    if (!node || !artifact || verdictsOf(node.step).length === 0) return;
    // Any other name may have moved on by the end of the commit.
    if ((node.step.routeOn?.names ?? []).every((name) => name === "output"))
      routed.push({ node, artifact, verdict: event.verdict });
  };
  return async () => {
    for (const { node, artifact, verdict } of routed.splice(0)) {
      const output = await run.values.load(artifact);
      const given = await verdictOf(run, node, output).catch((error) => {
        if (!(error instanceof ExpressionError)) throw error;
        return null;
      });
      if (given === verdict) found.routes++;
      else found.problems.push(`${node.path} took the route for "${verdict}", but its artifact gives "${given}".`);
      if (isObject(output) && output[CHOSEN_MIND] !== undefined)
        found.choices.push({ step: node.path, mind: asText(output[CHOSEN_MIND]), basis: output.basis ?? null });
    }
  };
}
