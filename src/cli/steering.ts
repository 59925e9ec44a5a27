/** The commands that record a decision and leave the work to whichever process drives the run. */
import { ORCHESTRATION } from "../engine/load/formats.js";
import { statusOf } from "../engine/look/status.js";
import type { Site } from "../engine/site.js";
import { decide } from "../engine/steer/decisions.js";
import * as steer from "../engine/steer/steer.js";
import { openRun, type Run } from "../engine/store/run.js";
import { sourceOf } from "../engine/store/source.js";
import type { Amendment } from "../plan/amend.js";
import { parseJsonFile, parseYamlFile } from "../workers/read/documents.js";
import { readArgument } from "./files.js";
import { refuseFromWithin } from "./guard.js";
import { EXIT, type JsonFlag, print, printJson, say } from "./output.js";
import { headline, obstacles } from "./summary.js";

interface DecisionFlags extends JsonFlag {
  note?: string;
  file?: string;
}

export function approve(site: Site, flags: DecisionFlags, id: string, step: string): Promise<number> {
  return steering(site, flags, id, async (run) => {
    const { note, file } = flags;
    await decide(run, step, true, {
      note,
      output: file === undefined ? undefined : parseJsonFile(await readArgument(site, file), file),
    });
    return `Approved ${step}.`;
  });
}

export function reject(site: Site, flags: DecisionFlags, id: string, step: string): Promise<number> {
  return steering(site, flags, id, (run) =>
    decide(run, step, false, { note: flags.note }).then(() => `Rejected ${step}.`),
  );
}

export function cancel(site: Site, flags: JsonFlag, id: string): Promise<number> {
  return steering(site, flags, id, async (run) => {
    await steer.cancel(run);
    if ((await sourceOf(run)).format === ORCHESTRATION) {
      const { writeFiles } = await import("../recipes/orchestrate/files.js");
      await (await import("./running.js")).despiteFiles(writeFiles(run, say));
    }
    return "What was accepted is kept.";
  });
}

export function amend(site: Site, flags: JsonFlag, id: string, file: string): Promise<number> {
  return steering(site, flags, id, async (run) => {
    const amendment = parseYamlFile(await readArgument(site, file), file) as unknown as Amendment;
    return `The plan is now at revision ${await steer.amend(run, amendment, steer.DEFAULT_OWNER)}.`;
  });
}

export function close(site: Site, flags: JsonFlag, id: string): Promise<number> {
  return steering(site, flags, id, (run) => steer.close(run, steer.DEFAULT_OWNER).then(() => "The plan is closed."));
}

async function steering(
  site: Site,
  { json }: JsonFlag,
  id: string,
  change: (run: Run) => Promise<string>,
): Promise<number> {
  const run = refuseFromWithin(await openRun(site, id));
  const said = await change(run);
  const status = await statusOf(run, json === true);
  if (json) printJson(status);
  else print([`${said} ${headline(status)}`, ...obstacles(status)].join("\n"));
  return EXIT.done;
}
