/** What the person who set up the server lets an agent's runs do. No tool's arguments can change it. */
import { BelayError } from "../base/errors.js";
import { createQueue } from "../base/queue.js";
import { DEFAULT_BUDGET, UNPRICED_TOKENS } from "../core/budget.js";
import { isDriven } from "../engine/drive/presence.js";
import { workersOf } from "../engine/load/cast.js";
import type { Loaded } from "../engine/load/plans.js";
import { hasWork } from "../engine/look/waits.js";
import type { Site } from "../engine/site.js";
import { type StartOptions, startRun } from "../engine/steer/start.js";
import { addNote } from "../engine/store/notes.js";
import type { Run } from "../engine/store/run.js";
import { type Allowance, grantOf, heldByRun, isPaid, leftToday } from "./allowance.js";

export interface Policy extends Allowance {
  /** The agent may have written the plan, so its commands get a sandbox. */
  confined: boolean;
  /** Sets something to work on the run that does not end with the client. */
  attend(run: Run): Promise<unknown>;
}

/** Starts take turns, so that two cannot be granted the same money. */
const inTurn = createQueue();

/** A plan's own budget holds only as far as it is below the default and what is left of the day's. */
export async function startWithin(policy: Policy, site: Site, loaded: Loaded, options: StartOptions): Promise<Run> {
  if (policy.confined) refuseWayOut(loaded);
  const start = async (): Promise<Run> => {
    const wanted = { ...loaded.plan.budget, ...options.budget };
    const paid = await isPaid(site, workersOf(loaded.plan, await site.workers.fallback(options.worker)));
    const usd = Math.min(wanted.usd ?? DEFAULT_BUDGET.usd, paid ? await leftToday(policy, site) : 0);
    const budget = {
      usd,
      hours: Math.min(wanted.hours ?? DEFAULT_BUDGET.hours, DEFAULT_BUDGET.hours),
      // Tokens are the only limit on a model whose price is unknown.
      ...(wanted.tokens !== undefined && { tokens: Math.min(wanted.tokens, UNPRICED_TOKENS) }),
    };
    const furnish = async (run: Run): Promise<void> => {
      // Another server may have been granted it meanwhile. This is under the journal's lock.
      await run.post?.lockFolder();
      if (usd > 0) await leftToday(policy, site, { needed: usd });
      addNote(run, { grantedUsd: usd });
    };
    return startRun(site, loaded, { ...options, budget, confined: policy.confined || undefined, furnish });
  };
  const run = await inTurn(start);
  await keepMoving(policy, run);
  return run;
}

/** Each of these reaches past the sandbox. A setup runs as the user, on files that the agent may have edited. */
function refuseWayOut({ plan }: Loaded): void {
  const { setup, network, copy = [] } = plan.workspace ?? {};
  const wish = setup
    ? `to run \`${setup.written}\` outside the sandbox`
    : network
      ? "the network"
      : copy.length > 0 && `the files ${copy.join(", ")}`;
  if (!wish) return;
  throw new BelayError(
    "REFUSED",
    `Nothing was started: it needs ${wish}, which only the user can grant. Ask them to start it, by \`belay run\` or \`belay do\` with --detach. You can then follow it and work on it.`,
  );
}

export async function keepMoving(policy: Pick<Policy, "attend">, run: Run): Promise<void> {
  const { state } = run;
  if (state.status === "running" && hasWork(state) && !isDriven(run)) await policy.attend(run);
}

/** A run that has ended has given back what it did not spend, so going on with it needs that again. */
export async function requireRoomFor(policy: Policy, run: Run): Promise<void> {
  const grant = (await grantOf(run)) ?? 0;
  const needed = Number((grant - heldByRun(run, grant)).toFixed(6));
  if (needed > 0) await leftToday(policy, run.site, { needed });
}
