/**
 * An orchestration as a plan. The pattern's loop of lanes is written out as a step for each, so that each has its own
 * policy and a failure can stop the rest. What follows the lanes is the pattern's own.
 */
import type { GateSource, Literal, PlanSource, StepSource } from "../../plan/source.js";
import { escapeHoles } from "../../plan/template.js";
import { checkOf } from "../contract/acceptance.js";
import type { Policy } from "../contract/permissions.js";
import { mutates } from "../contract/rules.js";
import type { Task } from "../contract/schemas.js";
import { shownChange } from "../diff.js";
import { type Blueprint, kindOf, type Lane, type Limits, type Orchestration } from "./orchestration.js";
import { judges, precedentsOf } from "./order.js";

export interface Means {
  /** The lanes work in worktrees. */
  files: boolean;
  policy: Policy | undefined;
  setup: string | undefined;
  /** The worker can change no file, so a lane is not failed for that. */
  idle: boolean;
}

const OWN = "inputs.orchestration";
const CHANGE = shownChange("'Too long to show. Read the changed files.'");

export function orchestrationPlan(
  task: string,
  orchestration: Orchestration,
  blueprint: Blueprint,
  means: Means,
): PlanSource {
  const { pattern, contract, lanes, unrolled, settings } = orchestration;
  const steps: Record<string, StepSource> = {
    ...(unrolled ? unroll(orchestration, blueprint, means) : blueprint.steps),
    conclusion: { value: blueprint.result },
  };
  const demands = lanes.flatMap((lane) => demandsOf(lane, unrolled && !settings.failFast));
  if (demands.length > 0) steps.verdict = { value: true, needs: "conclusion", gates: demands };
  const equip = (step: StepSource): StepSource =>
    step.ask && means.files ? { access: "read", commands: means.policy?.commands, ...step } : step;
  const frozen = orchestration as unknown as Literal;
  return {
    name: contract?.id ?? pattern,
    inputs: {
      task: { type: "string", default: task },
      ...(!unrolled && { lanes: { type: "array", default: [] } }),
      orchestration: { type: "object", const: frozen, default: frozen },
    },
    concurrency: settings.maxConcurrency,
    workspace: { setup: means.setup },
    steps: Object.fromEntries(Object.entries(steps).map(([id, step]) => [id, withLimits(equip(step), settings)])),
    result: "conclusion",
  };
}

export function withLimits(step: StepSource, { maxTurns, timeoutMs, retries }: Limits): StepSource {
  if (!step.ask) return step;
  return {
    ...step,
    ...(maxTurns !== undefined && { max_turns: maxTurns }),
    ...(timeoutMs !== undefined && { timeout: `${timeoutMs}ms` }),
    ...(retries !== undefined && { attempts: retries + 1 }),
  };
}

function unroll(orchestration: Orchestration, blueprint: Blueprint, means: Means): Record<string, StepSource> {
  const { pattern, lanes, taskContract } = orchestration;
  const { opening: _opening, slices: _slices, lanes: _lanes, reports: _reports, notes, ...closing } = blueprint.steps;
  const writers = lanes.filter(mutates);
  const checks = taskContract ? acceptanceGates(taskContract, writers.length > 0) : [];
  // On the last writer, a failed check is a reason to try again. It is only a verdict where no such lane is sure to run.
  const gated = writers.at(-1)?.required ? writers.at(-1) : undefined;
  const steps: Record<string, StepSource> = notes ? { notes } : {};
  for (const lane of lanes) {
    const before = precedentsOf(lane, orchestration);
    const checked = !mutates(lane) && writers.length > 0 && writers.every((writer) => before.includes(writer));
    const step = laneStep(lane, before, orchestration, blueprint, means);
    steps[lane.step] = {
      ...step,
      ...after(before, checked ? ["acceptance"] : []),
      ...(lane === gated && { gates: [...(step.gates ?? []), ...checks] }),
    };
  }
  if (taskContract) {
    const gates = gated ? [] : checks;
    steps.acceptance = {
      value: "branch",
      ...after(writers.length > 0 ? writers : lanes),
      ...(gates.length > 0 && { access: "read", gates }),
    };
  }
  steps.reports = { value: reportsOf(lanes, orchestration, blueprint), ...after(lanes) };
  // A contract may bring the synthesis that a fanout ends in.
  const synthesis = pattern === "fanout" && lanes.findLast(({ role, required }) => role === "synthesis" && required);
  const given = synthesis && `reports.filter(r, r.number == ${lanes.indexOf(synthesis) + 1})[0].report`;
  return { ...steps, ...closing, ...(given && { synthesis: { value: given } }) };
}

function laneStep(lane: Lane, before: Lane[], all: Orchestration, blueprint: Blueprint, means: Means): StepSource {
  const { pattern, contract, taskContract, lanes, settings } = all;
  const { ask, output, schema, keep, with: { missing } = {} } = blueprint.steps.lanes;
  const [kind, at] = [kindOf(lane), lanes.indexOf(lane)];
  const scope = `${OWN}.taskContract.scope`;
  const data = {
    ...(kind !== "writer" && { task: "inputs.task" }),
    ...(taskContract && {
      terms: {
        ...Object.fromEntries(
          Object.entries(taskContract.scope)
            // A derived slice holds the summary already.
            .filter(([key, value]) => value.length > 0 && !(key === "summary" && lane.slice.includes(`${value}`)))
            .map(([key]) => [key, `${scope}.${key}`]),
        ),
        acceptance: `${OWN}.taskContract.acceptance.map(a, a.description + (has(a.verification.manual) ? ' ' + a.verification.manual : ''))`,
        ...(taskContract.requiresAdr && { needsDecisionRecord: true }),
      },
    }),
    slice: `${OWN}.lanes[${at}].slice`,
  };
  const step: StepSource = {
    ...(contract ? blueprint.kinds[kind] : { ask }),
    keep,
    tolerate: !lane.required || !settings.failFast || undefined,
  };
  // Whoever judges a change is shown it, and not its maker's account. A reviewer hears no other opinion either.
  const change = judges(lane) && lanes.some(mutates) && CHANGE;
  if (kind === "reviewer") return { ...step, with: { ...data, ...change } };

  const heard = change ? before.filter((other) => !mutates(other)) : before;
  const handed = reportsOf(heard, all, blueprint);
  const apart = pattern === "expert-pool" && kind === "reader" && lane.role !== "synthesis";
  step.with = {
    ...data,
    ...change,
    ...(heard.length > 0 &&
      !apart && { earlier: pattern === "pipeline" && lane.role !== "synthesis" ? `${handed}.slice(-1)` : handed }),
    ...(missing && { missing: `cel.bind(index, ${at}, ${missing})` }),
  };
  if (kind === "reader") return isShaped(lane, blueprint) ? { ...step, output, schema } : step;
  const { write = [], protect = [] } = means.policy ?? {};
  return {
    ...step,
    access: "write",
    write: write.length > 0 ? write.map(escapeHoles) : undefined,
    allow_empty: means.idle || undefined,
    gates: [{ protect: [".harness", ...protect.map(escapeHoles)] }],
  };
}

/** Whether it answers in the pattern's shape, and not in text. */
function isShaped(lane: Lane, { steps: { lanes } }: Blueprint): boolean {
  return kindOf(lane) === "reader" && lane.role !== "synthesis" && (lanes.output ?? lanes.schema) !== undefined;
}

/** Waits for these lanes, and is skipped if a required one has not passed. */
function after(lanes: Lane[], steps: string[] = []): Pick<StepSource, "needs" | "when"> {
  const required = [...lanes.flatMap(({ required, step }) => (required ? step : [])), ...steps];
  return {
    needs: lanes.length > 0 ? lanes.map(({ step }) => step) : undefined,
    when: required.map((step) => `outcome(${step}).status == 'accepted'`).join(" && ") || undefined,
  };
}

const REVIEW_AS_REPORT = `{'report': r.summary,
'stance': {'pass': 'support', 'block': 'oppose', 'needs-human': 'unsure'}[r.decision],
'findings': r.findings.map(f, {'claim': f.evidence, 'evidence': f.?file.orValue('')})}`;

/** The expression for what these lanes have given, as the pattern's later steps take it. */
function reportsOf(some: Lane[], { lanes }: Orchestration, blueprint: Blueprint): string {
  const lists = some.map((lane) => {
    const at = lanes.indexOf(lane);
    const body = kindOf(lane) === "reviewer" ? REVIEW_AS_REPORT : isShaped(lane, blueprint) ? "r" : "{'report': r}";
    return `[dyn(latest(${lane.step}))].map(r, r != null, merge({'number': ${at + 1}, 'lane': ${OWN}.lanes[${at}].title}, ${body}))`;
  });
  return `flatten([${lists.join(", ")}])`;
}

/** These are asked last, and by no model: every reviewer is heard, and a resume cannot ask a block away. */
function demandsOf(lane: Lane, tolerated: boolean): GateSource[] {
  const { step, laneId, required } = lane;
  const passed = { assert: `outcome(${step}).status == 'accepted'`, message: `The lane ${laneId} did not pass.` };
  const decided = (decision: string, message: string): GateSource => {
    return {
      assert: `latest(${step}).?decision != '${decision}'`,
      message: `The lane ${laneId} ${message}. A retry does not ask it again.`,
    };
  };
  return [
    ...(tolerated && required ? [passed] : []),
    ...(kindOf(lane) === "reviewer"
      ? [decided("block", "blocks the work"), decided("needs-human", "says that a person must decide")]
      : []),
  ];
}

function acceptanceGates({ acceptance }: Task, writes: boolean): GateSource[] {
  const commands = new Set(acceptance.flatMap((criterion) => checkOf(criterion, writes).command ?? []));
  return [...commands].map((command) => ({ command: escapeHoles(command) }));
}
