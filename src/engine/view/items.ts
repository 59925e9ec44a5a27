/** The items of a loop, a page at a time. */
import { BelayError } from "../../base/errors.js";
import { itemsOf } from "../../core/nodes.js";
import { isSample, nameOf } from "../../core/paths.js";
import type { Entry, Usage } from "../../core/records.js";
import type { Loop, Task } from "../../core/state.js";
import { rowOf } from "../../journal/journal.js";
import { historyOf, pagesOf } from "../store/history.js";
import { itemAt, itemName } from "../store/items.js";
import type { Run } from "../store/run.js";
import { latestSpan, type Standing, standingOf, trailOf } from "./graph.js";
import { line, preview } from "./text.js";

const PAGE_ROWS = 50;

export const FILTERS = ["all", "failed", "refused", "open"] as const;

/** `all` are those that have begun, `refused` gives a row for each refused attempt, and `open` the items that are under way. */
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
  const [before = rowOf(items.list), skipped = 0] = after?.split("-").map(Number) ?? [];
  const listing = { path, items, matches, before, skipped };
  return show === "all" ? inListOrder(run, listing) : asTheySettled(run, listing, show);
}

/** `before` and `skipped` are a cursor, which stays true when the latest entries become a page. */
interface Listing {
  path: string;
  items: Items;
  matches: (index?: number) => boolean;
  /** No entry that is still to be listed lies in this row or an earlier one. */
  before: number;
  skipped: number;
}

/** It skips items of the list, and reads on until the slowest item of the page has settled. */
async function inListOrder(run: Run, { path, items, matches, before, skipped }: Listing): Promise<ItemPage> {
  const begun = loopAt(run, path)?.next ?? items.count;
  const wanted = new Set<number | undefined>();
  let end = skipped;
  for (; end < begun && wanted.size < PAGE_ROWS; end++) if (matches(end)) wanted.add(end);
  while (end < begun && !matches(end)) end++;
  const open = await openRows(run, path, items, (index) => wanted.has(index));
  const found: Entry[] = [];
  let passed = false;
  for await (const { row, entries } of pagesOf(run, items.name, `"list":${items.list},`, before)) {
    if (!passed) before = row - 1;
    for (const entry of entries.filter((one) => isItem(one, path, items, "all"))) {
      passed ||= (entry.index as number) >= end;
      if (wanted.has(entry.index)) found.push(entry);
    }
    if (found.length + open.length >= wanted.size) break;
  }
  const rows = [...(await rowsOf(run, items, found)), ...open].sort(byIndex);
  // A `repeat` that ended early, or a loop that was halted, has fewer items than its list.
  return { rows, next: end < begun && (passed || rows.length === PAGE_ROWS) ? `${before}-${end}` : undefined };
}

/** It skips entries of the first page, and reads only pages that hold some of what is wanted. */
async function asTheySettled(run: Run, listing: Listing, show: "failed" | "refused"): Promise<ItemPage> {
  const { path, items, matches, before } = listing;
  let { skipped } = listing;
  const found: Entry[] = [];
  for await (const { row, entries } of pagesOf(run, items.name, hintFor(run, path, items, show), before)) {
    for (const [at, entry] of entries.entries()) {
      if (at < skipped || !isItem(entry, path, items, show) || !matches(entry.index)) continue;
      if (found.length === PAGE_ROWS) return { rows: await rowsOf(run, items, found), next: `${row - 1}-${at}` };
      found.push(entry);
    }
    skipped = 0;
  }
  return { rows: await rowsOf(run, items, found) };
}

const loopAt = ({ state }: Run, path: string): Loop | undefined => state.index.nodes.get(path) as Loop | undefined;
const byIndex = (a: { index?: number }, b: { index?: number }): number => (a.index ?? 0) - (b.index ?? 0);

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
    (isSample(entry.path) ? show === "refused" && entry.path.startsWith(`${loop}[`) : entry.list === list)
  );
}

async function rowsOf(run: Run, items: Items, entries: Entry[]): Promise<Row[]> {
  const rows: Row[] = [];
  for (const entry of entries.toSorted(byIndex)) rows.push(await rowFor(run, entry, await labelOf(run, items, entry)));
  return rows;
}

export async function rowFor(run: Run, entry: Entry, label: string): Promise<Row> {
  const { path, index, status, reason, output, worker, attempt, usage } = entry;
  const detail = reason !== undefined || !output ? line(reason ?? "") : await preview(run, output);
  return { path, label, index, status, detail, worker, attempt, usage };
}

async function openRows(run: Run, path: string, items: Items, matches: (index?: number) => boolean): Promise<Row[]> {
  const rows: Row[] = [];
  for (const item of loopAt(run, path)?.items ?? []) {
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
  return line(key ?? itemName(item, index));
}
