/** The files of a task's folder that are written from the journal. Belay reads none of them back as state. */
import { cpSync, existsSync, rmSync } from "node:fs";
import { join } from "node:path";
import { stringify } from "csv-stringify/sync";
import { messageOf, refusal } from "../../base/errors.js";
import { CSV_OPTIONS } from "../../engine/look/csv.js";
import type { Run } from "../../engine/store/run.js";
import { type Assembly, artifactPath } from "../../formats/assembly/assembly.js";
import { opTable } from "../../formats/assembly/op-table.js";
import { stateFolder } from "../../journal/folder.js";
import { replaceFile } from "../../workspace/text-file.js";
import { classOf, Ledger, markOf, type Row, verdictIn } from "./ledger.js";

export function writeFile(root: string, path: string, content: string | object): void {
  const file = join(root, path);
  try {
    replaceFile(file, typeof content === "string" ? content : JSON.stringify(content, null, 2));
  } catch (error) {
    throw refusal(
      `Cannot write ${file}: ${messageOf(error)}. The journal has lost nothing: mend that, and go on with \`belay assembly ready\`.`,
    );
  }
}

/** Keeps a copy of what another run, or another program, left in the files that this run will write. */
export function setAside(root: string, run: string, { fields }: Assembly): void {
  for (const path of ["state.csv", ...[...fields.keys()].map(artifactPath)]) {
    if (existsSync(join(root, path)))
      cpSync(join(root, path), join(stateFolder(root), `before-${run}`, path), { force: false });
  }
}

/**
 * Under the run's lock, so that of two processes the one with the later news writes last. A host writes artifacts
 * itself and may be editing one, so they are written only if `artifacts` is set.
 */
export function writeFiles(root: string, run: Run, assembly: Assembly, artifacts = false): Promise<Ledger> {
  return run.transact(async () => {
    const ledger = await Ledger.of(run, assembly);
    writeFile(root, "op-table.json", opTable(assembly));
    writeFile(root, "state.csv", await stateCsv(ledger));
    for (const name of artifacts ? assembly.fields.keys() : []) {
      const artifact = await ledger.artifact(name);
      if (artifact === undefined) rmSync(join(root, artifactPath(name)), { force: true });
      else writeFile(root, artifactPath(name), JSON.stringify(artifact, null, 2));
    }
    return ledger;
  });
}

async function stateCsv(ledger: Ledger): Promise<string> {
  const { fields, unitOf } = ledger.assembly;
  const lines: Record<string, string>[] = [];
  for (const row of ledger.rows) {
    const { name } = row.field;
    const [cell, note] = (await cellOf(ledger, row)) ?? [];
    if (cell === undefined || note === undefined) continue;
    const last = lines.at(-1) ?? {};
    // The members of a group share a row.
    if (name in last || !unitOf.get(name)?.fields.some((member) => member.name in last)) lines.push({});
    Object.assign(lines.at(-1) as object, { [name]: cell, _ts: localTime(row.at), _note: note });
  }
  return stringify(lines, {
    header: true,
    columns: [...fields.keys(), "_ts", "_note"],
    record_delimiter: "windows",
    ...CSV_OPTIONS,
  });
}

async function cellOf({ run }: Ledger, { field, entry }: Row): Promise<[cell: string, note: string] | undefined> {
  const { status, reason = "", output, from } = entry;
  const mark = markOf(entry);
  if (mark) return [mark, "Asked for by the host"];
  if (status === "skipped" || from === run.id) return undefined;
  if (status === "rejected") return ["failed", `FAIL ${classOf(entry)}: ${reason}`];
  if (status !== "accepted") return ["needs_reorchestration", reason];
  const verdict = verdictIn(field, output && (await run.values.load(output)));
  return verdict === undefined ? ["passed", "Done"] : [verdict, `Verdict ${verdict}`];
}

function localTime(at: number): string {
  return new Date(at - new Date(at).getTimezoneOffset() * 60_000).toISOString().slice(0, 19);
}
