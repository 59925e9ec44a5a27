/** What became of each item of a loop in a run, and whether it was right. */
import type { Json } from "../../base/json.js";
import { isSequential } from "../../core/loops.js";
import { CUT_SHORT } from "../../core/nodes.js";
import { withoutRounds } from "../../core/paths.js";
import type { Entry } from "../../core/records.js";
import type { Step } from "../../plan/plan.js";
import { load } from "../evaluate/bindings.js";
import { itemEntries } from "../store/history.js";
import { itemAt, itemName } from "../store/items.js";
import type { Run } from "../store/run.js";
import { FREE } from "./cost.js";
import { drawPlaces } from "./draw.js";
import { mentions } from "./outline.js";
import type { Cost, TruthReport } from "./report.js";
import type { Items } from "./sizes.js";
import { type Case, type Grader, gradersOf, type LoadedTruth } from "./truth.js";

export interface ItemResult {
  status: "accepted" | "failed" | "skipped";
  /** Absent unless it was accepted and the truth covers it. */
  right?: boolean;
  /** Absent if an answer was kept from another run, and so cost nothing here. */
  cost: Cost | undefined;
}

/** One call that answered the item's own question, with the checks on it. */
export interface Try extends ItemResult {
  cost: Cost;
  number: number;
  worker: string;
  ballot: Entry["ballot"];
}

export interface Item extends ItemResult {
  source: string;
  index: number;
  grader?: Grader;
  tries: Try[];
}

/** The item that a path lies in, whatever the round. Empty outside any loop. */
export function itemId(path: string): string {
  return withoutRounds(path.slice(0, path.indexOf("]") + 1));
}

/** The items that have settled, by `itemId`. With `part`, only a sample of them. Their costs have yet to be added. */
export async function readItems(
  run: Run,
  step: Step,
  list: Items,
  truth: LoadedTruth | undefined,
  part: { size: number; seed: number } | undefined,
): Promise<{ items: Map<string, Item>; truth: TruthReport | null }> {
  const { settings, root } = run.state;
  const sequential = isSequential(step);
  const places = list.total && !sequential ? drawPlaces(list.total, list.count, settings.sample?.seed) : undefined;
  const wanted = part && new Set(drawPlaces(list.count, part.size, sequential ? undefined : part.seed));
  const inputs = await load(run, root.inputs);
  const items = new Map<string, Item>();
  const cases: (Case & { failed: boolean })[] = [];
  let previous: Json = await load(run, list.carry);
  for await (const entries of itemEntries(run, list)) {
    for (const entry of entries) {
      const at = entry.index as number;
      if (wanted?.has(at) === false || entry.reason === CUT_SHORT.reason) continue;
      const { item, key } = await itemAt(run.values, list.pages, at);
      const index = places?.[at] ?? at;
      const source = key ?? itemName(item, index);
      const status = entry.status === "accepted" || entry.status === "skipped" ? entry.status : "failed";
      items.set(itemId(entry.path), { source, index, status, cost: FREE, tries: [] });
      if (truth === undefined) continue;
      const output = status === "accepted" ? await load(run, entry.output) : null;
      cases.push({ source, index, item, previous, inputs, output, failed: status === "failed" });
      if (sequential && status === "accepted") previous = output;
    }
  }
  if (truth === undefined) return { items, truth: null };
  const { graders, report } = gradersOf(truth, cases, sequential && mentions(step, "previous"));
  for (const [at, item] of [...items.values()].entries()) {
    item.grader = graders[at];
    if (item.status === "accepted") item.right = item.grader?.((cases[at] as Case).output);
  }
  return { items, truth: report };
}
