/**
 * A run's log is a sequence of rows, numbered from 1, that only grows. A row holds either *values* (inputs, briefs'
 * data, outputs) or a *commit*: the events decided together, which name values by place and hash, and a hash that
 * chains it to the commit before.
 *
 * Now and then a commit is a *checkpoint*. It brings a snapshot of the state, and *pages*: the history entries since
 * the last checkpoint, by step. Both follow from the log, and exist so that nothing need read all of it.
 */

/** The version of everything stored: tables, events, entries and the frozen plan. */
export const FORMAT = 1;

/** Holds a Postgres URL, which is a secret. Without it the journal is a SQLite file. */
export const DATABASE_VARIABLE = "BELAY_DATABASE_URL";

/** A value's place is its row times this, plus its line in that row. */
export const LINES_PER_ROW = 1024;

export function rowOf(place: number): number {
  return Math.floor(place / LINES_PER_ROW);
}

export interface Head {
  row: number;
  hash: string;
}

export interface Commit extends Head {
  body: string;
}

export interface Snapshot {
  /** The checkpoint that it was taken at. */
  head: Head;
  version: number;
  body: string;
  bodyHash: string;
}

export interface Page {
  name: string;
  body: string;
}

export interface Write {
  /** They take the rows just before the commit's. */
  values: string[];
  commit: Commit;
  checkpoint?: { snapshot: Snapshot; pages: Page[] };
}

/** One run's part of a journal. A run exists from its first commit. Failures are BelayErrors with the code JOURNAL. */
export interface Log {
  /** Takes the write lock, which `unlock` gives back. With `sync`, `append` waits for the disk. */
  lock(sync: boolean): Promise<void>;
  /** Stores all of a write or none of it, once for each lock. */
  append(write: Write): Promise<void>;
  unlock(): void;
  /** The next commits after a row, oldest first: as many as are convenient, and none only at the end. */
  commitsAfter(row: number): Promise<Commit[]>;
  row(row: number): Promise<string | undefined>;
  snapshot(): Promise<Snapshot | undefined>;
  /** A step's pages up to a checkpoint, oldest first, or only those that contain a text and come after a row. */
  pages(name: string, upTo: number, containing?: string, after?: number): AsyncIterable<{ row: number; body: string }>;
  /** The bodies of the pages that one checkpoint stored for these steps. */
  pagesAt(row: number, names: string[]): Promise<(string | undefined)[]>;
  /** The last head that was noted outside the database. The log must reach it. */
  witness(): Head | undefined;
}

export interface Journal {
  log(run: string): Log;
  /** The id as it was stored, which may be in another case. */
  find(run: string): Promise<string | undefined>;
  /** Ids, newest first. With `here`, only the runs that began in the working folder. */
  runs(limit: number, here?: boolean): Promise<string[]>;
  /** The newest runs, each with a hash that changes when it moves on. It is cheap enough to poll. */
  heads(limit: number): Promise<Map<string, string | undefined>>;
  close(): Promise<void>;
}
