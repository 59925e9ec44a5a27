/** `belay team` and `belay delegate`. */
import { statusOf } from "../../../engine/look/status.js";
import type { Site } from "../../../engine/site.js";
import { checkOverrides } from "../../../engine/steer/options.js";
import { openRun, type Run } from "../../../engine/store/run.js";
import { promptsOf } from "../../../recipes/team/prompts.js";
import { reportOf } from "../../../recipes/team/records.js";
import { planTeam, type Recipe, startTeam, type TeamOptions } from "../../../recipes/team/team.js";
import { detach } from "../../detach.js";
import { EXIT, print, printJson, say } from "../../output.js";
import { type DriveFlags, overridesOf, sayNotice, watch } from "../../running.js";
import { conclude } from "../../summary.js";
import { describeReport, describeTeam } from "./words.js";

interface Flags extends DriveFlags, TeamOptions {
  targetPath?: string;
  dryRun?: boolean;
  report?: string;
}

export const team = (site: Site, flags: Flags): Promise<number> => serve(site, "team", flags);
export const delegate = (site: Site, flags: Flags): Promise<number> => serve(site, "delegate", flags);

async function serve(site: Site, recipe: Recipe, flags: Flags): Promise<number> {
  if (flags.report !== undefined) return report(await openRun(site, flags.report), flags);
  const planned = await planTeam(site, recipe, flags);
  const overrides = overridesOf(flags);
  if (flags.dryRun) {
    await checkOverrides(site, overrides);
    const { id: run, choice, terms } = planned;
    const prompts = promptsOf(planned);
    const pipelines = choice.pipelines.map(({ name, stages }) => ({
      name,
      roles: stages.map(({ role }) => role.name),
    }));
    if (flags.json)
      printJson({
        run,
        pipelines,
        reason: choice.reason ?? null,
        checks: terms.checks,
        setup: terms.setup ?? null,
        prompts,
      });
    else
      print(
        [
          describeTeam(planned),
          ...prompts.map(({ step, worker, prompt }) => `--- ${step}${worker ? ` (${worker})` : ""}\n${prompt}`),
        ].join("\n\n"),
      );
    return EXIT.done;
  }
  const run = await startTeam(site, planned, { ...overrides, onEvent: sayNotice });
  say(describeTeam(planned));
  if (flags.targetPath !== undefined) say(`The run is kept in ${site.dir}. Give further commands there.`);
  if (flags.detach) return detach(run, flags);
  await watch(run, {});
  return report(run, flags);
}

async function report(run: Run, flags: Flags): Promise<number> {
  const [status, team] = [await statusOf(run), await reportOf(run)];
  if (flags.json) return conclude(Object.assign(status, { team }), flags);
  print(describeReport(status, team));
  return conclude({ ...status, result: null }, flags);
}
