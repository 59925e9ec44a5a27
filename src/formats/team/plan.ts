/** A team as a plan: stages in order, then rounds of review, final gate and fix. */

import { count } from "../../base/words.js";
import type { PlanSource, StepSource } from "../../plan/source.js";
import { escapeHoles } from "../../plan/template.js";
import { type Choice, isGated, writes } from "./choice.js";
import { judges, type Pipeline, type Role, type Stage } from "./definitions.js";
import { BLOCKS } from "./handoffs.js";
import { stepOf, type Terms } from "./stages.js";

type Named = [name: string, step: StepSource];

const TEXT = { type: "string", maxLength: 20_000 };
const INPUTS = {
  objective: TEXT,
  constraints: TEXT,
  done: TEXT,
  findings: TEXT,
  allowed: "string[]",
  forbidden: "string[]",
};

export function teamPlan(name: string, { pipelines, reason }: Choice, terms: Terms): PlanSource {
  const plan: PlanSource = { name, inputs: INPUTS, workspace: { setup: terms.setup, network: terms.network } };
  const [only] = pipelines;
  if (only && pipelines.length === 1) return { ...plan, ...bodyOf(only, JSON.stringify(reason ?? null), terms) };

  const classification = { use: "belay:team/classify", with: { objective: "inputs.objective" } };
  const bodies = pipelines.map((pipeline): Named => {
    const when = `classification.pipeline == '${pipeline.name}'`;
    return [pipeline.name.toLowerCase(), { when, ...bodyOf(pipeline, "classification.reason", terms) }];
  });
  return {
    ...plan,
    steps: { classification, ...Object.fromEntries(bodies) },
    result: `[${bodies.map(([id]) => `latest(${id})`).join(", ")}].filter(r, r != null)[0]`,
  };
}

/** `reason` is an expression. */
function bodyOf(pipeline: Pipeline, reason: string, terms: Terms): Pick<StepSource, "steps" | "result"> {
  const { stages } = pipeline;
  const gated = isGated(pipeline);
  const fixing = writes(pipeline) ? terms.fixing : undefined;
  // The judges at the end see the finished change, and see it again after each fix.
  const once = gated ? stages.slice(0, stages.findLastIndex(({ role }) => !judges(role)) + 1) : stages;
  const steps = once.map((stage, at): Named => [stage.role.name, stepOf(stage, once.slice(0, at), terms)]);
  const round = gated ? roundOf(pipeline, once, { ...terms, fixing }) : [];
  if (fixing) {
    const cycle = inOrder([[fixing.fixer.name, fixOf(fixing.fixer, terms)], ...round]);
    steps.push(["cycle", { repeat: fixing.cycles + 1, until: isClear("output"), steps: cycle, result: "standing" }]);
  } else steps.push(...round);
  return {
    steps: inOrder(steps),
    result: {
      pipeline: JSON.stringify(pipeline.name),
      reason,
      handoffs: Object.fromEntries(once.map(({ role: { name } }) => [name, `latest(${name})`])),
      findings: fixing ? "cycle.findings" : findingsOf(stages.slice(gated ? once.length : 0)),
      cycles: fixing ? "cycle.number" : 0,
      checks: JSON.stringify(terms.checks),
      verified: terms.checks.length > 0,
    },
  };
}

/** The judges that follow `once`, the final gate, and what stands after them. */
function roundOf(pipeline: Pipeline, once: Stage[], terms: Terms): Named[] {
  const { checks, fixing } = terms;
  const stages = pipeline.stages.slice(once.length);
  const reviews = stages.map((stage, at): Named => {
    const step = stepOf(stage, once, terms);
    if (stage.role.kind !== "verifier" || at === 0) return [stage.role.name, step];
    // A verifier is not paid for while a fix is owed.
    const clear = `!${findingsOf(stages.slice(0, at))}.exists(f, ${BLOCKS})`;
    return [stage.role.name, { ...step, when: step.when ? `${step.when} && ${clear}` : clear }];
  });
  const gate: StepSource = {
    value: "branch.head",
    access: "read",
    gates: [
      ...(writes(pipeline) ? [{ assert: "size(branch.files) > 0", message: "Nothing has been changed." }] : []),
      ...checks.map((check) => ({ command: escapeHoles(check) })),
    ],
    ...(fixing && { routes: { failed: "standing" }, then: "standing" }),
  };
  const standing: StepSource = {
    value: {
      number: fixing ? "index" : 0,
      findings: findingsOf(stages),
      failed_check: "outcome(final_gate).status == 'accepted' ? null : outcome(final_gate).reason",
    },
    gates: [
      fixing
        ? {
            assert: `index < ${fixing.cycles} || ${isClear("output")}`,
            message: `a blocking finding or a failed check remains after ${count(fixing.cycles, "fix cycle")}`,
          }
        : { assert: isClear("output"), message: "a blocking finding remains" },
    ],
  };
  return [...reviews, ["final_gate", gate], ["standing", standing]];
}

/** It is given what stood at the end of the last round, and nothing else. */
function fixOf(fixer: Role, terms: Terms): StepSource {
  const step = stepOf({ role: fixer }, [], terms);
  return {
    ...step,
    ask: `Resolve what round {{ index }} of review found.\n\n${step.ask}`,
    when: "index > 0",
    with: { findings: `previous.findings.filter(f, ${BLOCKS})`, failed_check: "previous.failed_check" },
  };
}

function findingsOf(stages: Stage[]): string {
  const lists = stages.flatMap(({ role }) => (judges(role) ? `latest(${role.name}).?findings.orValue([])` : []));
  return `flatten([${lists.join(", ")}])`;
}

function isClear(standing: string): string {
  return `(${standing}.failed_check == null && !${standing}.findings.exists(f, ${BLOCKS}))`;
}

function inOrder(steps: Named[]): Record<string, StepSource> {
  return Object.fromEntries(steps.map(([name, step], at) => [name, { ...step, needs: steps[at - 1]?.[0] }]));
}
