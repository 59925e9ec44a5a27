/** An index of the wiki that keeps up with its files. It is in memory only: the files are the truth. */
import { type FSWatcher, statfsSync, statSync, watch } from "node:fs";
import { join } from "node:path";
import { setImmediate } from "node:timers/promises";
import { WIKI_FOLDER } from "../../formats/wiki/page.js";
import { PageIndex } from "../../formats/wiki/ranking.js";
import { listPages, PAGE_BYTES, readPage, unlessGone } from "./files.js";

/**
 * Linux's ext4, XFS, Btrfs, ZFS, F2FS, tmpfs and overlay queue a notice before a write returns, so silence proves that
 * nothing changed. Elsewhere notices are late or never come, and each search looks at every file's times.
 */
const PROMPT_FILE_SYSTEMS = [0xef53, 0x58465342, 0x9123683e, 0x2fc12fc1, 0xf2f52010, 0x01021994, 0x794c7630];
/** A file changed this lately could change again without its times showing it. */
const CLOCK_GRAIN_MS = 2_000;

let latest: Shelf | undefined;

/** The index of a folder's wiki as it is at this moment. */
export async function indexOf(dir: string): Promise<PageIndex> {
  // The second turn of the event loop comes after a poll, in which any waiting notice is heard.
  await setImmediate();
  await setImmediate();
  if (latest?.dir !== dir) {
    latest?.unwatch();
    latest = new Shelf(dir);
  }
  return latest.index();
}

class Shelf {
  readonly dir: string;
  readonly #index = new PageIndex();
  #stamps = new Map<string, string>();
  #watchers: FSWatcher[] = [];
  /** The inode of the wiki's folder, while the index is known to be true of it. */
  #trueOf: number | undefined;

  constructor(dir: string) {
    this.dir = dir;
  }

  index(): PageIndex {
    const inode = unlessGone(() => statSync(join(this.dir, WIKI_FOLDER)))?.ino;
    if (inode === undefined || inode !== this.#trueOf) this.#sweep(inode);
    return this.#index;
  }

  unwatch(): void {
    for (const watcher of this.#watchers.splice(0)) watcher.close();
    this.#trueOf = undefined;
  }

  #sweep(inode: number | undefined): void {
    this.unwatch();
    let watched = true;
    const stamps = new Map<string, string>();
    const paths = listPages(this.dir, (folder) => {
      watched &&= this.#watch(join(this.dir, folder));
    });
    for (const path of paths) {
      const stats = statSync(join(this.dir, path), { throwIfNoEntry: false });
      if (!stats || stats.size > PAGE_BYTES) continue;
      const stamp = `${stats.ino} ${stats.size} ${stats.ctimeMs}`;
      if (this.#stamps.get(path) !== stamp) {
        const page = readPage(this.dir, path);
        if (!page) continue;
        this.#index.put(path, page);
      }
      stamps.set(path, Date.now() - stats.ctimeMs < CLOCK_GRAIN_MS ? "" : stamp);
    }
    for (const path of this.#stamps.keys()) if (!stamps.has(path)) this.#index.remove(path);
    this.#stamps = stamps;
    if (watched) this.#trueOf = inode;
  }

  #watch(folder: string): boolean {
    try {
      if (process.platform !== "linux" || !PROMPT_FILE_SYSTEMS.includes(statfsSync(folder).type)) return false;
      const doubt = (): void => this.unwatch();
      this.#watchers.push(watch(folder, { persistent: false }, doubt).on("error", doubt));
      return true;
    } catch {
      // The folder is gone, or the user's allowance of watches is spent.
      return false;
    }
  }
}
