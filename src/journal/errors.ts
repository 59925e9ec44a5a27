import { accessSync, constants, existsSync, statfsSync } from "node:fs";
import { BelayError, messageOf } from "../base/errors.js";
import { headFile, journalFile, type Place, stateFolder } from "./folder.js";

export function damaged({ dir, database }: Place, how: string): BelayError {
  if (database) {
    const fix = "Restore the database from a backup, or from the server that was the primary.";
    return new BelayError(
      "JOURNAL",
      `The journal in the database is damaged: ${how}. Belay has left it as it is.\n${fix}`,
    );
  }
  return new BelayError(
    "JOURNAL",
    `The journal ${journalFile(dir)} is damaged: ${how}. Belay has left it as it is.\n` +
      `Restore it from a backup, with its -wal file if it has one, or move ${stateFolder(dir)} aside to start afresh.`,
  );
}

export function lostTail(place: Place, run: string, reached: number, witnessed: number): BelayError {
  const error = damaged(place, `run ${run} had reached row ${witnessed}, but the journal ends it at row ${reached}`);
  error.message += `\nTo go on from what is left, which may repeat the steps that were lost, delete ${headFile(place.dir, run, place.database)}.`;
  return error;
}

export function tooNew(dir: string, found: number, known: number): BelayError {
  return new BelayError(
    "JOURNAL",
    `The journal ${journalFile(dir)} has format ${found}, and this Belay reads formats up to ${known}. ` +
      "Belay has left it as it is. Upgrade belay-engine to open it.",
  );
}

/** SQLite's primary result code, if the error is SQLite's. */
export function sqliteCode(error: unknown): number | undefined {
  const { errcode } = error as { errcode?: number };
  return errcode === undefined ? undefined : errcode & 0xff;
}

export const SQLITE = { BUSY: 5, READONLY: 8, IOERR: 10, CORRUPT: 11, FULL: 13, CANTOPEN: 14, NOTADB: 26 } as const;

/** SQLite reports a full disk as an I/O error when it sizes its index, and Node's recursive mkdir turns anything into ENOENT. */
function probe(dir: string): string | undefined {
  const folder = existsSync(stateFolder(dir)) ? stateFolder(dir) : dir;
  try {
    accessSync(folder, constants.W_OK);
    const { bavail, bsize } = statfsSync(folder);
    return bavail * bsize < 64 * 1024 ? "ENOSPC" : undefined;
  } catch (error) {
    return (error as NodeJS.ErrnoException).code;
  }
}

/** Says what a failure of the database or of the state folder means for the user. */
export function explain(dir: string, error: unknown): BelayError {
  if (error instanceof BelayError) return error;
  const given = sqliteCode(error) ?? (error as NodeJS.ErrnoException).code;
  const code =
    given === SQLITE.IOERR || given === SQLITE.CANTOPEN || given === "ENOENT" ? (probe(dir) ?? given) : given;
  if (code === SQLITE.CORRUPT || code === SQLITE.NOTADB) return damaged({ dir }, `SQLite says "${messageOf(error)}"`);
  const [problem, fix] =
    code === SQLITE.FULL || code === "ENOSPC" || code === "EDQUOT"
      ? ["the disk is full", "Free some space"]
      : code === SQLITE.READONLY ||
          code === SQLITE.CANTOPEN ||
          code === "EACCES" ||
          code === "EROFS" ||
          code === "EPERM"
        ? ["the folder is read-only, or belongs to another user", "Make it writable"]
        : [messageOf(error), "See that the disk works and is not full"];
  return new BelayError(
    "JOURNAL",
    `Belay cannot keep its state in ${stateFolder(dir)}: ${problem}. What was stored is intact.\n` +
      `${fix}, then try again; \`belay resume\` takes a run up where it stopped.`,
    { cause: error },
  );
}
