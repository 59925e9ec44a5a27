/** The wiki's files. Paths are from the working folder, with forward slashes. */
import { readdirSync, readFileSync, statSync } from "node:fs";
import { join } from "node:path";
import { BelayError, messageOf } from "../../base/errors.js";
import { decodeLeniently } from "../../base/text.js";
import { type Page, parsePage, WIKI_FOLDER } from "../../formats/wiki/page.js";

/** A larger file is no page: search leaves it out, and lint names it. */
export const PAGE_BYTES = 1024 * 1024;

export function hasWiki(dir: string): boolean {
  return statSync(join(dir, WIKI_FOLDER), { throwIfNoEntry: false })?.isDirectory() ?? false;
}

/**
 * Every Markdown file. Links inside the wiki are not followed: one in a cloned project could put any file of the
 * user's into a prompt. `onFolder` hears of each folder before it is read.
 */
export function listPages(dir: string, onFolder?: (path: string) => void, folder = WIKI_FOLDER): string[] {
  onFolder?.(folder);
  return (unlessGone(() => readdirSync(join(dir, folder), { withFileTypes: true })) ?? []).flatMap((entry) => {
    const path = `${folder}/${entry.name}`;
    if (isPageName(entry.name)) return entry.isFile() ? [path] : [];
    return entry.isDirectory() && !entry.name.startsWith(".") ? listPages(dir, onFolder, path) : [];
  });
}

export function isPageName(name: string): boolean {
  return /^[^.].*\.md$/i.test(name);
}

export function readPage(dir: string, path: string): Page | undefined {
  const bytes = unlessGone(() => readFileSync(join(dir, path)));
  return bytes && parsePage(decodeLeniently(bytes), path);
}

/** People and editors move files at any moment. */
export function unlessGone<T>(read: () => T): T | undefined {
  try {
    return read();
  } catch (error) {
    if (["ENOENT", "ENOTDIR"].includes((error as NodeJS.ErrnoException).code ?? "")) return undefined;
    const message = `The wiki cannot be read: ${messageOf(error)}. Make that readable, or move it out of ${WIKI_FOLDER}.`;
    throw new BelayError("BAD_INPUT", message, { cause: error });
  }
}
