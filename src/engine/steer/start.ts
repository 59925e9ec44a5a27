import { randomBytes } from "node:crypto";
import { BelayError } from "../../base/errors.js";
import type { JsonObject } from "../../base/json.js";
import type { Settings } from "../../core/records.js";
import { homeOf } from "../../journal/folder.js";
import type { Notice } from "../../workers/worker.js";
import { beginBranch, needsBranch, type Start } from "../files/branch.js";
import { FLEET_LEASE_MS } from "../fleet/needs.js";
import { openWorkersOf } from "../load/cast.js";
import { resolveInputs } from "../load/inputs.js";
import { refuseOwnReview } from "../load/own-review.js";
import type { Loaded, Source } from "../load/plans.js";
import type { RunEvent } from "../look/events.js";
import type { Site } from "../site.js";
import { isRunId, openRun, Run } from "../store/run.js";
import { toJson } from "../store/values.js";
import { checkCount, checkOverrides, type Overrides } from "./options.js";
import { DEFAULT_OWNER } from "./steer.js";

export interface StartOptions extends Overrides {
  /** By default the plan's name and a few random letters. */
  id?: string;
  inputs?: Record<string, unknown>;
  /** Takes only the first items of each outermost `each`. */
  limit?: number;
  /** With `limit`, makes the run a forecast's sample: `repeat` is cut too, and a seed draws parallel items at random. */
  sample?: Settings["sample"];
  /** An earlier run. A step or item whose brief is unchanged keeps its answer from there. */
  reuse?: string;
  /** Where the run's branch begins, in place of the user's files as they are. */
  from?: Start;
  /** The actor who may amend the plan. */
  owner?: string;
  onEvent?: (event: RunEvent) => void;
}

/** What only a recipe can ask for. */
export interface Keeping extends Pick<Settings, "keeper" | "confined"> {
  /** Adds to the run's first commit. */
  furnish?: (run: Run) => Promise<void>;
}

/** Checks everything that can be checked for free, then records the run. A rehearsal passes a log of its own. */
export async function startRun(
  site: Site,
  loaded: Loaded,
  options: StartOptions & Keeping,
  rehearsal?: Run["log"],
): Promise<Run> {
  const { plan } = loaded;
  const { id = newId(plan.name), limit, from, owner = DEFAULT_OWNER } = options;
  if (!isRunId(id)) {
    throw new BelayError(
      "BAD_INPUT",
      `"${id}" cannot be a run's id. Use up to 100 letters, digits, dots and dashes, other than "last".`,
    );
  }
  checkCount("limit", limit);
  await checkOverrides(site, options);
  const given = JSON.parse(toJson(options.inputs ?? {})) as JsonObject;
  const inputs = await resolveInputs(plan, given, "inputs");
  const config = await site.workers.config();
  const settings: Settings = {
    worker: await site.workers.fallback(options.worker),
    owner,
    durability: site.durability ?? config.durability ?? "machine",
    keyVariables: site.workers.keyVariables,
    limit,
    sample: options.sample,
    keeper: options.keeper,
    confined: options.confined,
    fleet: site.database && !rehearsal ? { home: homeOf(site.dir), leaseMs: FLEET_LEASE_MS } : undefined,
    reuse: options.reuse === undefined ? undefined : (await openRun(site, options.reuse)).id,
  };
  refuseOwnReview(plan, loaded.source.format, settings.worker);
  const scripted = (!rehearsal && (await openWorkersOf(site, plan, settings.worker))) || undefined;
  const run = await new Run(site, id, rehearsal).load();
  const secret = Object.keys(given).find((name) => run.masked(given[name]) !== given[name]);
  if (secret !== undefined) {
    throw new BelayError(
      "BAD_INPUT",
      `The input ${secret} holds a key or a token, and Belay records none. Let the command read it from its environment variable.`,
    );
  }
  refuseExisting(run);
  const notify = (notice: Notice): void => options.onEvent?.({ type: "notice", run: id, ...notice });
  const branched = needsBranch(plan) ? await beginBranch(run, plan, rehearsal ? undefined : notify, from) : undefined;
  await run.transact(async () => {
    refuseExisting(run);
    const source = run.values.store({ ...loaded.source, given } satisfies Source);
    const { budget } = options;
    run.emit({
      type: "started",
      run: id,
      plan: run.masked(plan),
      source,
      inputs: run.values.store(inputs),
      settings,
      budget,
      scripted,
    });
    if (branched) run.emit(branched);
    await options.furnish?.(run);
  });
  return run;
}

function refuseExisting({ id, exists }: Run): void {
  if (!exists) return;
  throw new BelayError(
    "REFUSED",
    `There is already a run ${id}. Go on with it by \`belay resume ${id}\`, or choose another id.`,
  );
}

function newId(name: string): string {
  const stem =
    name
      .toLowerCase()
      .match(/[a-z0-9]+/g)
      ?.join("-")
      .slice(0, 40) ?? "run";
  return `${stem}-${randomBytes(3).toString("hex")}`;
}
