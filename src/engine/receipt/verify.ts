/** Re-checks a run's receipt from its first commit, trusting no snapshot, page or file. */
import { statSync } from "node:fs";
import { resolve } from "node:path";
import { isDeepStrictEqual } from "node:util";
import { BelayError } from "../../base/errors.js";
import type { Event, Started } from "../../core/events.js";
import { toSnapshot } from "../../core/snapshot.js";
import type { Node } from "../../core/state.js";
import type { Head } from "../../journal/journal.js";
import type { Site } from "../site.js";
import { type CommitBody, isUsable, Run, resolveRunId } from "../store/run.js";
import { Accounts } from "./accounts.js";
import { checkCommits, type Landing } from "./commits.js";
import { checkFiles, checkPages } from "./copies.js";
import { complain, noFindings, type Verification } from "./findings.js";
import { checkRoute } from "./routes.js";
import { checkValues, subjectOf } from "./values.js";

export type { Verification };

export interface VerifyOptions {
  /** Runs the mechanical gates again, commands included. */
  rerun?: boolean;
}

interface Scope extends VerifyOptions {
  /** The log is that of a receipt's file, and has no folder around it. */
  exported?: boolean;
  checkRecipeFiles?: (run: Run, found: Verification) => Promise<void>;
}

/** `name` is a run's id, or the path of an exported receipt. */
export async function verifyNamed(site: Site, name: string, options: Scope): Promise<Verification> {
  const isFile = statSync(resolve(site.dir, name), { throwIfNoEntry: false })?.isFile();
  if ((isFile || /\.jsonl?$|\//.test(name)) && name !== "last" && !(await site.journal.find(name))) {
    if (!isFile) throw new BelayError("BAD_INPUT", `There is no file ${name}. Name a receipt's file, or a run's id.`);
    return (await import("./file.js")).verifyFile(site, name, options);
  }
  return verifyRun(site, await resolveRunId(site, name), options);
}

export function verifyRun(site: Site, id: string, options: Scope = {}): Promise<Verification> {
  return verifyLog(new Run(site, id), options);
}

export async function verifyLog(run: Run, options: Scope): Promise<Verification> {
  const { exported = false } = options;
  const found = noFindings(run.id);
  const landings: Landing[] = [];
  try {
    const witness = run.log.witness();
    const witnessed = await replay(run, options, witness, landings, found);
    if (!exported && witness === undefined && run.site.database)
      found.unchecked.push("The run was never written from this folder, so a lost tail could not be seen from here.");
    else if (!exported && witness === undefined)
      complain(found, "The head that is kept outside the database is missing, so a lost tail could not be seen.");
    else if (!exported && !witnessed)
      complain(
        found,
        `The head kept outside the database, at row ${witness?.row}, is not in the journal, which ends at row ${run.head.row}.`,
      );
    if (run.exists) await checkCommits(run, landings, exported, found);
    if (run.exists && !exported && found.problems.length === 0) {
      await checkFiles(run, found);
      await options.checkRecipeFiles?.(run, found);
    }
  } catch (error) {
    if (!(error instanceof BelayError)) throw error;
    complain(found, error.code === "JOURNAL" ? error.message + (await stepsInNextCommit(run)) : error.message);
  }
  const { status = null, scripted = false } = run.state ?? {};
  return { ...found, valid: found.problems.length === 0, head: run.head.hash, status, scripted };
}

/** Gives whether it came by the witness. */
async function replay(
  run: Run,
  options: VerifyOptions,
  witness: Head | undefined,
  landings: Landing[],
  found: Verification,
): Promise<boolean> {
  const stored = await run.log.snapshot();
  const snapshot = stored && isUsable(stored) ? stored : undefined;
  const accounts = new Accounts(found);
  const rerun = options.rerun ? (await import("./rerun.js")).rerun : undefined;
  if (rerun) found.rerun = 0;
  let subject: Node | undefined;
  let witnessed = false;
  run.listener = (effect) => {
    if (effect.type !== "entry") return;
    accounts.add(effect.name, effect.entry, subject?.name === effect.name ? subject.step : undefined);
  };
  const before = async (event: Event | Started): Promise<void> => {
    subject = run.state?.index.nodes.get(subjectOf(run.state, event) ?? "");
    if (event.type === "started" && (event.run ?? run.id) !== run.id)
      complain(found, `This is the record of run ${event.run}, under another name.`);
    if (!(await checkValues(run, event, found))) return;
    if (event.type === "routed" && found.problems.length === 0) await checkRoute(run, event, found);
    if (event.type === "noted" && JSON.stringify(event.note).includes('"selfReported":true'))
      accounts.addSelfReported("review");
    if (event.type !== "opened" && event.type !== "submitted") return;
    const answer = event.type === "opened" ? event.answer : event.report;
    if (answer) found.verdicts += "verdicts" in answer ? answer.verdicts.length : "verdict" in answer ? 1 : 0;
    if (event.type === "submitted" && event.report.kind === "verdict" && event.change)
      landings.push({ ...event.change, step: subject?.path as string });
    await rerun?.(run, event, found);
  };
  const after = async ({ checkpoint }: CommitBody, { row, hash }: Head): Promise<void> => {
    found.commits++;
    witnessed ||= row === witness?.row && hash === witness.hash;
    if (checkpoint) await checkPages(run, found);
    if (snapshot?.head.row === row && !isDeepStrictEqual(JSON.parse(snapshot.body), JSON.parse(toSnapshot(run.state))))
      complain(found, `The snapshot at row ${row} is not the state that the events lead to.`);
  };
  while (await run.readMore({ before, after }));
  if (snapshot && snapshot.head.row > run.head.row)
    complain(found, `The snapshot at row ${snapshot.head.row} is past the end of the journal.`);
  return witnessed;
}

/** Names what a commit that does not match its hash was about, as far as it can still be read. */
async function stepsInNextCommit(run: Run): Promise<string> {
  try {
    const [commit] = await run.log.commitsAfter(run.head.row);
    const { events } = JSON.parse(commit?.body ?? "") as CommitBody;
    const steps = [...new Set(events.flatMap((event) => subjectOf(run.state, event) || []))];
    return steps.length > 0 ? `\nThat commit holds the answers or verdicts of: ${steps.slice(0, 20).join(", ")}.` : "";
  } catch {
    return "";
  }
}
