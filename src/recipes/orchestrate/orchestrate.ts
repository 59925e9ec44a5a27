/** From the flags of `belay orchestrate` to a packet, a new run, or a run that goes on. */
import { existsSync } from "node:fs";
import { join, relative, resolve } from "node:path";
import { BelayError, describeFault, messageOf } from "../../base/errors.js";
import { isObject, type JsonObject, parseJson, withoutUndefined } from "../../base/json.js";
import { createMask } from "../../base/secrets.js";
import { isoTime } from "../../base/words.js";
import { HOST_LANE } from "../../core/leases.js";
import { openWorkersOf, previewWorker } from "../../engine/load/cast.js";
import { ORCHESTRATION } from "../../engine/load/formats.js";
import { type Arranged, arrange } from "../../engine/load/orchestrations.js";
import { loadEdited, readText } from "../../engine/load/plans.js";
import type { Site } from "../../engine/site.js";
import { act } from "../../engine/steer/act.js";
import { checkOverrides, type Overrides } from "../../engine/steer/options.js";
import { startRun } from "../../engine/steer/start.js";
import * as steer from "../../engine/steer/steer.js";
import { addNote } from "../../engine/store/notes.js";
import { openRun, type Run } from "../../engine/store/run.js";
import { sourceOf } from "../../engine/store/source.js";
import { mutates } from "../../formats/contract/rules.js";
import type { Limits } from "../../formats/orchestrate/orchestration.js";
import { packetOf } from "../../formats/orchestrate/packet.js";
import { patternNamed } from "../../formats/orchestrate/patterns.js";
import { withLimits } from "../../formats/orchestrate/plan.js";
import type { StepSource } from "../../plan/source.js";
import { within } from "../../workspace/sandbox/paths.js";
import { replaceFile } from "../../workspace/text-file.js";
import { contractPath, isPath } from "./contracts.js";
import { readIfThere } from "./files.js";
import { inputsOf } from "./ledger.js";
import { checkReach, MOCK, scriptMock, type TransportFlags, workerFor } from "./transport.js";

const USUAL: Limits = { maxTurns: 8, timeoutMs: 180_000, retries: 0 };
const PACKETS = ".harness/docs/orchestration";

export interface Options extends TransportFlags, Limits, Pick<Overrides, "budget"> {
  task?: string;
  pattern?: string;
  contract?: string;
  failFast?: boolean;
  telemetry?: boolean;
  outDir?: string;
  setup?: string;
}

/** Everything is checked, and nothing has been made. */
export interface Prepared extends Arranged {
  worker: string;
  /** The texts that it was made from. */
  files: Record<string, string>;
}

export async function prepare(site: Site, options: Options): Promise<Prepared> {
  const { failFast = true, telemetry = true, permissionMode, sandbox } = options;
  const task = options.task?.trim() || undefined;
  if (task === undefined && options.contract === undefined)
    throw new BelayError("BAD_INPUT", 'Usage: belay orchestrate "TASK" [--pattern=NAME] [--contract=ID] [--run]');
  if (task !== undefined && createMask({ ...site.env, ...site.withheld }, [])(task) !== task)
    throw new BelayError("BAD_INPUT", "The task holds a key or a token, and no lane is given one. Leave it out.");
  const files: Prepared["files"] = {};
  const outDir = options.outDir === undefined ? undefined : fromProject(site, options.outDir);
  const arranged = arrange(site, (file) => (files[file] ??= readText(site.dir, file)), {
    task,
    pattern: options.pattern === undefined ? undefined : patternNamed(options.pattern),
    contract: options.contract === undefined ? undefined : fromProject(site, contractPath(site.dir, options.contract)),
    settings: { ...USUAL, ...limitsIn(options), failFast, telemetry, outDir, permissionMode, sandbox },
  });
  const worker = await workerFor(site, options);
  checkReach(options, arranged.orchestration.lanes);
  await scriptMock(site, worker, options, arranged.orchestration.lanes);
  return { ...arranged, worker, files };
}

/** Gives its path. */
export function writePacket(site: Site, { task, orchestration }: Prepared): string {
  const now = site.clock();
  const path = `${PACKETS}/${nameAt(now, orchestration.pattern)}.md`;
  try {
    replaceFile(join(site.dir, path), packetOf(task, orchestration, isoTime(now)));
  } catch (cause) {
    throw new BelayError("REFUSED", `Cannot write ${path}: ${messageOf(cause)}.`, { cause });
  }
  return path;
}

export async function start(
  site: Site,
  prepared: Prepared,
  options: Options,
  say: (text: string) => void,
): Promise<Run> {
  const { task, orchestration, worker, files } = prepared;
  const { pattern, settings, lanes } = orchestration;
  const taken = ["manifest.json", "summary.json", "summary.md", "synthesis.md", "transcripts", "CANCELLED"].find(
    (name) => settings.outDir !== undefined && existsSync(resolve(site.dir, settings.outDir, name)),
  );
  if (taken) throw new BelayError("BAD_INPUT", `${options.outDir} already holds ${taken}. Give another --out-dir.`);
  // A script need read no file, so it can show a pattern in a folder that is no repository.
  const { scripted } = worker === HOST_LANE ? { scripted: false } : await previewWorker(site, worker);
  const bare = scripted && !lanes.some(mutates) && !(await site.repository().catch(() => undefined));
  const plan = await prepared.plan({ files: !bare, idle: worker === MOCK, setup: options.setup });
  for (const warning of prepared.warnings) say(`Warning: ${describeFault(warning)}`);
  const loaded = await loadEdited(site, { format: ORCHESTRATION, plan: JSON.parse(JSON.stringify(plan)), files });
  return startRun(site, loaded, {
    id: nameAt(site.clock(), pattern),
    worker,
    budget: options.budget,
    inputs: { task },
    onEvent: (event) => event.type === "notice" && say(event.message),
  });
}

/** By its id, or by the path of its folder. */
export async function findRun(site: Site, name: string): Promise<{ run: Run; folder?: string }> {
  const manifest = isPath(name)
    ? parseJson(readIfThere(resolve(site.dir, name, "manifest.json")) ?? "")
    : { runId: name };
  if (!isObject(manifest) || typeof manifest.runId !== "string")
    throw new BelayError(
      "UNKNOWN_RUN",
      `${name} holds no run's manifest.json. Give the run's id: \`belay runs\` lists them.`,
    );
  const run = await openRun(site, manifest.runId);
  await inputsOf(run);
  return { run, folder: isPath(name) ? name : undefined };
}

/** Makes a run ready to be worked on again. Lanes that have passed are never done again. */
export async function resume(run: Run, options: Options): Promise<void> {
  const { site, state } = run;
  const { lanes } = (await inputsOf(run)).orchestration;
  const worker = await workerFor(site, options, state.settings.worker);
  checkReach(options, lanes);
  await scriptMock(site, worker, options, lanes);
  const overrides = { worker: worker === state.settings.worker ? undefined : worker, budget: options.budget };
  await checkOverrides(site, overrides);
  if (overrides.worker && !(await openWorkersOf(site, state.root.plan, worker)) && !state.branch)
    throw new BelayError(
      "REFUSED",
      `Run ${run.id} has no files for ${worker} to read. Start a new run, in a git repository.`,
    );

  await (state.status === "failed" ? steer.retry(run, overrides) : steer.resume(run, overrides));
  const limits = run.state.status === "running" ? limitsIn(options) : {};
  await act(run, async () => {
    addNote(run, { limits });
    if (Object.keys(limits).length > 0) await changeLimits(run, limits);
  });
}

/** Only of the steps that are still to do, since a step that changes is done again. */
async function changeLimits(run: Run, limits: Limits): Promise<void> {
  const { head, written, file, files, format } = await sourceOf(run);
  const steps = [...written].map(([id, step]) => {
    const passed = run.state.root.slots.get(id)?.outcome?.status === "accepted";
    return [id, passed ? step : withLimits(step as StepSource, limits)];
  });
  const plan = { ...head, concurrency: limits.maxConcurrency ?? head.concurrency, steps: Object.fromEntries(steps) };
  const loaded = await loadEdited(run.site, { file, files, format, plan: plan as JsonObject });
  run.emit({ ...(await steer.amendedTo(run, loaded, [])), retry: true });
}

function limitsIn({ maxConcurrency, maxTurns, timeoutMs, retries }: Limits): Limits {
  return withoutUndefined({ maxConcurrency, maxTurns, timeoutMs, retries });
}

function nameAt(time: number, pattern: string): string {
  return `${isoTime(time).replace(/[:.]/g, "-")}-${pattern}`;
}

/** So that the project can be moved. */
function fromProject({ dir }: Site, path: string): string {
  return within(resolve(dir, path), dir) ? relative(dir, resolve(dir, path)) || "." : resolve(dir, path);
}
