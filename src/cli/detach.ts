import { spawn } from "node:child_process";
import { once } from "node:events";
import { closeSync, openSync } from "node:fs";
import { join, relative } from "node:path";
import { isDriven } from "../engine/presence.js";
import type { Run } from "../engine/run.js";
import { statusOf } from "../engine/status.js";
import { runFolder } from "../journal/folder.js";
import { EXIT, type JsonFlag, print, printJson, say } from "./output.js";
import { conclude } from "./summary.js";

/** Leaves a process working on the run, and returns once that process has joined it. */
export async function detach(run: Run, flags: JsonFlag): Promise<number> {
  const { site, id } = run;
  const log = join(runFolder(site.dir, id), "log");
  const output = openSync(log, "a");
  const capabilities = site.capabilities.length > 0 ? ["--capabilities", site.capabilities.join(",")] : [];
  const child = spawn(process.execPath, [process.argv[1] as string, "attend", id, ...capabilities], {
    cwd: site.dir,
    detached: true,
    stdio: ["ignore", output, output, "ipc"],
  });
  closeSync(output);
  await once(child, "disconnect");
  child.unref();
  await run.catchUp();
  const status = await statusOf(run);
  if (!isDriven(run.state)) {
    if (status.status === "paused")
      say(`The background process has stopped. What it said is in ${relative(site.dir, log)}.`);
    return conclude(status, flags);
  }
  say(
    `Run ${id} goes on in the background, as process ${child.pid}. Its log is ${relative(site.dir, log)}.\nNext: belay status ${id}`,
  );
  if (flags.json) printJson(status);
  else print(id);
  return EXIT.done;
}
