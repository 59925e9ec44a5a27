/** Holding an orchestration's files to its journal, for `--validate-run` and `belay verify`. */
import { existsSync, readdirSync } from "node:fs";
import { join, resolve } from "node:path";
import { isDeepStrictEqual } from "node:util";
import { isObject, type Json, parseJson } from "../../base/json.js";
import { complain, type Verification } from "../../engine/receipt/findings.js";
import { verifyRun } from "../../engine/receipt/verify.js";
import type { Run } from "../../engine/store/run.js";
import { filesOf, readIfThere } from "./files.js";
import { Ledger, orchestrationNamed } from "./ledger.js";
import { makerOf } from "./outputs.js";
import { folderOf } from "./results.js";
import { SCRIPTED } from "./summary.js";

export interface Validation {
  status: "passed" | "failed";
  scripted: boolean;
  outDir: string;
  errors: string[];
  warnings: string[];
  manifestAgents: number;
  summaryResults: number;
}

interface Mismatch {
  name: string;
  /** Undefined if the file is not there. */
  found: string | undefined;
  words: string;
}

/** `folder` is where the run's files are, if not where it wrote them. */
export async function validateRun(run: Run, folder?: string): Promise<Validation> {
  const { problems, unchecked, scripted } = await verifyRun(run.site, run.id);
  const { outDir, summary, mismatches, notes } = await compare(run, folder);
  const unended = `Run ${run.id} has not ended. Go on with \`belay orchestrate --resume=${run.id}\`.`;
  const errors = [...problems, ...(summary.status === "paused" ? [unended] : mismatches.map(({ words }) => words))];
  return {
    status: errors.length === 0 ? "passed" : "failed",
    scripted,
    outDir,
    errors,
    warnings: [...(scripted ? [SCRIPTED] : []), ...unchecked, ...notes],
    manifestAgents: summary.total,
    summaryResults: summary.completed,
  };
}

/** For `belay verify`. A file may have been cleared away, or never written, but one that is there must be true. */
export async function verifyFiles(run: Run, found: Verification): Promise<void> {
  const { mismatches, notes } = await compare(run);
  const absent = mismatches.filter((one) => one.found === undefined).map(({ name }) => name);
  for (const { words } of mismatches.filter((one) => one.found !== undefined)) complain(found, words);
  found.unchecked.push(...notes, ...(absent.length > 0 ? [`These files are not there: ${absent.join(", ")}.`] : []));
}

async function compare(run: Run, folder?: string) {
  const { site, id, state } = run;
  const ledger = await Ledger.of(run);
  const outDir = resolve(site.dir, folder ?? folderOf(id, ledger.orchestration));
  const { own, outputs, summary } = await filesOf(ledger, []);
  const [mismatches, notes]: [Mismatch[], string[]] = [[], []];
  const hold = (name: string, found: string | undefined, wanted: string | undefined): void => {
    mismatches.push(...differences(name, found, wanted).map((words) => ({ name, found, words })));
  };
  if (summary.status === "paused") return { outDir, summary, mismatches, notes };

  const transcripts = join(outDir, "transcripts");
  const present = existsSync(transcripts) ? readdirSync(transcripts).filter((name) => name.endsWith(".jsonl")) : [];
  for (const name of new Set([...own.keys(), ...present.map((one) => `transcripts/${one}`)]))
    hold(name, readIfThere(join(outDir, name)), own.get(name));
  for (const [path, text] of outputs) {
    const found = readIfThere(join(site.dir, path));
    const { run: maker, scripted } = (found && makerOf(found)) || {};
    const other = maker !== undefined && maker !== id ? await orchestrationNamed(site, maker) : undefined;
    if (other) {
      notes.push(`${path} is from run ${maker}.`);
      if (text !== undefined && other.state.status !== "running")
        hold(path, found, (await filesOf(await Ledger.of(other))).outputs.get(path));
    } else if (state.scripted && found !== undefined && maker !== id && !scripted)
      notes.push(`${path} was not compared, since a scripted run does not replace it.`);
    else if (text !== undefined || maker === id) hold(path, found, text);
  }
  return { outDir, summary, mismatches, notes };
}

function differences(name: string, found: string | undefined, wanted: string | undefined): string[] {
  if (found === wanted) return [];
  if (found === undefined) return [`${name} is missing.`];
  if (wanted === undefined) return [`${name} is there, and the journal has no such file.`];
  const [a, b] = name.endsWith(".json") ? [parseJson(found.replace(/^\uFEFF/, "")), parseJson(wanted)] : [];
  if (!isObject(a) || !isObject(b)) return [`${name} is not what the journal holds.`];
  const keys = [...new Set([...Object.keys(b), ...Object.keys(a)])];
  const changed = keys.filter((key) => !isDeepStrictEqual(a[key] as Json, b[key]));
  return changed.length === 0 ? [] : [`${name} is not what the journal holds, at: ${changed.join(", ")}.`];
}
