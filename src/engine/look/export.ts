/** A step's results as rows, each with where it came from and how it fared. */
import { BelayError } from "../../base/errors.js";
import type { Json } from "../../base/json.js";
import { itemsOf } from "../../core/nodes.js";
import type { Entry } from "../../core/records.js";
import { itemEntries } from "../store/history.js";
import { itemAt, itemName } from "../store/items.js";
import type { Run } from "../store/run.js";
import type { ExportRow } from "./csv.js";
import { findStep } from "./show.js";

export type { ExportRow };

/** The function gives the same rows each time it is called. */
export async function exportRows(run: Run, wanted: string): Promise<() => AsyncIterable<ExportRow>> {
  const { path, history } = await findStep(run, wanted);
  const node = run.state.index.nodes.get(path);
  const last = node ? undefined : history.at(-1);
  const items = node?.kind === "loop" ? itemsOf(node) : last?.items;
  if (items) return () => itemRows(run, items);
  if (last === undefined || last.status === "rejected") {
    throw new BelayError("REFUSED", `${path} has no result yet. See \`belay status ${run.id}\`.`);
  }
  return async function* () {
    const row = await rowOf(run, path, last);
    if (!Array.isArray(row.output)) yield row;
    else
      for (const [index, output] of row.output.entries())
        yield { source: `${path}[${index}]`, status: row.status, reason: "", output };
  };
}

async function* itemRows(run: Run, items: NonNullable<Entry["items"]>): AsyncIterable<ExportRow> {
  let next = 0;
  const sourceAt = async (index: number): Promise<string> => {
    const { item, key } = await itemAt(run.values, items.pages, index);
    return key ?? itemName(item, index);
  };
  async function* unfinished(before: number): AsyncIterable<ExportRow> {
    for (; next < before; next++)
      yield { source: await sourceAt(next), status: "open", reason: "it has not been done", output: null };
  }
  for await (const entries of itemEntries(run, items)) {
    for (const entry of entries) {
      yield* unfinished(entry.index as number);
      yield await rowOf(run, await sourceAt(next++), entry);
    }
  }
  yield* unfinished(items.count);
}

async function rowOf(run: Run, source: string, { status, reason = "", output, evidence }: Entry): Promise<ExportRow> {
  const found = (evidence ? await run.values.load(evidence) : []) as { gate: string; found: Json }[];
  // A file that leaves Belay must not pass a script's answers off as a model's.
  const remark = [run.state.scripted && "from a scripted run", reason].filter(Boolean).join("; ");
  return {
    source,
    status,
    reason: remark,
    output: output && status === "accepted" ? JSON.parse(await run.values.read(output)) : null,
    evidence: found.find(({ gate }) => gate === "cite")?.found,
  };
}
