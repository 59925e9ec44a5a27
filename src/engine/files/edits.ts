/** A commit cannot be taken off a run's branch, so a plan may not be edited from under one. */
import { BelayError } from "../../base/errors.js";
import { nestedPlan, reachedFrom } from "../../core/graph.js";
import type { Plan, Step } from "../../plan/plan.js";
import { entriesOf } from "../store/history.js";
import type { Run } from "../store/run.js";

/** `edited` gives what a top-level step has become, or nothing if it is dropped. */
export async function refuseEditUnderWork(
  run: Run,
  edited: (id: string) => Step | undefined,
  retry: boolean,
): Promise<void> {
  const { branch, root } = run.state;
  if (!branch || branch.head === branch.base) return;
  const unfinished = (id: string): boolean =>
    retry && Boolean(root.slots.get(id)?.node ?? root.slots.get(id)?.outcome?.redo);
  for (const name of undercut(root.plan, edited, unfinished)) {
    for await (const entries of entriesOf(run, name, '"landed"')) {
      if (!entries.some(({ landed }) => landed)) continue;
      throw new BelayError(
        "REFUSED",
        `The edit changes ${name}, or a step before it, and its work is already on the run's branch. Start afresh with \`belay run FILE --reuse ${run.id}\`, which keeps every answer that still fits.`,
      );
    }
  }
}

/** The names of the writers that an edit would drop or have done again. */
function* undercut(
  plan: Plan,
  edited: (id: string) => Step | undefined,
  unfinished: (id: string) => boolean,
): Generator<string> {
  const changed = plan.steps.filter((step) => edited(step.id)?.hash !== step.hash);
  const after = reachedFrom(
    plan,
    changed.map(({ id }) => id),
    "downstream",
  );
  for (const step of plan.steps.filter((one) => after.has(one.id) || changed.includes(one))) {
    const now = after.has(step.id) ? undefined : edited(step.id);
    const inner = nestedPlan(step);
    // Settings such as the worker or the attempts may change: the answer is kept, and passes its gates as before.
    const alike = now !== undefined && standing(now) === standing(step);
    if (inner) {
      const steps = (alike && nestedPlan(now)?.steps) || [];
      for (const name of undercut(
        inner,
        (id) => steps.find((one) => one.id === id),
        () => unfinished(step.id),
      ))
        yield `${step.id}.${name}`;
    } else if (
      step.access === "write" &&
      !(alike && (now.briefHash === step.briefHash || (step.loop && unfinished(step.id))))
    ) {
      yield step.id;
    }
  }
}

function standing({ with: given, holes, gates, write, access, loop, when, needs }: Step): string {
  return JSON.stringify([given, holes, gates, write, access, loop?.each, loop?.key, loop?.when, when, needs]);
}
