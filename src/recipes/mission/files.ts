/** The files that are written from the journal for people and other programs, and the pointers to the latest mission. */
import { mkdirSync, renameSync, rmSync, statSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { BelayError, messageOf, orUndefined } from "../../base/errors.js";
import { jsonText } from "../../base/json.js";
import { HOST_LANE } from "../../core/leases.js";
import { BLIND_REVIEW_FILE, blindReviewText } from "../../formats/mission/blind.js";
import { runFolder } from "../../journal/folder.js";
import { readTextFile } from "../../workspace/text-file.js";
import type { ToolContext } from "../tool.js";
import { missionFolder, missionsFolder } from "./evidence.js";
import type { Mission } from "./mission.js";

export const recordFile = (dir: string, id: string): string => join(missionFolder(dir, id), "mission.json");

/** A host that does not tell its sessions apart has the workspace's. */
function pointerFile(dir: string, session = HOST_LANE): string {
  const name = session === HOST_LANE ? "latest.json" : `session-latest/${encodeURIComponent(session)}.json`;
  return join(missionsFolder(dir), name);
}

/** The mission that a call means when it names none. */
export function pointedAt({ site, session }: ToolContext): string | undefined {
  for (const file of new Set([pointerFile(site.dir, session), pointerFile(site.dir)])) {
    const { missionId } = readJson(file) as { missionId?: unknown };
    if (typeof missionId === "string") return missionId;
  }
  return undefined;
}

/** Only starting a mission moves a pointer, so that work on an older one cannot redirect anyone's calls. */
export async function pointAt({ run, ledger }: Mission, session: string | undefined): Promise<void> {
  const { id: missionId, updatedAt, scope } = ledger.head;
  const sessions = new Set([session, scope === "session" ? session : undefined]);
  for (const one of sessions)
    await replace(pointerFile(run.site.dir, one), `${JSON.stringify({ missionId, updatedAt })}\n`);
}

/** What the files show, which any process may have written. */
interface Stamp {
  notes?: number;
  blindReviews?: number;
}

export async function writeFiles({ run, ledger, files }: Mission): Promise<void> {
  const { dir } = run.site;
  const [file, stampFile] = [recordFile(dir, run.id), join(runFolder(dir, run.id), "exported")];
  const stamp = { notes: ledger.notes, blindReviews: ledger.blindReviews.length };
  const isBehind = ({ notes = 0 }: Stamp): boolean =>
    notes < stamp.notes || (notes === stamp.notes && !statSync(file, { throwIfNoEntry: false })?.size);
  if (!isBehind(readJson(stampFile))) return;
  const review = ledger.head.blindReview;
  // The lock is held only for the renaming, so that a slower process cannot put an older copy over a newer one.
  await replace(file, jsonText(ledger.record), (rename) =>
    run.transact(async () => {
      const written: Stamp = readJson(stampFile);
      if (!isBehind(written)) return;
      rename();
      if (review && (written.blindReviews ?? 0) < stamp.blindReviews)
        await replace(join(dir, BLIND_REVIEW_FILE), blindReviewText(review, files.shown(review.submissionPath)));
      writeFileSync(stampFile, JSON.stringify(stamp));
    }),
  );
}

/** A reader sees the old file or the new one, and never part of either. */
export async function replace(
  file: string,
  text: string,
  commit = async (rename: () => void) => rename(),
): Promise<void> {
  const draft = join(dirname(file), `.draft-${process.pid}`);
  try {
    mkdirSync(dirname(file), { recursive: true });
    writeFileSync(draft, text);
    await commit(() => renameSync(draft, file));
  } catch (cause) {
    if (cause instanceof BelayError) throw cause;
    throw new BelayError(
      "JOURNAL",
      `Cannot write ${file}: ${messageOf(cause)}. The mission itself is safe in the journal.`,
      { cause },
    );
  } finally {
    if (statSync(dirname(file), { throwIfNoEntry: false })?.isDirectory()) rmSync(draft, { force: true });
  }
}

/** These files are only hints, so one that is missing or damaged says nothing. */
function readJson(file: string): object {
  return orUndefined(() => JSON.parse(readTextFile(file))) ?? {};
}
