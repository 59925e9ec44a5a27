/** Re-checks a run's receipt from its first commit, trusting no snapshot, page or file. */
import { createHash } from "node:crypto";
import { createReadStream, existsSync } from "node:fs";
import { join } from "node:path";
import { isDeepStrictEqual } from "node:util";
import { BelayError } from "../base/errors.js";
import type { Ref } from "../core/records.js";
import { toSnapshot } from "../core/snapshot.js";
import { artifactFolder, filedChanges } from "./artifacts.js";
import { type CommitBody, isUsable, Run } from "./run.js";
import type { Site } from "./site.js";
import { type RouteFindings, watchRoutes } from "./verify-routes.js";

export interface Verification extends RouteFindings {
  run: string;
  valid: boolean;
  /** The hash that all of the run leads up to. Whoever keeps a copy can tell later if the run was rewritten. */
  head: string;
  scripted: boolean;
  commits: number;
  values: number;
  verdicts: number;
  files: number;
}

export async function verifyRun(site: Site, id: string): Promise<Verification> {
  const run = new Run(site, id);
  const found: Verification = {
    run: id,
    valid: false,
    problems: [],
    head: "",
    scripted: false,
    commits: 0,
    values: 0,
    verdicts: 0,
    files: 0,
    routes: 0,
    choices: [],
  };
  const { problems } = found;
  try {
    const witness = run.log.witness();
    const stored = await run.log.snapshot();
    const snapshot = stored && isUsable(stored) ? stored : undefined;
    let witnessed = false;
    const checkRoutes = watchRoutes(run, found);
    const inspect = async (body: CommitBody): Promise<void> => {
      const { row, hash } = run.head;
      found.commits++;
      witnessed ||= row === witness?.row && hash === witness.hash;
      await checkValues(run, body, found);
      await checkRoutes();
      if (body.checkpoint) await checkPages(run, problems);
      if (snapshot?.head.row !== row) return;
      if (!isDeepStrictEqual(JSON.parse(snapshot.body), JSON.parse(toSnapshot(run.state)))) {
        problems.push(`The snapshot at row ${row} is not the state that the events lead to.`);
      }
    };
    while (await run.readMore(inspect));
    if (witness === undefined)
      problems.push("The head that is kept outside the database is missing, so a lost tail could not be seen.");
    else if (!witnessed)
      problems.push(
        `The head kept outside the database, at row ${witness.row}, is not in the journal, which ends at row ${run.head.row}.`,
      );
    if (snapshot && snapshot.head.row > run.head.row)
      problems.push(`The snapshot at row ${snapshot.head.row} is past the end of the journal.`);
    if (run.exists) await checkFiles(run, found);
  } catch (error) {
    if (!(error instanceof BelayError) || error.code !== "JOURNAL") throw error;
    problems.push(error.message);
  }
  return { ...found, valid: problems.length === 0, head: run.head.hash, scripted: run.state?.scripted ?? false };
}

/** Reading a value checks it against its hash. */
async function checkValues(run: Run, { events }: CommitBody, found: Verification): Promise<void> {
  const refs: (Ref | undefined)[] = [];
  for (const event of events) {
    const answer = event.type === "opened" ? event.answer : event.type === "submitted" ? event.report : undefined;
    if (answer && "output" in answer) refs.push(answer.output, "evidence" in answer ? answer.evidence : undefined);
    if (answer) found.verdicts += "verdicts" in answer ? answer.verdicts.length : "verdict" in answer ? 1 : 0;
    if (event.type === "started") refs.push(event.source, event.inputs);
    if (event.type === "amended") refs.push(event.change?.source, event.change?.inputs, event.patch?.source);
    if (event.type === "concluded" && "at" in event.result) refs.push(event.result);
    if (event.type !== "opened") continue;
    for (const shared of Object.values(event.inputs?.shared ?? {})) if ("at" in shared) refs.push(shared);
    refs.push(event.inputs && "at" in event.inputs ? event.inputs : undefined, event.items?.carry, event.items?.pages);
    for (const page of event.items ? ((await run.values.load(event.items.pages)) as unknown as Ref[]) : [])
      refs.push(page);
  }
  for (const ref of refs) {
    if (ref === undefined) continue;
    await run.values.read(ref);
    found.values++;
  }
}

async function checkPages(run: Run, problems: string[]): Promise<void> {
  const pages = run.pages();
  const stored = await run.log.pagesAt(
    run.head.row,
    pages.map(({ name }) => name),
  );
  for (const [at, { name, body }] of pages.entries()) {
    if (stored[at] === undefined || !isDeepStrictEqual(JSON.parse(body), parsed(stored[at]))) {
      problems.push(`The history of ${name} at row ${run.head.row} is not what the events lead to.`);
    }
  }
}

function parsed(text: string): unknown {
  try {
    return JSON.parse(text);
  } catch {
    return undefined;
  }
}

async function checkFiles(run: Run, found: Verification): Promise<void> {
  // While a process is at work, or after one was killed, the files may lag behind the journal.
  if (Object.keys(run.state.drivers).length > 0) return;
  const filed = filedChanges(run);
  for (const [step, { outcome, changed = 0 }] of run.state.root.slots) {
    const file = join(artifactFolder(run), `${step}.json`);
    if (outcome?.artifact === undefined || (changed > filed && !existsSync(file))) continue;
    found.files++;
    if (!existsSync(file)) found.problems.push(`${file} is missing.`);
    else if ((await digest(createReadStream(file))) !== (await digest(run.values.stream(outcome.artifact)))) {
      found.problems.push(`${file} is not the artifact that was accepted for ${step}.`);
    }
  }
}

async function digest(pieces: AsyncIterable<string | Buffer>): Promise<string> {
  const hash = createHash("sha256");
  for await (const piece of pieces) hash.update(piece);
  return hash.digest("hex");
}
