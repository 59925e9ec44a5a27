/** `belay skill run`, `replay` and `build`. */
import { BelayError } from "../../../base/errors.js";
import { asText } from "../../../base/json.js";
import type { Loaded } from "../../../engine/load/plans.js";
import { statusOf } from "../../../engine/look/status.js";
import type { Site } from "../../../engine/site.js";
import { startRun } from "../../../engine/steer/start.js";
import type { Execution, Itinerary } from "../../../formats/skill/itinerary.js";
import { itineraryOf, loadBuild, loadReplay, loadSkill } from "../../../recipes/skill/skills.js";
import { EXIT, indent, oneLine, printJson, say, table } from "../../output.js";
import { type DriveFlags, overridesOf, sayNotice, watch, work } from "../../running.js";
import { conclude } from "../../summary.js";
import { sayWarnings } from "./looking.js";

type Flags = DriveFlags & { id?: string };

export async function run(site: Site, flags: Flags, name: string, words: string[]): Promise<number> {
  const loaded = await loadSkill(site, name);
  if (words.length === 0 && loaded.plan.inputs.request?.default === undefined)
    throw new BelayError("BAD_INPUT", `${name} needs a request, as in: belay skill run ${name} "what you want"`);
  return start(site, loaded, flags, { request: words.join(" ") });
}

export async function replay(site: Site, flags: Flags & { step?: boolean }, source = "last"): Promise<number> {
  const { loaded, request } = await loadReplay(site, source, flags.step ? "confirmed" : "in order");
  return start(site, loaded, flags, { request });
}

export async function build(site: Site, flags: Flags, name?: string): Promise<number> {
  const { loaded, warnings } = await loadBuild(site, name);
  sayWarnings(warnings);
  if (loaded) return start(site, loaded, flags, {});
  say("There is no code to generate.");
  if (flags.json) printJson({ run: null, status: "done", result: [] });
  return EXIT.done;
}

async function start(site: Site, loaded: Loaded, flags: Flags, inputs: Record<string, string>): Promise<number> {
  sayWarnings(loaded.warnings);
  const started = await startRun(site, loaded, { ...overridesOf(flags), id: flags.id, inputs, onEvent: sayNotice });
  if (flags.detach) return work(started, flags);
  say(`Run ${started.id} has started.`);
  await watch(started, {});
  const [status, result] = [await statusOf(started), await itineraryOf(started)];
  if (result === null) return conclude(status, flags);
  const itinerary = result as unknown as Itinerary;
  say(describe(itinerary));
  return conclude({ ...status, result: flags.json ? result : itinerary.output }, flags);
}

function describe({ skill, status, executions }: Itinerary): string {
  const rows = executions.map((one) => [one.variable, one.intent || "-", one.skill, oneLine(endingOf(one), 100)]);
  return [`Itinerary of ${skill}: ${status}`, ...(rows.length > 0 ? [indent(table(rows))] : [])].join("\n");
}

function endingOf({ skipped, error, outcome, superseded }: Execution): string {
  const ending = error === null ? `gave ${asText(outcome)}` : `${skipped ? "skipped" : "failed"}: ${error}`;
  return superseded ? `(superseded) ${ending}` : ending;
}
