/** Saving a page so that no other page, and no earlier text, is lost. */
import { randomBytes } from "node:crypto";
import { lstatSync, mkdirSync, readFileSync, renameSync, writeFileSync } from "node:fs";
import { dirname, join, relative } from "node:path";
import { BelayError } from "../../base/errors.js";
import { sha256 } from "../../base/hash.js";
import { createMask } from "../../base/secrets.js";
import type { Site } from "../../engine/site.js";
import {
  CAPABILITIES_PAGE,
  nameOf,
  type Page,
  parsePage,
  renderPage,
  slugOf,
  WIKI_FOLDER,
} from "../../formats/wiki/page.js";
import { createStateFolder, stateFolder } from "../../journal/folder.js";
import { PAGE_BYTES, readPage } from "./files.js";

/** A Chinese character is three bytes, and a file's name has 255. */
const SLUG_CHARACTERS = 70;

export interface Written {
  path: string;
  /** Where the text that it replaced is kept. */
  earlier?: string;
}

export async function writePage(site: Site, category: string, page: Page): Promise<Written> {
  const { dir, env, workers } = site;
  await workers.config();
  const mask = createMask(env, workers.keyVariables);
  const text = mask(renderPage(page).replace(/\r\n?/g, "\n"));
  if (Buffer.byteLength(text) > PAGE_BYTES)
    throw new BelayError(
      "BAD_INPUT",
      "The page is over 1 MB, and was not saved. Split it into pages of one topic each.",
    );
  const { title } = parsePage(text, "");
  const stem = `${WIKI_FOLDER}/${category}/${slugOf(title.normalize()).slice(0, SLUG_CHARACTERS)}`;
  const isVocabulary = category === "_capabilities";
  const folder = dirname(isVocabulary ? CAPABILITIES_PAGE : stem);
  if (folder !== WIKI_FOLDER && lstatSync(join(dir, folder), { throwIfNoEntry: false })?.isDirectory() === false)
    throw new BelayError(
      "REFUSED",
      `${folder} is a link or a file, so nothing was saved. Make it a folder, or choose another category.`,
    );
  mkdirSync(join(dir, folder), { recursive: true });
  // Titles that differ can have one slug: "C++" and "C#", or any two in Cyrillic.
  for (let n = 1; ; n++) {
    const path = isVocabulary ? CAPABILITIES_PAGE : `${stem}${n > 1 ? `-${n}` : ""}.md`;
    if (create(join(dir, path), text)) return { path };
    const isFile = lstatSync(join(dir, path)).isFile();
    if (isFile && (isVocabulary || keyOf(readPage(dir, path)?.title) === keyOf(title)))
      return { path, earlier: replace(dir, path, text) };
    if (isVocabulary)
      throw new BelayError("REFUSED", `${path} is a link or a folder, so nothing was saved. Make it a file.`);
  }
}

const keyOf = (title = ""): string => title.normalize().toLowerCase();

function create(file: string, text: string): boolean {
  try {
    writeFileSync(file, text, { flag: "wx" });
    return true;
  } catch (error) {
    if ((error as NodeJS.ErrnoException).code === "EEXIST") return false;
    throw error;
  }
}

/** Someone may have edited the page since the writer read it, so its text is set aside. */
function replace(dir: string, path: string, text: string): string | undefined {
  const file = join(dir, path);
  const before = readFileSync(file);
  if (before.equals(Buffer.from(text))) return undefined;
  const kept = join(stateFolder(dir), "wiki", `${nameOf(path)}.${sha256(before.toString("latin1")).slice(0, 8)}.md`);
  createStateFolder(dir);
  mkdirSync(dirname(kept), { recursive: true });
  writeFileSync(kept, before);
  const draft = join(dirname(file), `.${randomBytes(6).toString("hex")}`);
  writeFileSync(draft, text, { flush: true });
  renameSync(draft, file);
  return relative(dir, kept);
}
