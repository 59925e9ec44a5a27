/** What a person can do to a run from the page. Each is the command of the same name. */
import { z } from "zod";
import { BelayError } from "../base/errors.js";
import { decide } from "../engine/steer/decisions.js";
import { cancel, resume, retry } from "../engine/steer/steer.js";
import type { Run } from "../engine/store/run.js";
import { read } from "./views.js";

const verdict = z.strictObject({ step: z.string(), note: z.string().optional(), output: z.json().optional() });
const budget = z.record(z.string(), z.number()).optional();

export const ACTIONS = {
  approve: (run: Run, body: unknown) => answer(run, true, read(verdict, body)),
  reject: (run: Run, body: unknown) => answer(run, false, read(verdict, body)),
  retry: (run: Run, body: unknown) => retry(run, read(z.strictObject({ step: z.string().optional(), budget }), body)),
  resume: (run: Run, body: unknown) => resume(run, read(z.strictObject({ budget }), body)),
  cancel: (run: Run) => cancel(run),
};

export type Action = keyof typeof ACTIONS;

/** A command may leave out the round. From a page that is out of date, that would answer a question unseen. */
function answer(run: Run, approved: boolean, { step, ...decision }: z.infer<typeof verdict>): Promise<void> {
  if (!run.state.index.nodes.has(step))
    throw new BelayError("UNKNOWN_STEP", `${step} is not waiting. Look at the run as it is now.`);
  return decide(run, step, approved, decision);
}
