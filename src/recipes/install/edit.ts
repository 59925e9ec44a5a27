/** Changes to files, all worked out before any is made. */
import {
  chmodSync,
  existsSync,
  lstatSync,
  mkdirSync,
  readdirSync,
  readFileSync,
  realpathSync,
  renameSync,
  rmdirSync,
  rmSync,
  statSync,
  writeFileSync,
} from "node:fs";
import { dirname, join } from "node:path";
import { BelayError, messageOf } from "../../base/errors.js";
import { sha256 } from "../../base/hash.js";
import { jsonText } from "../../base/json.js";

/** Says why a file cannot be edited, to follow "Belay cannot edit FILE: ". */
export class Unreadable extends Error {}

/** A file that does not exist is "". */
export interface Change {
  file: string;
  before: string;
  after: string;
  /** All of the file is Belay's, so its lines need not be shown. */
  owned?: boolean;
  /** It is Belay's, and is left alone because the user has edited it. */
  kept?: boolean;
}

/** What each folder of Belay's has, to tell its files from the user's edits. */
const RECEIPT = ".belay-install.json";
const OWNER_WRITES = 0o200;

/** `edit` sees no BOM or CR, and the file keeps those that it has. */
export function editFile(file: string, edit: (text: string) => string): Change {
  try {
    const before = textOf(file);
    const plain = before.replace(/^\uFEFF/, "").replaceAll("\r\n", "\n");
    const edited = edit(plain);
    if (edited === plain || edited === "") return { file, before, after: edited === plain ? before : "" };
    if (lstatSync(file, { throwIfNoEntry: false })?.isSymbolicLink() && !existsSync(file))
      throw new Unreadable("it is a link to a file that does not exist");
    if (existsSync(file) && !(statSync(file).mode & OWNER_WRITES)) throw new Unreadable("it is read-only");
    return { file, before, after: inStyleOf(before, edited) };
  } catch (error) {
    if (!(error instanceof Unreadable)) throw error;
    throw new BelayError(
      "BAD_INPUT",
      `Belay cannot edit ${file}: ${error.message}. Nothing was changed. Correct it, and run this again.`,
    );
  }
}

/** The lines around the change keep their own endings, which in a file that two programs write may differ. */
function inStyleOf(before: string, edited: string): string {
  const [, mark = "", body = ""] = /^(\uFEFF?)(.*)$/s.exec(before) ?? [];
  const [old = [], fresh = []] = [body, edited].map((text) => text.split(/(?<=\n)/));
  const { start, end } = sharedEnds(
    old.map((line) => line.replace("\r\n", "\n")),
    fresh,
  );
  const changed = fresh.slice(start, fresh.length - end).join("");
  const middle = body.includes("\r\n") ? changed.replaceAll("\n", "\r\n") : changed;
  return [mark, ...old.slice(0, start), middle, ...old.slice(old.length - end)].join("");
}

/** How many pieces two texts have in common at their start, and after those at their end. */
export function sharedEnds(old: string[], fresh: string[]): { start: number; end: number } {
  const shorter = Math.min(old.length, fresh.length);
  let [start, end] = [0, 0];
  while (start < shorter && old[start] === fresh[start]) start++;
  while (start + end < shorter && old.at(-1 - end) === fresh.at(-1 - end)) end++;
  return { start, end };
}

/** Makes a folder hold these files of Belay's, or with none takes them out. */
export function ownFolder(folder: string, files: Record<string, string>): Change[] {
  const hashOf = (text: string): string => sha256(text.replaceAll("\r\n", "\n"));
  const hashes = Object.fromEntries(Object.entries(files).map(([name, text]) => [name, hashOf(text)]));
  const receipt = editFile(join(folder, RECEIPT), () => (Object.keys(files).length > 0 ? jsonText(hashes) : ""));
  // Only plain names are read, so that a receipt in a cloned project cannot point elsewhere.
  const earlier = new Map(
    [...receipt.before.matchAll(/"(\w[\w.-]*)": "(\w{64})"/g)].map(([, name = "", hash]) => [name, hash]),
  );
  const changes = [...new Set([...Object.keys(files), ...earlier.keys()])].map((name): Change => {
    const change = editFile(join(folder, name), () => files[name] ?? "");
    const { before, after } = change;
    const kept = before !== "" && before !== after && hashOf(before) !== earlier.get(name);
    return kept ? { ...change, after: before, kept } : change;
  });
  return [...changes, receipt].map((change) => ({ ...change, owned: true }));
}

/** Folders that it leaves empty go too, up to `top`. */
export function applyChanges(changes: Change[], top: string): void {
  const moved = changes.find(({ file, before }) => textOf(file) !== before);
  if (moved)
    throw new BelayError("REFUSED", `${moved.file} has changed meanwhile, so nothing was done. Run this again.`);
  for (const { file, before, after } of changes) {
    try {
      if (after === before) continue;
      if (after === "") remove(file, top);
      else write(file, after);
    } catch (cause) {
      throw new BelayError(
        "REFUSED",
        `Cannot write ${file}: ${messageOf(cause)}. Mend that and run this again, or add --undo.`,
        { cause },
      );
    }
  }
}

function remove(file: string, top: string): void {
  // The file that a link leads to is emptied, since removing the link would leave Belay's entry in it.
  if (lstatSync(file).isSymbolicLink())
    write(file, file.endsWith(".toml") ? "" : file.endsWith(".yml") ? "[]\n" : "{}\n");
  else rmSync(file);
  const isSpare = (folder: string): boolean =>
    folder.length > top.length && lstatSync(folder).isDirectory() && readdirSync(folder).length === 0;
  for (let folder = dirname(file); isSpare(folder); folder = dirname(folder)) rmdirSync(folder);
}

/** Settings are often links into a repository of dotfiles, and may be private, so both are kept. */
function write(file: string, text: string): void {
  mkdirSync(dirname(file), { recursive: true });
  const real = existsSync(file) ? realpathSync(file) : file;
  const draft = `${real}.${process.pid}`;
  const mode = statSync(real, { throwIfNoEntry: false })?.mode;
  writeFileSync(draft, text, { mode, flush: true });
  // The umask has taken bits from it.
  if (mode !== undefined) chmodSync(draft, mode);
  renameSync(draft, real);
}

function textOf(file: string): string {
  try {
    return existsSync(file)
      ? new TextDecoder("utf-8", { fatal: true, ignoreBOM: true }).decode(readFileSync(file))
      : "";
  } catch (error) {
    throw new Unreadable(`it must be a readable file in UTF-8 (${messageOf(error)})`);
  }
}
