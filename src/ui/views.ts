/** What can be asked of a run, by the server and by a report alike. */
import { z } from "zod";
import { BelayError } from "../base/errors.js";
import type { Site } from "../engine/site.js";
import type { Run } from "../engine/store/run.js";
import { FILTERS, viewItems } from "../engine/view/items.js";
import { type RunSummary, viewInputs, viewOverview } from "../engine/view/overview.js";
import { viewPatch } from "../engine/view/patch.js";
import { viewStep } from "../engine/view/step.js";
import { show } from "../engine/view/text.js";
import { canGoOn, viewMission } from "../recipes/mission/view.js";
import type { Query } from "./address.js";

const commit = z.string().regex(/^[0-9a-f]{40,64}$/);
const atPath = z.object({ path: z.string().min(1) });
const itemQuery = atPath.extend({
  show: z.enum(FILTERS).optional(),
  find: z.string().optional(),
  after: z
    .string()
    .regex(/^\d{1,15}-\d{1,15}$/)
    .optional(),
});

export const VIEWS = {
  overview: async (run: Run) => withMissionWaits(run.site, await viewOverview(run)),
  step: (run: Run, query: Query) => viewStep(run, read(atPath, query).path),
  items: (run: Run, query: Query) => viewItems(run, read(itemQuery, query)),
  inputs: (run: Run) => viewInputs(run),
  result: async (run: Run) => ({ text: run.state.result ? await show(run, run.state.result) : "" }),
  patch: (run: Run, query: Query) =>
    viewPatch(run, query.commit === undefined ? undefined : read(z.object({ base: commit, commit }), query)),
  mission: (run: Run) => viewMission(run.site, run.id),
};

export type Views = { [Name in keyof typeof VIEWS]: Awaited<ReturnType<(typeof VIEWS)[Name]>> };

/** A mission's rounds and hours are no part of its run's budget, and only a person can raise them. */
export async function withMissionWaits<T extends RunSummary>(site: Site, summary: T): Promise<T> {
  const { run, owner, keeper, status } = summary;
  if (owner !== "mission" || !keeper || status !== "paused" || (await canGoOn(site, run))) return summary;
  const { spent } = await viewMission(site, run);
  if (spent === null) return summary;
  const reason = `the mission's budget is spent: ${spent}`;
  const next = `belay mission extend --mission-id ${run} --max-rounds N --max-hours N`;
  return { ...summary, reason, waiting: [{ cause: "setup", reason, next }] };
}

export function read<T>(shape: z.ZodType<T>, given: unknown): T {
  const parsed = shape.safeParse(given);
  if (parsed.success) return parsed.data;
  const faults = parsed.error.issues.map(({ path, message }) => [...path, message].join(": "));
  throw new BelayError("BAD_INPUT", `The request cannot be used. ${faults.join(". ")}.`);
}
