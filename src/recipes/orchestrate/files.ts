/** An orchestration's files under .harness/. They are written from the journal, and none is read back as state. */
import { cpSync, existsSync, readFileSync, realpathSync, rmSync } from "node:fs";
import { dirname, join, resolve } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { BelayError, messageOf } from "../../base/errors.js";
import { isObject, jsonText } from "../../base/json.js";
import { verifyRun } from "../../engine/receipt/verify.js";
import type { Run } from "../../engine/store/run.js";
import { within } from "../../workspace/sandbox/paths.js";
import { replaceFile } from "../../workspace/text-file.js";
import { Ledger, orchestrationNamed } from "./ledger.js";
import { makerOf, outputsOf } from "./outputs.js";
import { artifactOf, folderOf, type Result, resultsOf } from "./results.js";
import { manifestOf, SCRIPTED, type Summary, summaryOf, summaryText } from "./summary.js";
import { appendTelemetry } from "./telemetry.js";

const REFRESH_MS = 1_000;

/** A file with no text is one that must not be there. */
export interface Files {
  /** By name in the run's folder. */
  own: Map<string, string | undefined>;
  /** By path from the project's folder. */
  outputs: Map<string, string | undefined>;
  summary: Summary;
  results: Result[];
}

/** Without `problems`, which are those of the journal, the run is being worked on and has no summary yet. */
export async function filesOf(ledger: Ledger, problems?: string[]): Promise<Files> {
  const { status, scripted } = ledger.run.state;
  const found = await resultsOf(ledger);
  const results = [...found.lanes, ...found.closing];
  const summary = summaryOf(ledger, found, problems ?? []);
  const conclusion = await artifactOf(ledger, "conclusion");
  const synthesis = isObject(conclusion) ? `${scripted ? `**${SCRIPTED}**\n\n` : ""}${conclusion.answer}\n` : undefined;
  const own = new Map([
    ["manifest.json", jsonText(manifestOf(ledger))],
    ...results.flatMap(({ transcripts, attempts }) =>
      [...transcripts].filter((_, at) => problems || attempts[at]?.endedAt !== undefined),
    ),
    ["synthesis.md", synthesis],
    ["CANCELLED", status === "cancelled" ? jsonText({ cancelledAt: summary.endedAt }) : undefined],
    ["summary.md", problems && summaryText(summary)],
    ["summary.json", problems && jsonText(summary)],
  ]);
  return { own, outputs: await outputsOf(ledger, found.lanes), summary, results };
}

/** Under the run's lock, so that of two processes the one with the later news writes last. */
export async function writeFiles(run: Run, warn: (message: string) => void): Promise<Summary> {
  const { problems } = await verifyRun(run.site, run.id);
  return run.transact(async () => {
    const ledger = await Ledger.of(run);
    const { own, outputs, summary, results } = await filesOf(ledger, problems);
    try {
      for (const [path, text] of outputs) {
        const notice = await writeOutput(ledger, path, text);
        if (notice) warn(notice);
      }
      writeOwn(ledger, own);
      if (ledger.orchestration.settings.telemetry) await appendTelemetry(ledger, results, summary);
    } catch (cause) {
      const again = `belay ${run.state.status === "cancelled" ? "cancel" : "resume"} ${run.id}`;
      throw new BelayError(
        "REFUSED",
        `The files of run ${run.id} cannot be written: ${messageOf(cause)}. The journal has lost nothing: mend that, and \`${again}\` writes them.`,
        { cause },
      );
    }
    return summary;
  });
}

/** Keeps the manifest and the transcripts up while `work` goes on, so that a kill leaves them as they should be. */
export async function followFiles(run: Run, work: () => Promise<void>): Promise<void> {
  const ledger = await Ledger.of(run);
  const done = new AbortController();
  const refresh = async (): Promise<void> => {
    if (ledger.run.state.status === "running") writeOwn(ledger, (await filesOf(ledger)).own);
  };
  // Whatever stops these is met again by `writeFiles`, and reported then.
  const follow = async (): Promise<void> => {
    for (;;) {
      await sleep(REFRESH_MS, undefined, { signal: done.signal });
      if (await ledger.catchUp()) await refresh();
    }
  };
  await refresh().catch(() => {});
  const following = follow().catch(() => {});
  await work().finally(() => done.abort());
  await following;
}

export function readIfThere(file: string): string | undefined {
  return existsSync(file) ? readFileSync(file, "utf8") : undefined;
}

function put(file: string, text: string | undefined): void {
  if (text === undefined) rmSync(file, { force: true });
  else if (text !== readIfThere(file)) replaceFile(file, text);
}

function writeOwn({ run, orchestration }: Ledger, own: Files["own"]): void {
  for (const [name, text] of own) put(resolve(run.site.dir, folderOf(run.id, orchestration), name), text);
}

/** What stands at the path may be the user's or another run's. Gives what the user should be told of that. */
async function writeOutput(ledger: Ledger, path: string, text: string | undefined): Promise<string | undefined> {
  const { id, site, state } = ledger.run;
  const file = join(site.dir, path);
  let nearest = file;
  while (!existsSync(nearest)) nearest = dirname(nearest);
  if (!within(realpathSync(nearest), realpathSync(site.dir))) throw new Error(`${path} leads out of the project`);
  const before = readIfThere(file);
  const maker = before === undefined ? undefined : makerOf(before);
  const copy = join(folderOf(id, ledger.orchestration), "replaced", path);
  if (before !== undefined && maker?.run !== id) {
    if (text === undefined) return undefined;
    if (state.scripted && !maker?.scripted) return `${path} is left as it was, since this run is scripted.`;
    const other = maker && (await orchestrationNamed(site, maker.run));
    if (other && other.state.startedAt > ledger.changedAt)
      return `${path} is left as the later run ${other.id} wrote it.`;
    cpSync(file, resolve(site.dir, copy));
  }
  put(file, text);
  return before !== undefined && !maker ? `${path} is replaced. What it held is now in ${copy}.` : undefined;
}
