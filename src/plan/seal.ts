/** The last pass over a step, which hashes it. */
import { sha256 } from "../base/hash.js";
import { withoutUndefined } from "../base/json.js";
import type { Action, Step } from "./plan.js";

type Parts = Omit<Step, "id" | "hash" | "briefHash" | "action">;

export function seal(id: string, action: Action, parts: Parts): Step {
  const { schema, vote, bestOf, access, write, tools } = parts;
  const sampling = vote || bestOf ? [vote, bestOf?.count, bestOf?.judge.hash] : [];
  const reach = access || tools ? [access, write, tools] : [];
  const briefHash = sha256(JSON.stringify([essenceOf(action), schema, ...sampling, ...reach]));
  const rest = withoutUndefined(parts);
  return { id, hash: sha256(JSON.stringify([id, briefHash, rest])), briefHash, action, ...rest };
}

/** A step that works for another, as a check or a judge. What it names is a dependency of that other step. */
export function sealInner(id: string, action: Action, parts: Partial<Parts>): Step {
  return seal(id, action, { uses: [], needs: [], gates: [], attempts: 1, escalate: [], capabilities: [], ...parts });
}

/** An action as it is hashed: a nested plan stands as the hashes of its steps, and without its descriptions. */
function essenceOf(action: Action): unknown {
  if (!("plan" in action)) return action;
  const { inputs, budget, steps, result } = action.plan;
  const undescribed = Object.entries(inputs).map(([name, schema]) => [name, { ...schema, description: undefined }]);
  return [action.verb, undescribed, budget, steps.map(({ hash }) => hash), result];
}
