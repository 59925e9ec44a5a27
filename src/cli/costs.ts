/** `belay runs --cost`. */
import { count, formatUsd, grouped } from "../base/words.js";
import { type Cost, costsOf } from "../engine/look/costs.js";
import type { Site } from "../engine/site.js";
import { EXIT, print, printJson, table } from "./output.js";

const LISTED = 20;

export async function costs(site: Site, limit: number | undefined, json: boolean | undefined): Promise<number> {
  const found = await costsOf(site, limit);
  if (json) {
    printJson(found);
    return EXIT.done;
  }
  const { total, unconfirmed, steps, workers } = found;
  const runs = found.runs.map((run) => (run.scripted ? { ...run, name: `${run.name} (scripted)` } : run));
  const sections = Object.entries({ RUN: runs, STEP: steps, WORKER: workers }).flatMap(([title, rows]) => [
    [title, "CALLS", "TOKENS IN", "CACHED", "TOKENS OUT", "COST"],
    ...rows.slice(0, LISTED).map(rowOf),
    ...(rows.length > LISTED ? [[`and ${grouped(rows.length - LISTED)} more, which --json lists`]] : []),
    [],
  ]);
  const totals = [{ ...total, name: `Total of ${count(runs.length, "run")}` }];
  if (unconfirmed.calls > 0) totals.push({ ...unconfirmed, name: "Never confirmed, at most" });
  print(table([...sections, ...totals.map(rowOf)]));
  return EXIT.done;
}

function rowOf({ name, calls, inputTokens, cachedTokens, outputTokens, usd, pricedUsd, incomplete }: Cost): string[] {
  const cost = usd === null ? `${pricedUsd > 0 ? `${formatUsd(pricedUsd)} + ` : ""}unknown` : formatUsd(usd);
  return [
    name,
    ...[calls, inputTokens, cachedTokens, outputTokens].map(grouped),
    incomplete ? `at least ${cost}` : cost,
  ];
}
