/** An index of the wiki that keeps up with its files. The files are the truth. */
import { type FSWatcher, lstatSync, statfsSync, statSync, watch } from "node:fs";
import { join } from "node:path";
import { setImmediate } from "node:timers/promises";
import { type Page, WIKI_FOLDER } from "../../formats/wiki/page.js";
import { PageIndex } from "../../formats/wiki/ranking.js";
import { isPageName, listPages, PAGE_BYTES, readPage, unlessGone } from "./files.js";
import { loadIndex, saveIndex } from "./saved.js";

/**
 * Linux's ext4, XFS, Btrfs, ZFS, F2FS, tmpfs and overlay queue a notice before a write returns, so silence proves that
 * nothing changed. Elsewhere notices are late or never come, and each search looks at every file's times.
 */
const PROMPT_FILE_SYSTEMS = [0xef53, 0x58465342, 0x9123683e, 0x2fc12fc1, 0xf2f52010, 0x01021994, 0x794c7630];
/** Well short of the number at which the kernel begins to drop notices. */
const MOST_NOTICES = 1_000;
/** A file changed this lately could change again without its times showing it. */
const CLOCK_GRAIN_MS = 2_000;
/** With fewer changes than this, reading the pages again costs less than saving the index. */
const MOST_UNSAVED = 200;

export interface Found extends Page {
  /** From the working folder. */
  path: string;
}

const kept = new Map<string, LiveIndex>();

/** For a process that will search many times, and is told of edits. Returns how to let go. */
export function keepIndex(dir: string): () => void {
  const live = new LiveIndex(dir);
  kept.set(dir, live);
  return () => {
    live.unwatch();
    kept.delete(dir);
  };
}

/** The best pages of the folder's wiki, as it is at this moment, that hold any of `terms` and all of `required`. */
export async function find(dir: string, terms: string[], limit: number, required: string[] = []): Promise<Found[]> {
  const live = kept.get(dir);
  if (!live) return new LiveIndex(dir).sweep().search(terms, limit, required);
  // The second turn of the event loop comes after a poll, in which any waiting notice is heard.
  await setImmediate();
  await setImmediate();
  return live.refresh().search(terms, limit, required);
}

class LiveIndex {
  readonly #dir: string;
  #index = new PageIndex();
  /** Those that searches have found. */
  readonly #pages = new Map<string, Found>();
  readonly #stamps = new Map<string, string>();
  readonly #watchers: FSWatcher[] = [];
  /** The inode of the wiki's folder, while the pages in `#noticed` are known to be all that have changed in it. */
  #watched: number | undefined;
  #noticed: string[] = [];

  constructor(dir: string) {
    this.#dir = dir;
  }

  search(terms: string[], limit: number, required: string[]): Found[] {
    if (this.#index.changes > MOST_UNSAVED) {
      const index = this.#index.pack();
      saveIndex(this.#dir, { index, stamps: index.paths.map((path) => this.#stamps.get(path) as string) });
    }
    return this.#index.search(terms, limit, required).flatMap(({ path }) => {
      const page = this.#pages.has(path) ? undefined : readPage(this.#dir, path);
      if (page) this.#pages.set(path, { ...page, path });
      return this.#pages.get(path) ?? [];
    });
  }

  refresh(): this {
    const inode = unlessGone(() => statSync(join(this.#dir, WIKI_FOLDER)))?.ino;
    const [noticed, isWatched] = [new Set(this.#noticed.splice(0)), inode !== undefined && inode === this.#watched];
    // If a page cannot be read, the next search starts over.
    this.#watched = undefined;
    let complete = true;
    if (isWatched) for (const path of noticed) this.#look(path);
    else {
      this.unwatch();
      this.sweep((folder) => {
        complete &&= this.#watch(folder);
      });
    }
    if (complete) this.#watched = inode;
    return this;
  }

  sweep(onFolder?: (folder: string) => void): this {
    const saved = this.#stamps.size === 0 ? loadIndex(this.#dir) : undefined;
    if (saved) {
      this.#index = new PageIndex(saved.index);
      saved.index.paths.forEach((path, at) => void this.#stamps.set(path, saved.stamps[at] as string));
    }
    const paths = new Set(listPages(this.#dir, onFolder));
    for (const path of this.#stamps.keys()) if (!paths.has(path)) this.#forget(path);
    for (const path of paths) this.#look(path);
    return this;
  }

  unwatch(): void {
    for (const watcher of this.#watchers.splice(0)) watcher.close();
    this.#watched = undefined;
  }

  #look(path: string): void {
    const stats = unlessGone(() => lstatSync(`${this.#dir}/${path}`));
    const stamp = `${stats?.ino} ${stats?.size} ${stats?.ctimeMs}`;
    if (stamp === this.#stamps.get(path)) return;
    this.#pages.delete(path);
    const page = stats?.isFile() && stats.size <= PAGE_BYTES && readPage(this.#dir, path);
    if (stats && page) {
      this.#index.put(path, page);
      this.#stamps.set(path, Date.now() - stats.ctimeMs < CLOCK_GRAIN_MS ? "" : stamp);
    } else this.#forget(path);
  }

  #forget(path: string): void {
    this.#index.remove(path);
    this.#stamps.delete(path);
    this.#pages.delete(path);
  }

  #watch(folder: string): boolean {
    const full = join(this.#dir, folder);
    const hear = (_event: string, name: string | null): void => {
      // Anything but a page may be a folder, with any number of pages.
      if (!name || !isPageName(name) || this.#noticed.push(`${folder}/${name}`) > MOST_NOTICES) this.unwatch();
    };
    try {
      if (process.platform !== "linux" || !PROMPT_FILE_SYSTEMS.includes(statfsSync(full).type)) return false;
      this.#watchers.push(watch(full, { persistent: false }, hear).on("error", () => this.unwatch()));
      return true;
    } catch {
      // The folder is gone, or the user's allowance of watches is spent.
      return false;
    }
  }
}
