/** `belay orchestrate`. Its stdout is always one JSON object. */
import { resolve } from "node:path";
import { BelayError, describeFault } from "../../../base/errors.js";
import { statusOf } from "../../../engine/look/status.js";
import type { Site } from "../../../engine/site.js";
import { cancel } from "../../../engine/steer/steer.js";
import type { Run } from "../../../engine/store/run.js";
import { followFiles, writeFiles } from "../../../recipes/orchestrate/files.js";
import {
  findRun,
  type Options,
  prepare,
  resume,
  start,
  writePacket,
} from "../../../recipes/orchestrate/orchestrate.js";
import { validateRun } from "../../../recipes/orchestrate/validate.js";
import { refuseFromWithin } from "../../guard.js";
import { EXIT, printJson, say } from "../../output.js";
import { type DriveFlags, driveAloud, overridesOf } from "../../running.js";
import { accounts, headline, obstacles } from "../../summary.js";
import { refusingWith1 } from "./refusing.js";

interface Flags extends DriveFlags, Omit<Options, "budget"> {
  run?: boolean;
  resume?: string;
  cancel?: string;
  validateRun?: string;
}

export function orchestrate(site: Site, flags: Flags, words: string[]): Promise<number> {
  return refusingWith1(flags, async () => {
    const { budget, worker } = overridesOf(flags);
    const options = { ...flags, task: words.join(" "), transport: flags.transport ?? worker, budget };
    const name = flags.cancel ?? flags.validateRun ?? flags.resume;
    if (name === undefined) return begin(site, options, flags.run);
    if (words.length > 0)
      throw new BelayError("BAD_INPUT", `A run that exists has its task already. Leave out "${options.task}".`);
    const { run, folder } = await findRun(site, name);
    if (flags.cancel !== undefined) return stop(refuseFromWithin(run));
    if (flags.validateRun !== undefined) {
      const validation = await validateRun(run, folder);
      printJson(validation);
      return validation.status === "passed" ? EXIT.done : EXIT.failed;
    }
    await resume(refuseFromWithin(run), options);
    return work(run);
  });
}

async function begin(site: Site, options: Options, running = false): Promise<number> {
  const prepared = await prepare(site, options);
  const { task, orchestration, warnings } = prepared;
  const { pattern, reason, lanes, contract } = orchestration;
  if (reason) say(`Pattern: ${pattern}. ${reason} Name another with --pattern.`);
  if (!running) {
    for (const warning of warnings) say(`Warning: ${describeFault(warning)}`);
    const path = writePacket(site, prepared);
    printJson({ pattern, agents: lanes.length, path, task, contractId: contract?.id ?? null, patternReason: reason });
    return EXIT.done;
  }
  const run = await start(site, prepared, options, say);
  say(`Run ${run.id} has started, on ${prepared.worker}.`);
  return work(run);
}

async function work(run: Run): Promise<number> {
  await followFiles(run, () => driveAloud(run, {}));
  const summary = await writeFiles(run, say);
  const { runId, status, pattern, contractId, taskId, featureId, scripted, validation, outDir } = summary;
  const { completed, total, passed, failed, skipped, pending, totalCostUSD, totalTokens } = summary;
  const now = await statusOf(run, false);
  const objections = summary.results.filter(({ isError, output }) => isError && output);
  say(
    [
      headline(now),
      ...accounts(now),
      ...objections.map(({ laneId, error, outputPath }) => `${laneId} says ${error} See ${outputPath}.`),
      ...(objections.length > 0 ? ["A review stands on a resume. Deal with it, and start a new run."] : obstacles(now)),
      ...validation.errors,
      `Read ${outDir}/${status === "passed" ? "synthesis" : "summary"}.md.`,
    ].join("\n"),
  );
  printJson({
    ...{ runId, status, pattern, contractId, taskId, featureId },
    ...{ completed, total, passed, failed, skipped, pending, totalCostUSD, totalTokens },
    ...{ validation: validation.status, outDir: resolve(run.site.dir, outDir), scripted },
  });
  return status === "passed" && validation.status === "passed" ? EXIT.done : EXIT.failed;
}

async function stop(run: Run): Promise<number> {
  await cancel(run);
  const { outDir, endedAt, scripted } = await writeFiles(run, say);
  printJson({ status: "cancelled", outDir: resolve(run.site.dir, outDir), cancelledAt: endedAt, scripted });
  return EXIT.done;
}
