/** What can be asked of a run, by the server and by a report alike. */
import { z } from "zod";
import { BelayError } from "../base/errors.js";
import type { Run } from "../engine/run.js";
import { FILTERS, viewItems } from "../engine/view/items.js";
import { viewOverview } from "../engine/view/overview.js";
import { viewPatch } from "../engine/view/patch.js";
import { viewStep } from "../engine/view/step.js";
import { show } from "../engine/view/text.js";
import { viewMission } from "../recipes/mission/view.js";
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
  overview: (run: Run) => viewOverview(run),
  step: (run: Run, query: Query) => viewStep(run, read(atPath, query).path),
  items: (run: Run, query: Query) => viewItems(run, read(itemQuery, query)),
  result: async (run: Run) => ({ text: run.state.result ? await show(run, run.state.result) : "" }),
  patch: (run: Run, query: Query) =>
    viewPatch(run, query.commit === undefined ? undefined : read(z.object({ base: commit, commit }), query)),
  mission: (run: Run) => viewMission(run.site, run.id),
};

export type Views = { [Name in keyof typeof VIEWS]: Awaited<ReturnType<(typeof VIEWS)[Name]>> };

export function read<T>(shape: z.ZodType<T>, given: unknown): T {
  const parsed = shape.safeParse(given);
  if (parsed.success) return parsed.data;
  const faults = parsed.error.issues.map(({ path, message }) => [...path, message].join(": "));
  throw new BelayError("BAD_INPUT", `The request cannot be used. ${faults.join(". ")}.`);
}
