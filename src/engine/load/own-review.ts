/**
 * No actor reviews its own work. The core sees to that for a `review` gate, but the reviewers of a contract or a team
 * are steps like any other, which the host that made the change could claim.
 */
import { BelayError } from "../../base/errors.js";
import { allSteps } from "../../core/graph.js";
import { HOST_LANE } from "../../core/leases.js";
import type { Plan } from "../../plan/plan.js";
import { ORCHESTRATION, TEAM } from "./formats.js";

const FIXES = new Map([
  [ORCHESTRATION, "Give the run another worker, such as claude-cli or an API model."],
  [TEAM, "Give the run another --worker, and the host only its own roles, as in --roleWorker implementer=host."],
]);

/** `fallback` is the worker of the steps that name none. */
export function refuseOwnReview(plan: Plan, format: string | undefined, fallback: string): void {
  const fix = FIXES.get(format ?? "");
  if (!fix) return;
  const hosted = allSteps(plan).filter(
    ({ action, worker = fallback }) => action.verb === "ask" && worker === HOST_LANE,
  );
  const writer = hosted.find(({ access }) => access === "write");
  // In these plans, only a step that judges the change is shown it.
  const reviewer = hosted.find((step) => step.access === "read" && step.with?.names.includes("branch"));
  if (!writer || !reviewer) return;
  throw new BelayError(
    "BAD_SETUP",
    `The host would both make the change (${writer.id}) and review it (${reviewer.id}), and nobody may review their own work. ${fix}`,
  );
}
