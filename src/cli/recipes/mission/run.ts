/** `belay mission run`. */
import type { Site } from "../../../engine/site.js";
import { statusOf } from "../../../engine/status.js";
import { type CaptainOptions, captain } from "../../../recipes/mission/captain.js";
import { closeMissions } from "../../../recipes/mission/desk.js";
import { EXIT, print, printJson, say } from "../../output.js";
import { type DriveFlags, overridesOf, watch } from "../../running.js";
import { accounts } from "../../summary.js";

type Flags = DriveFlags & Pick<CaptainOptions, "missionId" | "planner" | "check" | "setup">;

export async function run(site: Site, flags: Flags): Promise<number> {
  const { run, completed, report } = await captain(site, {
    ...flags,
    budget: overridesOf(flags).budget,
    notify: say,
    drive: (run, signal) => watch(run, { signal }),
  }).finally(() => closeMissions(site));
  await run.catchUp();
  const status = await statusOf(run, false);
  const { branch, usage } = status;
  for (const line of accounts(status)) say(line);
  const text = completed && branch && branch.head !== branch.base ? `${report}\nNext: belay apply ${run.id}` : report;
  if (flags.json) printJson({ run: run.id, completed, text, usage });
  else print(text);
  return completed ? EXIT.done : EXIT.paused;
}
