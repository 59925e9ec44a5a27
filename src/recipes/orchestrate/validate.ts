/** `--validate-run`: the journal must verify, and every file must be what the journal gives. */
import { existsSync, readdirSync } from "node:fs";
import { join, resolve } from "node:path";
import { isDeepStrictEqual } from "node:util";
import { isObject, type Json, parseJson } from "../../base/json.js";
import type { Run } from "../../engine/run.js";
import { verifyRun } from "../../engine/verify.js";
import { filesOf, readIfThere } from "./files.js";
import { Ledger } from "./ledger.js";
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

/** `folder` is where the run's files are, if not where it wrote them. */
export async function validateRun(run: Run, folder?: string): Promise<Validation> {
  const { site, id } = run;
  const ledger = await Ledger.of(run);
  const outDir = resolve(site.dir, folder ?? folderOf(id, ledger.orchestration));
  const { problems, unchecked, scripted } = await verifyRun(site, id);
  const { own, outputs, summary } = await filesOf(ledger, []);
  const [errors, warnings] = [[...problems], [...(scripted ? [SCRIPTED] : []), ...unchecked]];

  if (summary.status === "paused") {
    errors.push(`Run ${id} has not ended. Go on with \`belay orchestrate --resume=${id}\`.`);
  } else {
    const transcripts = join(outDir, "transcripts");
    const present = existsSync(transcripts) ? readdirSync(transcripts).filter((name) => name.endsWith(".jsonl")) : [];
    for (const name of new Set([...own.keys(), ...present.map((one) => `transcripts/${one}`)]))
      errors.push(...differences(name, readIfThere(join(outDir, name)), own.get(name)));
    for (const [path, text] of outputs) {
      const found = readIfThere(join(site.dir, path));
      const { run: maker, scripted: mocked } = (found && makerOf(found)) || {};
      if (maker !== undefined && maker !== id && (await site.journal.find(maker)))
        warnings.push(`${path} is from run ${maker}, and so was not compared.`);
      else if (scripted && found !== undefined && maker !== id && !mocked)
        warnings.push(`${path} was not compared, since a scripted run does not replace it.`);
      else if (text !== undefined || maker === id) errors.push(...differences(path, found, text));
    }
  }
  const status = errors.length === 0 ? "passed" : "failed";
  return {
    status,
    scripted,
    outDir,
    errors,
    warnings,
    manifestAgents: summary.total,
    summaryResults: summary.completed,
  };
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
