/** What is left of the money that agents may spend in a folder in a day. It is worked out from the journal. */
import { BelayError } from "../base/errors.js";
import { formatUsd } from "../base/words.js";
import { type Charged, chargedTo } from "../core/budget.js";
import { HOST_LANE } from "../core/leases.js";
import type { Site } from "../engine/site.js";
import { NoteReader } from "../engine/store/notes.js";
import { openRun, type Run } from "../engine/store/run.js";
import type { Dated, Note } from "../formats/mission/notes.js";
import { missionIds } from "../recipes/mission/evidence.js";

const DAY_MS = 86_400_000;
const CENT = 0.01;
const NOTHING: Charged = { usd: 0, unpricedTokens: 0 };

export interface Allowance {
  /** What all that agents start in a folder may cost in a day. A limit on each alone would not bind. */
  dailyUsd: number;
}

export async function isPaid({ workers }: Site, names: string[]): Promise<boolean> {
  const models = await Promise.all(names.map((name) => workers.modelOf(name)));
  return models.some((model) => model !== HOST_LANE && !/^local(\/|$)/.test(model));
}

/** Refuses if it is less than `needed`. A review that is under way in the mission `replacing` is about to be stopped. */
export async function leftToday(
  { dailyUsd }: Allowance,
  site: Site,
  { needed = CENT, replacing }: { needed?: number; replacing?: string } = {},
): Promise<number> {
  const since = site.clock() - DAY_MS;
  const missions = new Set([...missionIds(site.dir), ...(replacing ? [replacing] : [])]);
  let [left, isRecent] = [dailyUsd, true];
  for (const id of await site.journal.runs(Number.MAX_SAFE_INTEGER, true)) {
    // A mission lasts for days, and is granted money for each review.
    if (!isRecent && !missions.has(id)) continue;
    const run = await openRun(site, id);
    isRecent = run.state.startedAt >= since;
    if (run.state.settings.keeper) left -= await heldByReviews(run, since, id === replacing);
    else if (isRecent) left -= heldByRun(run, (await grantOf(run)) ?? 0);
  }
  left = Number(left.toFixed(6));
  if (left >= needed) return left;
  throw new BelayError(
    "REFUSED",
    `Nothing was started. Agents' runs and blind reviews here may cost ${formatUsd(dailyUsd)} a day, and that is spent or held by unfinished ones. Finish or cancel one, name a worker that costs nothing, or ask the user to raise \`belay mcp --daily-usd\`.`,
  );
}

/** Undefined for a run that no agent started. */
export async function grantOf(run: Run): Promise<number | undefined> {
  if (run.state.settings.keeper) return undefined;
  return (await new NoteReader(run).next())[0]?.grantedUsd as number | undefined;
}

export function heldByRun({ state: { status, account } }: Run, grant: number): number {
  return status === "running" ? grant : usedOf(grant, NOTHING, chargedTo(account));
}

async function heldByReviews(run: Run, since: number, isReplaced: boolean): Promise<number> {
  const { now, status, account, root } = run.state;
  if (now < since) return 0;
  const notes = (await new NoteReader(run).next()) as unknown as Dated<Note>[];
  const granted = notes.flatMap((note) =>
    note.event === "blind-review-requested" && note.grant && note.at >= since ? { ...note.grant, ...note } : [],
  );
  const held = granted.map(({ usd, before, step }, at) =>
    status === "running" && !isReplaced && root.slots.get(step)?.node
      ? usd
      : usedOf(usd, before, granted[at + 1]?.before ?? chargedTo(account)),
  );
  return Math.min(
    held.reduce((sum, usd) => sum + usd, 0),
    account.budget.usd ?? Number.POSITIVE_INFINITY,
  );
}

/** Calls whose price is unknown may have used all of it. */
function usedOf(grant: number, before: Charged, after: Charged): number {
  return after.unpricedTokens > before.unpricedTokens ? grant : Math.min(grant, after.usd - before.usd);
}
