/** The commands that work on a run: `run`, `resume` and `retry`. */
import { BelayError, describeFault } from "../base/errors.js";
import type { JsonObject } from "../base/json.js";
import { own } from "../base/json.js";
import { type DriveOptions, drive } from "../engine/drive/driver.js";
import { ORCHESTRATION, SKILL } from "../engine/load/formats.js";
import type { RunEvent } from "../engine/look/events.js";
import { statusOf } from "../engine/look/status.js";
import type { Site } from "../engine/site.js";
import type { Overrides } from "../engine/steer/options.js";
import * as steer from "../engine/steer/steer.js";
import { openRun, type Run } from "../engine/store/run.js";
import { sourceOf } from "../engine/store/source.js";
import { releaseParent } from "../mcp/attend.js";
import { coerceInput } from "../plan/inputs.js";
import type { Plan } from "../plan/plan.js";
import { detach } from "./detach.js";
import { refuseFromWithin } from "./guard.js";
import { type JsonFlag, say } from "./output.js";
import { Progress } from "./progress.js";
import { conclude } from "./summary.js";

/** How long a detached process stays for a person or a host, when it has nothing else to do. */
const LINGER_MS = 24 * 3_600_000;

export interface DriveFlags extends JsonFlag {
  worker?: string;
  budget?: string[];
  detach?: boolean;
}

interface RunFlags extends DriveFlags {
  input?: string[];
  id?: string;
  limit?: number;
  reuse?: string;
  dryRun?: boolean;
}

export async function run(site: Site, flags: RunFlags, file: string): Promise<number> {
  if (flags.dryRun && flags.detach)
    throw new BelayError("BAD_INPUT", "A dry run leaves nothing to go on in the background. Leave out --detach.");
  const loaded = await (await import("../engine/load/plans.js")).loadPlan(site, file);
  for (const warning of loaded.warnings ?? []) say(`Warning: ${describeFault(warning)}`);
  const { id, limit, reuse } = flags;
  const options = { ...overridesOf(flags), id, limit, reuse, inputs: parseInputs(loaded.plan, flags.input) };
  if (flags.dryRun) return (await import("./dry-run.js")).dryRun(site, loaded, options, flags);
  const started = await (await import("../engine/steer/start.js")).startRun(site, loaded, {
    ...options,
    onEvent: sayNotice,
  });
  if (!flags.detach) say(`Run ${started.id} has started.`);
  return work(started, flags);
}

/** For what happens before there is a run to show the progress of. */
export function sayNotice(event: RunEvent): void {
  if (event.type === "notice") say(event.message);
}

export async function resume(site: Site, flags: DriveFlags, id = "last"): Promise<number> {
  const run = refuseFromWithin(await openRun(site, id));
  await steer.resume(run, overridesOf(flags));
  return work(run, flags);
}

export async function retry(
  site: Site,
  flags: DriveFlags & { plan?: string },
  id = "last",
  step?: string,
): Promise<number> {
  const run = refuseFromWithin(await openRun(site, id));
  await steer.retry(run, { ...overridesOf(flags), step, plan: flags.plan });
  return work(run, flags);
}

/** What `--detach` leaves running. */
export async function attend(site: Site, _flags: unknown, id: string): Promise<number> {
  const run = await openRun(site, id);
  await watch(run, { lingerMs: LINGER_MS, onJoin: releaseParent });
  return conclude(await statusOf(run, false), {});
}

export async function work(run: Run, flags: DriveFlags): Promise<number> {
  if (flags.detach && run.state.status === "running") return detach(run, flags);
  await watch(run, {});
  return conclude(await statusOf(run), flags);
}

/** Drives a run, and writes the files that its format keeps beside the journal. */
export async function watch(run: Run, options: DriveOptions): Promise<void> {
  const { format } = await sourceOf(run);
  const retell = format === SKILL ? (await import("./recipes/skill/news.js")).retell : undefined;
  const work = (): Promise<void> => driveAloud(run, options, retell);
  if (format === ORCHESTRATION) {
    const { followFiles, writeFiles } = await import("../recipes/orchestrate/files.js");
    await followFiles(run, work);
    return despiteFiles(writeFiles(run, say));
  }
  await work();
  if (format === "assembly") await despiteFiles((await import("../recipes/assembly/driven.js")).writeDriven(run));
}

/** The journal has the results, so a folder that cannot be written does not fail the run. */
export async function despiteFiles(writing: Promise<unknown>): Promise<void> {
  await writing.catch((error) => {
    if (!(error instanceof BelayError)) throw error;
    say(error.message);
  });
}

/** With its progress on stderr. One Ctrl-C pauses it, and a second does not wait for commands. */
export async function driveAloud(
  run: Run,
  options: DriveOptions,
  retell = (event: RunEvent): RunEvent[] => [event],
): Promise<void> {
  const progress = new Progress(run);
  const [pause, force] = [new AbortController(), new AbortController()];
  const interrupt = (): void => {
    if (force.signal.aborted) process.exit(130);
    if (!pause.signal.aborted)
      progress.note(
        run.site.database
          ? `Leaving. The workers go on; to stop them: belay cancel ${run.id}`
          : "Pausing. Press Ctrl-C again to stop without waiting.",
      );
    (pause.signal.aborted ? force : pause).abort();
  };
  const signal = options.signal ? AbortSignal.any([pause.signal, options.signal]) : pause.signal;
  const signals = ["SIGINT", "SIGTERM"] as const;
  for (const name of signals) process.on(name, interrupt);
  try {
    await drive(run, {
      ...options,
      onEvent: (event) => retell(event).forEach(progress.hear),
      signal,
      force: force.signal,
    });
  } finally {
    progress.stop();
    for (const name of signals) process.off(name, interrupt);
  }
}

export function overridesOf({ worker, budget }: DriveFlags): Overrides {
  const amounts = pairs(
    "--budget",
    budget?.flatMap((text) => text.split(/,(?=\s*[a-z]+=)/)),
  );
  const entries = amounts.map(([measure, amount]) => [measure, amount.trim() === "" ? Number.NaN : Number(amount)]);
  return { worker, budget: budget && Object.fromEntries(entries) };
}

export function parseInputs(plan: Plan, given: string[] | undefined): JsonObject {
  return Object.fromEntries(
    pairs("--input", given).map(([name, text]) => [name, coerceInput(text, own(plan.inputs, name) ?? {})]),
  );
}

function pairs(flag: string, texts: string[] = []): [string, string][] {
  const seen = new Set<string>();
  return texts.map((text) => {
    const at = text.indexOf("=");
    const name = text.slice(0, Math.max(0, at)).trim();
    const example = flag === "--budget" ? "usd=20" : "folder=tickets";
    if (name === "") throw new BelayError("BAD_INPUT", `${flag} takes a name and a value, as in ${flag} ${example}.`);
    if (seen.has(name)) throw new BelayError("BAD_INPUT", `${flag} gives ${name} twice. Give it once.`);
    seen.add(name);
    return [name, text.slice(at + 1)];
  });
}
