/** A stage of a pipeline as a step of a plan. */
import type { StepSource } from "../../plan/source.js";
import { escapeHoles } from "../../plan/template.js";
import { shownChange } from "../diff.js";
import { judges, type Role, type Stage } from "./definitions.js";
import { ACCOUNT, ADVICE, FOUND_IN_DIFF, FOUND_IN_FILES, REVIEW } from "./handoffs.js";

/** What the user asks for. These are the plan's inputs, so that their text is never read as a plan's. */
export type Request = {
  objective: string;
  constraints: string;
  done: string;
  findings: string;
  allowed: string[];
  forbidden: string[];
};

export interface Terms {
  request: Request;
  checks: string[];
  setup?: string;
  network?: string[];
  /** Who mends what the reviewers and the checks find, and how often. */
  fixing?: { fixer: Role; cycles: number };
  /** The branch begins with earlier work. */
  continued: boolean;
}

const CHANGE = shownChange(
  "'Too long to show. Read it a file at a time, with: git diff ' + branch.base + ' HEAD -- FILE'",
);

export function stepOf({ role, each, touching }: Stage, earlier: Stage[], terms: Terms): StepSource {
  const { request, continued } = terms;
  const step: StepSource = {
    ask: taskOf(role, terms, each !== undefined),
    worker: role.worker,
    when: touching && `branch.files.exists(f, f.matches(${JSON.stringify(`(?i)${touching}`)}))`,
  };
  const given = request.findings ? { findings: "inputs.findings" } : {};
  if (judges(role)) {
    const changed = continued || earlier.some((stage) => stage.role.kind === "writer");
    // Neither a writer's account nor another reviewer's opinion is among its data.
    const data = changed ? CHANGE : {};
    const gates = changed ? FOUND_IN_DIFF : FOUND_IN_FILES;
    return { ...step, access: "read", with: { ...given, ...data }, schema: REVIEW, gates };
  }
  const handed = earlier.flatMap(({ role: { kind, name } }) => (kind === "writer" ? [] : [[name, `latest(${name})`]]));
  step.with = { ...given, ...Object.fromEntries(handed) };
  if (role.kind === "adviser") return { ...step, access: "read", schema: ADVICE };
  return {
    ...step,
    // With `carry`, the steps go one at a time, and the first that fails ends them.
    ...(each && { each: `${each}.steps`, carry: {}, allow_empty: true }),
    write: "{{ inputs.allowed }}",
    schema: ACCOUNT,
    gates: [{ protect: "{{ inputs.forbidden }}" }],
  };
}

/** A writer's task starts with what it is to change, since that line becomes the subject of its commit. */
function taskOf({ name, kind, ask }: Role, { request, checks }: Terms, stepwise: boolean): string {
  const writes = kind === "writer";
  const charge = `You are the team's ${name.replaceAll("_", " ")}. ${escapeHoles(ask.trim())}`;
  const objective = "The objective: {{ inputs.objective }}";
  const opening = stepwise
    ? ["{{ item.action }}", "That step of the plan is all that you are to do now.", charge, objective]
    : writes
      ? ["{{ inputs.objective }}", `That is the objective. ${charge}`]
      : [charge, objective];
  return [
    ...opening,
    request.constraints && "Constraints: {{ inputs.constraints }}",
    request.done && "It is done when: {{ inputs.done }}",
    writes &&
      checks.length > 0 &&
      `The team's work must pass: ${escapeHoles(checks.join("; "))}\nExisting tests, and the settings of these checks, are protected unless excepted below. You may add test files.`,
    !writes && request.allowed.length > 0 && "In scope: {{ inputs.allowed.join(', ') }}",
    !writes && request.forbidden.length > 0 && "Out of scope: {{ inputs.forbidden.join(', ') }}",
  ]
    .filter(Boolean)
    .join("\n\n");
}
