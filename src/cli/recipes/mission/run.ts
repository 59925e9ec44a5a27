/** `belay mission run`. */
import { relative } from "node:path";
import { statusOf, usageOf } from "../../../engine/look/status.js";
import type { Site } from "../../../engine/site.js";
import { leaveWorking, releaseParent } from "../../../mcp/attend.js";
import { captain, type Orders, prepare } from "../../../recipes/mission/captain.js";
import { closeMissions } from "../../../recipes/mission/desk.js";
import { EXIT, print, printJson, say } from "../../output.js";
import { type DriveFlags, overridesOf, watch } from "../../running.js";
import { accounts } from "../../summary.js";

type Flags = DriveFlags & Pick<Orders, "missionId" | "planner" | "check" | "setup">;

export async function run(site: Site, flags: Flags): Promise<number> {
  const orders = { ...flags, budget: overridesOf(flags).budget, notify: say };
  if (flags.detach) return detach(site, flags, orders);
  const { run, completed, report } = await captain(site, {
    ...orders,
    drive: (run, signal) => watch(run, { signal, onJoin: releaseParent }),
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

/** The budget is in the journal by now, so the captain that is left behind needs only the rest. */
async function detach(site: Site, { json, planner, setup, check = [] }: Flags, orders: Orders): Promise<number> {
  const { run, charter } = await prepare(site, orders).finally(() => closeMissions(site));
  const given = Object.entries({
    "mission-id": [run.id],
    worker: [charter.worker],
    planner: [planner],
    setup: [setup],
    check,
  });
  const words = given.flatMap(([flag, values]) =>
    values.flatMap((value) => (value === undefined ? [] : `--${flag}=${value}`)),
  );
  const { pid, log, joined } = await leaveWorking(run, ["mission", "run", ...words]);
  const completed = run.state.status === "done";
  const how = completed ? "is completed" : joined ? `goes on in the background, as process ${pid}` : "cannot go on";
  const text = `Mission ${run.id} ${how}. What its captain says is in ${relative(site.dir, log)}.\nNext: belay mission status ${run.id}`;
  if (json) printJson({ run: run.id, completed, text, usage: usageOf(run.state.account.spent) });
  else print(text);
  return joined || completed ? EXIT.done : EXIT.paused;
}
