/** The layout of `.belay/`, and the heads that it keeps outside the database. */
import { randomBytes } from "node:crypto";
import {
  appendFileSync,
  closeSync,
  constants,
  existsSync,
  mkdirSync,
  openSync,
  readdirSync,
  readFileSync,
  statSync,
  writeFileSync,
  writeSync,
} from "node:fs";
import { join } from "node:path";
import type { Head } from "./journal.js";

/** Where a journal is: in the working folder, or in a database, which has a tag that tells it from others. */
export interface Place {
  dir: string;
  database?: string;
}

export const stateFolder = (dir: string): string => join(dir, ".belay");
export const journalFile = (dir: string): string => join(stateFolder(dir), "journal.sqlite");
export const runFolder = (dir: string, run: string): string => join(stateFolder(dir), "runs", run);
export const headFile = (dir: string, run: string, database?: string): string =>
  join(runFolder(dir, run), database ? `head-${database}` : "head");

export function createStateFolder(dir: string): void {
  mkdirSync(stateFolder(dir), { recursive: true });
  const ignore = join(stateFolder(dir), ".gitignore");
  if (!statSync(ignore, { throwIfNoEntry: false })?.size) writeFileSync(ignore, "*\n");
}

const homeFile = (dir: string): string => join(stateFolder(dir), "home");

/** The names by which a shared database knows this folder: its own, then any that it has taken over. */
export function homesOf(dir: string): string[] {
  return (existsSync(homeFile(dir)) && readFileSync(homeFile(dir), "utf8").match(/\w+/g)) || [];
}

/** Names the folder if it has no name. Of several processes that do so at once, the first to append decides. */
export function homeOf(dir: string): string {
  if (homesOf(dir).length === 0) {
    createStateFolder(dir);
    appendFileSync(homeFile(dir), `${randomBytes(8).toString("hex")}\n`);
  }
  return homesOf(dir)[0] as string;
}

export function readHead(dir: string, run: string, database?: string): Head | undefined {
  const file = headFile(dir, run, database);
  const [, row, hash] = (existsSync(file) && /^(\d+) ([0-9a-f]{64})\n$/.exec(readFileSync(file, "latin1"))) || [];
  return hash === undefined || Number(row) === 0 ? undefined : { row: Number(row), hash };
}

/** The runs that have committed anything, going by their heads. */
export function witnessedRuns(dir: string): string[] {
  const runs = join(stateFolder(dir), "runs");
  return existsSync(runs) ? readdirSync(runs).filter((run) => readHead(dir, run)) : [];
}

const latestFile = (dir: string): string => join(stateFolder(dir), "latest");

/** The runs to look at for a lost tail: a journal that has lost anything has lost its latest commit. */
export function runsToSurvey(dir: string): string[] {
  const latest = existsSync(latestFile(dir)) ? readFileSync(latestFile(dir), "latin1").trim() : "";
  return latest !== "" && readHead(dir, latest) ? [latest] : witnessedRuns(dir);
}

const HEAD_BYTES = 76;
const LONGEST_ID = 100;

/** Every head has the same length and is written in place, so noting one needs no free space. */
export class HeadWriter {
  readonly #descriptor: number;
  readonly #latest: number | undefined;
  readonly #run: Buffer;
  #noted = false;
  #pending: Head | undefined;

  constructor({ dir, database }: Place, run: string) {
    const file = headFile(dir, run, database);
    // One that is empty has no room set aside, so writing it after a commit could fail.
    const fresh = statSync(file, { throwIfNoEntry: false })?.size !== HEAD_BYTES;
    mkdirSync(runFolder(dir, run), { recursive: true });
    this.#descriptor = openSync(file, fresh ? "w" : "r+");
    if (database) createStateFolder(dir);
    else this.#latest = openSync(latestFile(dir), constants.O_WRONLY | constants.O_CREAT);
    this.#run = Buffer.from(run.padEnd(LONGEST_ID));
    if (fresh) this.write({ row: 0, hash: "0".repeat(64) });
  }

  /** For commits that are not synced: of those that follow each other within a turn of the event loop, the last is noted. */
  writeSoon(head: Head): void {
    if (!this.#noted) {
      this.write(head);
      return;
    }
    if (this.#pending === undefined) setImmediate(() => this.#flush());
    this.#pending = head;
  }

  #flush(): void {
    try {
      if (this.#pending) this.write(this.#pending);
    } catch {
      // A head that lags is still true, and whatever is wrong with the disk will stop the next commit.
      this.#pending = undefined;
    }
  }

  write({ row, hash }: Head): void {
    this.#pending = undefined;
    this.#noted = row > 0;
    writeSync(this.#descriptor, `${String(row).padStart(10, "0")} ${hash}\n`, 0, "latin1");
    if (this.#latest !== undefined) writeSync(this.#latest, this.#run, 0, LONGEST_ID, 0);
  }

  close(): void {
    this.#flush();
    closeSync(this.#descriptor);
    if (this.#latest !== undefined) closeSync(this.#latest);
  }
}
