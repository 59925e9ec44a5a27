import { BelayError } from "../base/errors.js";
import type { Run } from "../engine/store/run.js";

/** A step's own command holds a lease, so it may not approve, amend or raise the budget of the run that it is part of. */
export function refuseFromWithin(run: Run): Run {
  const { BELAY_RUN, BELAY_STEP = "" } = run.site.env;
  const node = BELAY_RUN === run.id ? run.state.index.nodes.get(BELAY_STEP) : undefined;
  if (node?.kind !== "task" || !node.lease) return run;
  throw new BelayError(
    "REFUSED",
    `${BELAY_STEP} is a step of run ${run.id}, and a step may not steer its own run. Do it from outside.`,
  );
}
