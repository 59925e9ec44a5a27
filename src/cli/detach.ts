import { relative } from "node:path";
import { isDriven } from "../engine/drive/presence.js";
import { statusOf } from "../engine/look/status.js";
import type { Run } from "../engine/store/run.js";
import { leaveWorking } from "../mcp/attend.js";
import { EXIT, type JsonFlag, print, printJson, say } from "./output.js";
import { conclude } from "./summary.js";

/** Leaves a process working on the run, and returns once that process has joined it. */
export async function detach(run: Run, flags: JsonFlag): Promise<number> {
  const { site, id } = run;
  const { pid, log } = await leaveWorking(run);
  const status = await statusOf(run);
  if (!isDriven(run)) {
    if (status.status === "paused")
      say(`The background process has stopped. What it said is in ${relative(site.dir, log)}.`);
    return conclude(status, flags);
  }
  say(
    `Run ${id} goes on in the background, as process ${pid}. Its log is ${relative(site.dir, log)}.\nNext: belay status ${id}`,
  );
  if (flags.json) printJson(status);
  else print(id);
  return EXIT.done;
}
