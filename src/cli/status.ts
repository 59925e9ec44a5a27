import { grouped } from "../base/words.js";
import { listRuns, type StepStatus, statusOf } from "../engine/look/status.js";
import type { Site } from "../engine/site.js";
import { openRun } from "../engine/store/run.js";
import { EXIT, indent, type JsonFlag, oneLine, print, printJson, table } from "./output.js";
import { accounts, describeCost, headline, obstacles } from "./summary.js";

/** A longer plan is shown without its accepted and waiting steps. */
const LISTED_STEPS = 40;

export async function status(site: Site, { json }: JsonFlag, id = "last"): Promise<number> {
  const found = await statusOf(await openRun(site, id), json === true);
  if (json) {
    printJson(found);
    return EXIT.done;
  }
  const { steps, tally } = found;
  const notable = steps.filter(
    (step) => steps.length <= LISTED_STEPS || (step.status !== "accepted" && step.status !== "waiting"),
  );
  const listed = notable.slice(0, LISTED_STEPS);
  const accepted = steps.filter((step) => step.status === "accepted").length;
  const lines = [
    headline(found),
    ...(listed.length > 0 ? [indent(table(listed.map((step) => stepRow(step, found.status === "failed"))))] : []),
  ];
  if (listed.length < steps.length)
    lines.push(`  ${grouped(accepted)} of ${grouped(steps.length)} steps accepted; --json lists them all`);
  lines.push(...accounts(found));
  if (tally.lastRefusal && found.status !== "done")
    lines.push(`Last refusal: ${oneLine(`${tally.lastRefusal.path}: ${tally.lastRefusal.reason}`, 200)}`);
  print([...lines, ...obstacles(found)].join("\n"));
  return EXIT.done;
}

function stepRow({ step, round, status, items, reason = "" }: StepStatus, ended: boolean): string[] {
  const progress =
    items &&
    `${grouped(items.done)} of ${grouped(items.total)}${items.failed > 0 ? `, ${grouped(items.failed)} failed` : ""}`;
  const state = ended && status === "waiting" ? "not started" : status;
  return [round > 1 ? `${step}#${round}` : step, state, progress ?? oneLine(reason, 100)];
}

export async function runs(
  site: Site,
  { json, limit, cost }: JsonFlag & { limit?: number; cost?: boolean },
): Promise<number> {
  if (cost) return (await import("./costs.js")).costs(site, limit, json);
  const found = await listRuns(site, limit ?? 20);
  const rows = found.map(({ run, status, scripted, startedAt, usage, name }) => {
    return [
      run,
      scripted ? `${status} (scripted)` : status,
      new Date(startedAt).toLocaleString(),
      grouped(usage.calls),
      describeCost(usage),
      name,
    ];
  });
  if (json) printJson({ runs: found });
  else if (rows.length > 0) print(table([["RUN", "STATUS", "STARTED", "CALLS", "COST", "PLAN"], ...rows]));
  else print("There are no runs in this folder. Start one with `belay run FILE`.");
  return EXIT.done;
}
