// The failures of test/fleet/story.mjs at full size. Usage: node bench/fleet/story.mjs [--items N] [--namespaces]
import { parseArgs } from "node:util";
import { startPostgres } from "../../test/fleet/server.mjs";
import { story } from "../../test/fleet/story.mjs";
import { figure, table } from "../speed/table.mjs";
import { bridge, isolate } from "./namespaces.mjs";

const { values } = parseArgs({
  options: { items: { type: "string", default: "10000" }, namespaces: { type: "boolean" } },
});
if (values.namespaces) isolate();
const network = values.namespaces ? bridge() : undefined;
const postgres = await startPostgres({ host: network?.host });
const told = await story(postgres, Number(values.items), network).finally(postgres.remove);

const moved = (ms) => `${figure(ms / 1000)} s (at most 30: ${ms <= 30_000 ? "met" : "MISSED"})`;
console.log(
  table(
    ["With a scripted model", "Result"],
    [
      ["Items, each accepted once with the right answer", figure(told.items)],
      ["Calls, all counted against the budget", figure(told.calls)],
      ["Most calls in flight, of 10 allowed", told.mostAtOnce],
      ["The killed worker's steps moved on after", moved(told.afterKillMs)],
      [`The ${network ? "cut-off" : "frozen"} worker's steps moved on after`, moved(told.afterAbsenceMs)],
      ["Its late answers", "refused"],
      ["The receipt", "valid"],
      ["Journal, bytes an item", figure(Math.round(told.bytes / told.items))],
      ["In all", `${figure(told.ms / 1000)} s`],
    ],
  ),
);
