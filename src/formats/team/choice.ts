/** Which pipeline a team takes. Risk is put above size by a rule in which no model has a say. */
import type { Definitions, Pipeline, Stage } from "./definitions.js";
import type { Request } from "./stages.js";

/** The pipelines that a run may take. If there are several, a model's classification picks one. */
export interface Choice {
  pipelines: Pipeline[];
  reason?: string;
}

const CLASSES = ["TRIVIAL", "STANDARD", "COMPLEX", "HIGH_RISK", "HEAVY"];

/** The edges of a word, which in a path may be an underscore. A plan's patterns cannot look ahead. */
const [START, END] = ["(?:^|[^a-z])", "(?:[^a-z]|$)"];

/** Matches words in an objective, and parts of a path, in any case. "Author" and "secretary" are not among them. */
const RISKY = [
  `${START}o?auth((ori[sz]|[a-np-z]|o[a-qs-z])[a-z]*|${END})|(log_?-?in|sign_?-?(in|up))${END}|passw(or)?d|credential|permission`,
  `${START}(jwt|sso|saml|rbac|acl|csrf|2fa|mfa|pii|gdpr|hipaa|ssn)${END}|access.control|(session|access).(token|cookie)`,
  `payment|payout|billing|refund|invoic[a-z]*|stripe${END}|paypal|credit.card`,
  `migrat[a-z]*|(alter|drop).(table|column)|(database|db).schema|[.]sql${END}`,
  `tenan(t|cy)|encrypt|decrypt|secret(([b-z]|a[a-qs-z])[a-z]*|${END})|api.key|(personal|sensitive).data`,
].join("|");

/** Why the work is high in risk, if its objective or its scope says so. */
export function riskOf(objective: string, allowed: string[]): string | undefined {
  const find = (text: string): string | undefined =>
    new RegExp(RISKY, "i").exec(text)?.[0].replace(/^[\W_]|[\W_]$/g, "");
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
