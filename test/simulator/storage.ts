/** A run's log in memory. Simulated processes take turns, so the lock only checks that they do. */
import { invariant } from "../../src/base/errors.js";
import { sha256 } from "../../src/base/hash.js";
import type { Ref } from "../../src/core/records.js";
import type { Commit, Log, Snapshot, Write } from "../../src/journal/journal.js";

export class Storage {
  /** The body of row n is at n - 1. */
  readonly #rows: string[] = [];
  readonly #byHash = new Map<string, string>();
  readonly #commits: Commit[] = [];
  readonly #pages: { name: string; row: number; body: string }[] = [];
  #snapshot: Snapshot | undefined;
  #locked = false;

  /** One process's view of it. That process's writes go to `append`, which may store them or fail. */
  log(append: (write: Write) => void): Log {
    const pages = this.#pages;
    return {
      lock: async () => {
        invariant(!this.#locked, "the lock is free");
        this.#locked = true;
      },
      unlock: () => {
        this.#locked = false;
      },
      append: async (write) => append(write),
      commitsAfter: async (row) => this.#commits.slice(this.#commits.findLastIndex((commit) => commit.row <= row) + 1),
      row: async (row) => this.#rows[row - 1],
      snapshot: async () => this.#snapshot,
      async *pages(name, upTo, containing = "") {
        yield* pages.filter((page) => page.name === name && page.row <= upTo && page.body.includes(containing));
      },
      pagesAt: async (row, names) =>
        names.map((name) => pages.find((page) => page.name === name && page.row === row)?.body),
      witness: () => undefined,
    };
  }

  /** Finds a value without the engine's help. */
  text({ hash }: Ref): string {
    return this.#byHash.get(hash);
  }

  store({ values, commit, checkpoint }: Write): void {
    this.#rows.push(...values, commit.body);
    invariant(this.#locked && this.#rows.length === commit.row, "a commit is made under the lock, at the log's end");
    this.#commits.push(commit);
    for (const text of values.flatMap((row) => row.split("\n"))) this.#byHash.set(sha256(text), text);
    this.#snapshot = checkpoint?.snapshot ?? this.#snapshot;
    for (const page of checkpoint?.pages ?? []) this.#pages.push({ ...page, row: commit.row });
  }
}
