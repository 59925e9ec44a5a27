import { BelayError, type Fault } from "../../base/errors.js";
import type { JsonObject } from "../../base/json.js";
import { suggest } from "../../base/words.js";
import type { Plan } from "../../plan/plan.js";
import { loadShapes } from "../evaluate/answers.js";

/** Checks what was given against a plan's `inputs`, and fills in the defaults. `at` is where it was given. */
export async function resolveInputs(plan: Plan, given: JsonObject, at: "inputs" | "with"): Promise<JsonObject> {
  const declared = Object.keys(plan.inputs);
  const faults: Fault[] = Object.keys(given)
    .filter((name) => !declared.includes(name))
    .map((name) => ({ at: `${at}.${name}`, message: "the plan has no such input", fix: suggest(name, declared) }));
  const inputs: JsonObject = {};
  for (const [name, schema] of Object.entries(plan.inputs)) {
    const value = Object.hasOwn(given, name) ? given[name] : undefined;
    const how = at === "with" ? `under \`with\`` : `with --input ${name}=VALUE`;
    if (value !== undefined) {
      const verdict = (await loadShapes()).checkShape(schema, value);
      if (verdict.result !== "pass")
        faults.push({
          at: `${at}.${name}`,
          message: verdict.reason.replace(/^The answer/, "it"),
          fix: `Give another ${how}.`,
        });
      inputs[name] = value;
    } else if (schema.default !== undefined) {
      inputs[name] = schema.default;
    } else {
      faults.push({ at: `${at}.${name}`, message: "it is missing, and has no default", fix: `Give it ${how}.` });
    }
  }
  if (faults.length > 0) throw new BelayError("BAD_INPUT", `The inputs of ${plan.name} are not right:`, { faults });
  return inputs;
}
