/** `belay ui`. */
import { once } from "node:events";
import open from "open";
import type { Site } from "../engine/site.js";
import { leaveWorking } from "../mcp/attend.js";
import { serveViewer } from "../ui/server.js";
import { refuseFromWithin } from "./guard.js";
import { EXIT, type JsonFlag, print, printJson, say } from "./output.js";

export async function ui(site: Site, flags: JsonFlag & { port?: number; open: boolean }): Promise<number> {
  const stopped = Promise.race([once(process, "SIGINT"), once(process, "SIGTERM")]);
  const viewer = await serveViewer(site, flags.port ?? 0, { permit: refuseFromWithin, attend: leaveWorking });
  say(
    `Showing the runs of ${site.database ? "the database" : site.dir}. Whoever has this link can steer them. Ctrl-C stops the viewer, and no run.`,
  );
  if (flags.json) printJson({ url: viewer.url });
  else print(viewer.url);
  if (flags.open)
    await open(viewer.ticketUrl).catch(() => say("No browser could be started, so open the link yourself."));
  await stopped;
  await viewer.close();
  return EXIT.done;
}
