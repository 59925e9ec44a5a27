/** The items of a loop, a page at a time, in the order in which they settled. */
import { BelayError } from "../../base/errors.js";
import { itemsOf, nameOf } from "../../core/nodes.js";
import type { Entry, Usage } from "../../core/records.js";
import type { Loop, Task } from "../../core/state.js";
import { rowOf } from "../../journal/journal.js";
import { sourceOf } from "../forecast/draw.js";
import { historyOf, isSample, pagesOf } from "../history.js";
import { itemAt } from "../items.js";
import type { Run } from "../run.js";
import { latestSpan, type Standing, standingOf, trailOf } from "./graph.js";
import { line, preview } from "./text.js";

const PAGE_ROWS = 50;

export const FILTERS = ["all", "failed", "refused", "open"] as const;

/** `refused` gives a row for each refused attempt, and `open` the items that are under way. */
export type Filter = (typeof FILTERS)[number];

const WANTED: Record<Exclude<Filter, "open">, Entry["status"][]> = {
  all: ["accepted", "failed", "blocked", "skipped"],
  failed: ["failed", "blocked"],
  refused: ["rejected"],
};

export interface ItemQuery {
  path: string;
  show?: Filter;
  /** Text that an item's label must hold, in any case. */
  find?: string;
  /** The `next` of the page before. */
  after?: string;
}

/** One line of a table of items, samples or steps. */
export interface Row {
  path: string;
  label: string;
  index?: number;
  status: Standing | "rejected";
  /** The start of its output, or why it has none. */
  detail: string;
  worker?: string;
  attempt?: number;
  usage?: Usage;
}

export interface ItemPage {
  rows: Row[];
  next?: string;
}

type Items = NonNullable<Entry["items"]>;

/** A loop that is under way, or the latest of its step, is known without reading any history. */
export function knownItems({ state }: Run, path: string): Items | undefined {
  const node = state.index.nodes.get(path);
  if (node) return node.kind === "loop" ? itemsOf(node) : undefined;
  const trail = trailOf(state, nameOf(path));
  return latestSpan(trail, path) && trail.items;
}

export async function viewItems(run: Run, { path, show = "all", find = "", after }: ItemQuery): Promise<ItemPage> {
  const items = knownItems(run, path) ?? (await historyOf(run, path)).findLast((entry) => entry.items)?.items;
  if (!items) throw new BelayError("UNKNOWN_STEP", `${path} is no loop of run ${run.id}, or has not begun.`);
  const sought = find ? await search(run, items, find.toLowerCase()) : undefined;
  const matches = (index = -1): boolean => sought?.has(index) ?? true;
  if (show === "open") return { rows: await openRows(run, path, items, matches) };

  // A cursor is a row and a number of entries past it, which stays true when the latest entries become a page.
  let [before = rowOf(items.list), skipped = 0] = after?.split("-").map(Number) ?? [];
  const containing = hintFor(run, path, items, show);
  const found: Entry[] = [];
  for await (const { row, entries } of pagesOf(run, items.name, containing, before)) {
    for (const [at, entry] of entries.entries()) {
      if (at < skipped || !isItem(entry, path, items, show) || !matches(entry.index)) continue;
      if (found.length === PAGE_ROWS) return { rows: await rowsOf(run, items, found), next: `${row - 1}-${at}` };
      found.push(entry);
    }
    skipped = 0;
  }
  return { rows: await rowsOf(run, items, found) };
}

async function search(run: Run, items: Items, text: string): Promise<Set<number>> {
  const found = new Set<number>();
  for (let index = 0; index < items.count; index++)
    if ((await labelOf(run, items, { path: "", index })).toLowerCase().includes(text)) found.add(index);
  return found;
}

/** Text that every page with a wanted entry holds, so that the journal can pass over the rest. */
function hintFor(run: Run, path: string, { name, list }: Items, show: Filter): string {
  const noneBlocked = knownItems(run, path) && !trailOf(run.state, name).counts.blocked;
  if (show === "failed" && noneBlocked) return '"status":"failed"';
  return show === "refused" ? '"status":"rejected"' : `"list":${list},`;
}

function isItem(entry: Entry, loop: string, { list }: Items, show: Exclude<Filter, "open">): boolean {
  return (
    WANTED[show].includes(entry.status) &&
    (isSample(entry) ? show === "refused" && entry.path.startsWith(`${loop}[`) : entry.list === list)
  );
}

async function rowsOf(run: Run, items: Items, entries: Entry[]): Promise<Row[]> {
  const rows: Row[] = [];
  for (const entry of entries.toSorted((a, b) => (a.index ?? 0) - (b.index ?? 0)))
    rows.push(await rowFor(run, entry, await labelOf(run, items, entry)));
  return rows;
}

export async function rowFor(run: Run, entry: Entry, label: string): Promise<Row> {
  const { path, index, status, reason, output, worker, attempt, usage } = entry;
  const detail = reason !== undefined || !output ? line(reason ?? "") : await preview(run, output);
  return { path, label, index, status, detail, worker, attempt, usage };
}

async function openRows(run: Run, path: string, items: Items, matches: (index?: number) => boolean): Promise<Row[]> {
  const loop = run.state.index.nodes.get(path) as Loop | undefined;
  const rows: Row[] = [];
  for (const item of loop?.items ?? []) {
    if (!matches(item.index)) continue;
    const { lease, attempt, refusal = "" } = item.kind === "task" ? item : ({} as Partial<Task>);
    const [label, status] = [await labelOf(run, items, item), standingOf(item)];
    const worker = lease?.reserve && lease.lane;
    rows.push({ path: item.path, label, index: item.index, status, detail: line(refusal), worker, attempt });
  }
  return rows;
}

async function labelOf(run: Run, { pages }: Items, { path, index }: Pick<Entry, "path" | "index">): Promise<string> {
  if (index === undefined) return line(path);
  const { item, key } = await itemAt(run.values, pages, index);
  return line(key ?? sourceOf(item, index));
}
