/**
 * A receipt as a file of JSON lines: a header, and then each commit of the journal with its values and pages. It is
 * read back into a scratch journal, so that it is checked by just the code that checks a run.
 */
import { once } from "node:events";
import { createReadStream, createWriteStream } from "node:fs";
import { mkdtemp, rename, rm } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join, resolve } from "node:path";
import { createInterface } from "node:readline";
import { finished } from "node:stream/promises";
import { BelayError, messageOf, orUndefined } from "../../base/errors.js";
import { type Commit, FORMAT, type Log, type Page } from "../../journal/journal.js";
import { SqliteJournal } from "../../journal/sqlite.js";
import type { Site } from "../site.js";
import { isRunId, Run } from "../store/run.js";
import { complain, noFindings, type Verification } from "./findings.js";
import { type VerifyOptions, verifyLog, verifyRun } from "./verify.js";

interface Header {
  belay_receipt: number;
  run: string;
  head: string;
}

interface Line {
  values: string[];
  commit: Commit;
  pages?: Page[];
}

/** Writes nothing unless the run verifies. */
export async function exportReceipt(site: Site, id: string, file: string): Promise<Verification> {
  const found = await verifyRun(site, id);
  if (!found.valid) return found;
  const [path, run] = [resolve(site.dir, file), new Run(site, id)];
  const draft = `${path}.${process.pid}.part`;
  const out = createWriteStream(draft);
  const put = async (line: Header | Line): Promise<unknown> =>
    out.write(`${JSON.stringify(line)}\n`) || once(out, "drain");
  let [row, reached] = [0, false];
  const after = async ({ checkpoint }: { checkpoint?: true }, commit: Commit): Promise<void> => {
    // The run may have gone on since it was verified.
    if (reached) return;
    const values: string[] = [];
    while (++row < commit.row) values.push((await run.log.row(row)) as string);
    await put({ values, commit, pages: checkpoint && run.pages() });
    reached = commit.hash === found.head;
  };
  try {
    await once(out, "open");
    await put({ belay_receipt: FORMAT, run: id, head: found.head });
    while (!reached && (await run.readMore({ after })));
    await finished(out.end());
    await rename(draft, path);
  } catch (cause) {
    out.destroy();
    await rm(draft, { force: true });
    throw new BelayError(
      "BAD_INPUT",
      `Cannot write ${file}: ${messageOf(cause)}. Name a file in a folder that exists.`,
      { cause },
    );
  }
  return found;
}

export async function verifyFile(site: Site, file: string, options: VerifyOptions): Promise<Verification> {
  const lines = createInterface({
    input: createReadStream(resolve(site.dir, file)),
    crlfDelay: Number.POSITIVE_INFINITY,
  });
  const reader = lines[Symbol.asyncIterator]();
  const scratch = await mkdtemp(join(tmpdir(), "belay-receipt-"));
  const journal = new SqliteJournal(scratch);
  try {
    const { run, head } = headerOf(file, (await reader.next()).value);
    const log = journal.log(run);
    let number = 1;
    for await (const text of reader) {
      number++;
      if (text.trim() === "" || (await load(log, text))) continue;
      return { ...noFindings(run), problems: [`Line ${number} of ${file} is damaged or out of place.`] };
    }
    const found = await verifyLog(new Run(site, run, log), { ...options, exported: true });
    if (found.valid && (found.head !== head || found.commits === 0))
      complain(found, `${file} ends before the head that it names, so it has been cut short.`);
    return { ...found, valid: found.problems.length === 0 };
  } finally {
    lines.close();
    await journal.close();
    await rm(scratch, { recursive: true, force: true });
  }
}

function headerOf(file: string, text = ""): Header {
  const header = parsed<Header>(text.trim());
  if (!header?.belay_receipt || typeof header.run !== "string" || !isRunId(header.run))
    throw new BelayError("BAD_INPUT", `${file} is not a receipt. \`belay receipt RUN --out FILE\` writes one.`);
  if (header.belay_receipt > FORMAT)
    throw new BelayError("BAD_INPUT", `${file} was written by a newer Belay. Upgrade, and verify it again.`);
  return header as Header;
}

async function load(log: Log, text: string): Promise<boolean> {
  const { values, commit, pages } = parsed<Line>(text) ?? {};
  if (!Array.isArray(values) || typeof commit?.body !== "string" || !(commit.row > values.length)) return false;
  await log.lock(false);
  try {
    // A snapshot of no version is never used.
    const snapshot = { head: commit, version: 0, body: "", bodyHash: "" };
    await log.append({ values, commit, checkpoint: pages && { snapshot, pages } });
    return true;
  } catch (error) {
    if (error instanceof BelayError) throw error;
    return false;
  } finally {
    log.unlock();
  }
}

function parsed<T>(text: string): Partial<T> | undefined {
  return orUndefined(() => JSON.parse(text) ?? undefined);
}
