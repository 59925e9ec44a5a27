/** Which pipeline a team takes. Risk is put above size by a rule in which no model has a say. */
import type { Definitions, Pipeline, Stage } from "./definitions.js";
import type { Request } from "./stages.js";

/** The pipelines that a run may take. If there are several, a model's classification picks one. */
export interface Choice {
  pipelines: Pipeline[];
  reason?: string;
}

const CLASSES = ["TRIVIAL", "STANDARD", "COMPLEX", "HIGH_RISK", "HEAVY"];

/** Matches words in an objective, and parts of a path, in any case. */
const RISKY = [
  "(?<![a-z])o?auth(?!or(?!i[sz]))[a-z]*|log_?-?in(?![a-z])|sign_?-?(in|up)(?![a-z])|passw(or)?d|credential|permission",
  "(?<![a-z])(jwt|sso|saml|rbac|acl|csrf|2fa|mfa|pii|gdpr|hipaa|ssn)(?![a-z])|access.control|(session|access).(token|cookie)",
  "payment|payout|billing|refund|invoic[a-z]*|stripe(?![a-z])|paypal|credit.card",
  String.raw`migrat[a-z]*|(alter|drop).(table|column)|(database|db).schema|\.sql(?![a-z])`,
  "tenan(t|cy)|encrypt|decrypt|secret(?!ar)|api.key|(personal|sensitive).data",
].join("|");

/** Why the work is high in risk, if its objective or its scope says so. */
export function riskOf(objective: string, allowed: string[]): string | undefined {
  const find = (text: string): string | undefined => new RegExp(RISKY, "i").exec(text)?.[0];
  const [said, scoped] = [find(objective), find(allowed.join(" "))];
  if (!said && !scoped) return undefined;
  return `The ${said ? "objective" : "allowed scope"} says "${said ?? scoped}", and risk outranks size.`;
}

export function choose(definitions: Definitions, named: string | undefined, { objective, allowed }: Request): Choice {
  if (named !== undefined) return { pipelines: [definitions.pipeline(named)] };
  const reason = riskOf(objective, allowed);
  if (reason) return { pipelines: [definitions.pipeline("HIGH_RISK")], reason };
  // What the objective hides and the model misses still shows in the files that are changed.
  const guard: Stage = { role: definitions.role("security_reviewer"), touching: RISKY };
  const guarded = ({ name, stages }: Pipeline): Pipeline => {
    if (stages.some(({ role }) => role.name === guard.role.name)) return { name, stages };
    const at = stages.at(-1)?.role.kind === "verifier" ? -1 : stages.length;
    return { name, stages: [...stages.slice(0, at), guard, ...stages.slice(at)] };
  };
  return { pipelines: CLASSES.map((name) => guarded(definitions.pipeline(name))) };
}

export function writes({ stages }: Pipeline): boolean {
  return stages.some(({ role }) => role.kind === "writer");
}

/** Whether it ends at the final gate. One that does not only reports. */
export function isGated(pipeline: Pipeline): boolean {
  return writes(pipeline) || pipeline.stages.some(({ role }) => role.kind === "verifier");
}
