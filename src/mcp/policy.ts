/** What the person who set up the server lets an agent's runs do. No tool's arguments can change it. */
import { BelayError } from "../base/errors.js";
import { formatUsd } from "../base/words.js";
import { DEFAULT_BUDGET, UNPRICED_TOKENS } from "../core/budget.js";
import { HOST_LANE } from "../core/leases.js";
import { addNote, NoteReader } from "../engine/notes.js";
import { type Loaded, workersOf } from "../engine/plans.js";
import { isDriven } from "../engine/presence.js";
import { openRun, type Run } from "../engine/run.js";
import type { Site } from "../engine/site.js";
import { type StartOptions, startRun } from "../engine/start.js";
import { hasWork } from "../engine/waits.js";

const DAY_MS = 86_400_000;
const CENT = 0.01;

export interface Policy {
  /** What all the runs that agents start in a folder may cost in a day. A limit on each alone would not bind. */
  dailyUsd: number;
  /** The agent may have written the plan, so its commands get a sandbox. */
  confined: boolean;
  /** Sets something to work on the run that does not end with the client. */
  attend(run: Run): Promise<unknown>;
}

/** Starts take turns, so that two cannot be granted the same money. */
let starting: Promise<unknown> = Promise.resolve();

/** A plan's own budget holds only as far as it is below the default and what is left of the day's. */
export async function startWithin(policy: Policy, site: Site, loaded: Loaded, options: StartOptions): Promise<Run> {
  if (policy.confined) refuseWayOut(loaded);
  const start = async (): Promise<Run> => {
    const wanted = { ...loaded.plan.budget, ...options.budget };
    const paid = await isPaid(site, loaded, options.worker);
    const usd = Math.min(wanted.usd ?? DEFAULT_BUDGET.usd, paid ? await leftToday(policy, site) : 0);
    const budget = {
      usd,
      hours: Math.min(wanted.hours ?? DEFAULT_BUDGET.hours, DEFAULT_BUDGET.hours),
      // Tokens are the only limit on a model whose price is unknown.
      ...(wanted.tokens !== undefined && { tokens: Math.min(wanted.tokens, UNPRICED_TOKENS) }),
    };
    const furnish = async (run: Run): Promise<void> => addNote(run, { grantedUsd: usd });
    return startRun(site, loaded, { ...options, budget, confined: policy.confined || undefined, furnish });
  };
  const started = starting.then(start, start);
  starting = started.catch(() => undefined);
  const run = await started;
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

/** Undefined for a run that no agent started. */
export async function grantOf(run: Run): Promise<number | undefined> {
  if (run.state.settings.keeper) return undefined;
  return (await new NoteReader(run).next())[0]?.grantedUsd as number | undefined;
}

/** A run that has ended has given back what it did not spend, so going on with it needs that again. */
export async function requireRoomFor(policy: Policy, run: Run): Promise<void> {
  const grant = (await grantOf(run)) ?? 0;
  const wanted = grant - heldBy(run, grant);
  if (wanted > 0 && wanted > (await leftToday(policy, run.site))) throw spentUp(policy);
}

async function isPaid({ workers }: Site, { plan }: Loaded, worker: string | undefined): Promise<boolean> {
  const names = workersOf(plan, await workers.fallback(worker));
  const models = await Promise.all(names.map((name) => workers.modelOf(name)));
  return models.some((model) => model !== HOST_LANE && !/^local(\/|$)/.test(model));
}

async function leftToday(policy: Policy, site: Site): Promise<number> {
  let left = policy.dailyUsd;
  for (const id of await site.journal.runs(Number.MAX_SAFE_INTEGER, true)) {
    const run = await openRun(site, id);
    if (run.state.startedAt < site.clock() - DAY_MS) break;
    left -= heldBy(run, (await grantOf(run)) ?? 0);
  }
  if (left < CENT) throw spentUp(policy);
  return Number(left.toFixed(6));
}

function heldBy({ state: { status, account } }: Run, grant: number): number {
  const { spent, unconfirmed } = account;
  const unknown = status === "running" || spent.unpricedTokens + unconfirmed.unpricedTokens > 0;
  return unknown ? grant : Math.min(grant, spent.usd + unconfirmed.usd);
}

function spentUp({ dailyUsd }: Policy): BelayError {
  return new BelayError(
    "REFUSED",
    `Nothing was started. Agents' runs here may cost ${formatUsd(dailyUsd)} a day, and that is spent or held by unfinished runs. Finish or cancel one, do the steps yourself with the worker "host", or ask the user to raise \`belay mcp --daily-usd\`.`,
  );
}
