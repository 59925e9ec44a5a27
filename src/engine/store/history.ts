/** Reading what became of steps: the pages that checkpoints stored, then the entries since. */
import { nameOf } from "../../core/paths.js";
import type { Entry, ListRef } from "../../core/records.js";
import { damaged } from "../../journal/errors.js";
import { rowOf } from "../../journal/journal.js";
import type { Run } from "./run.js";

/** A step's entries, oldest first, a page at a time. Pages without the text `containing` may be left out. */
export async function* entriesOf(run: Run, name: string, containing?: string, after?: number): AsyncIterable<Entry[]> {
  for await (const { entries } of pagesOf(run, name, containing, after)) yield entries;
}

/** The same with each page's row. The entries since the last checkpoint have the first row that could hold them. */
export async function* pagesOf(
  run: Run,
  name: string,
  containing?: string,
  after?: number,
): AsyncIterable<{ row: number; entries: Entry[] }> {
  const [recent, { checkpoint }] = [[...(run.recent.get(name) ?? [])], run];
  for await (const { row, body } of run.log.pages(name, checkpoint, containing, after)) {
    let entries: Entry[];
    try {
      entries = JSON.parse(body);
    } catch {
      throw damaged(run.site, `in run ${run.id}, the history of ${name} at row ${row} cannot be read`);
    }
    yield { row, entries };
  }
  if (recent.length > 0) yield { row: checkpoint + 1, entries: recent };
}

export async function historyOf(run: Run, path: string): Promise<Entry[]> {
  const history: Entry[] = [];
  for await (const entries of entriesOf(run, nameOf(path), `"path":${JSON.stringify(path)}`)) {
    history.push(...entries.filter((entry) => entry.path === path));
  }
  // A bare name is the first round, which has no history if it was dropped before it could answer.
  const slot = run.state.root.slots.get(path);
  if (history.length === 0 && slot?.round === 1 && slot.outcome?.artifact)
    throw damaged(run.site, `in run ${run.id}, the history of ${path} is missing`);
  return history;
}

/** How each item of a loop settled, in the loop's order, in batches. Items that have not settled are left out. */
export async function* itemEntries(run: Run, { list, name, count }: ListRef): AsyncIterable<Entry[]> {
  const early = new Map<number, Entry>();
  let next = 0;
  // No item can have settled before its list was stored.
  for await (const entries of entriesOf(run, name, `"list":${list},`, rowOf(list))) {
    const batch: Entry[] = [];
    for (const entry of entries) {
      if (entry.list !== list || entry.status === "rejected") continue;
      early.set(entry.index as number, entry);
      for (let ready = early.get(next); ready !== undefined; ready = early.get(next)) {
        batch.push(ready);
        early.delete(next++);
      }
    }
    if (batch.length > 0) yield batch;
    if (next === count) return;
  }
  if (early.size > 0) yield [...early.values()].sort((a, b) => (a.index as number) - (b.index as number));
}

/** The gate that refused an attempt, or `attempt` where there was no output to check. */
export function refusedBy({ verdicts = [] }: Entry): string {
  return verdicts.find(({ result }) => result !== "pass")?.gate ?? "attempt";
}
