/** Replay takes each route from the verdict that its event names. This checks that verdict against the artifact. */
import { asText, isObject } from "../../base/json.js";
import type { Event } from "../../core/events.js";
import { verdictsOf } from "../../core/routes.js";
import { ExpressionError } from "../../plan/expression.js";
import { CHOSEN_MIND } from "../../plan/plan.js";
import { verdictOf } from "../evaluate/answers.js";
import type { Run } from "../store/run.js";
import { complain, type Verification } from "./findings.js";

export async function checkRoute(
  run: Run,
  { path, verdict }: Extract<Event, { type: "routed" }>,
  found: Verification,
): Promise<void> {
  const node = run.state.index.nodes.get(path);
  const artifact = node?.outcome?.artifact;
  if (!node || !artifact || verdictsOf(node.step).length === 0) return;
  const output = await run.values.load(artifact);
  const given = await verdictOf(run, node, output).catch((error) => {
    if (!(error instanceof ExpressionError)) throw error;
    return null;
  });
  if (given === verdict) found.routes++;
  else complain(found, `${path} took the route for "${verdict}", but its artifact gives "${given}".`);
  if (isObject(output) && output[CHOSEN_MIND] !== undefined)
    found.choices.push({ step: path, mind: asText(output[CHOSEN_MIND]), basis: output.basis ?? null });
}
