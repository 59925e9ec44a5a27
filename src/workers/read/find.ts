/** Turns the patterns of a `read` step into files. */

import { existsSync } from "node:fs";
import { readdir, realpath, stat } from "node:fs/promises";
import { basename, isAbsolute, join, relative, resolve, sep } from "node:path";
import { suggest } from "../../base/words.js";
import { isSecretFile } from "../../workspace/git/secret-files.js";
import { badFile } from "./refuse.js";

export interface Search {
  dir: string;
  /** Paths or globs. One that begins with `!` leaves out what it matches. */
  patterns: string[];
  /** Refuses hidden files and all outside `dir`. */
  confined: boolean;
}

export interface Found {
  /** Relative to `dir`, sorted, each once. */
  paths: string[];
  /** There was one pattern, and it was the name of a file. */
  single: boolean;
}

export async function findFiles(search: Search): Promise<Found> {
  const { dir, patterns } = search;
  const paths = new Set<string>();
  const excluded: string[] = [];
  let single = false;
  for (const typed of patterns) {
    if (typed.trim() === "") throw badFile("read", undefined, "the path is blank", "Give a file or a glob.");
    await confine(search, typed);
    const pattern = await spellingOf(search, typed);
    const literal = await stat(resolve(dir, pattern)).catch(() => undefined);
    if (literal?.isDirectory()) {
      throw badFile(pattern, undefined, "this is a folder", `To read its files, write "${join(pattern, "*")}".`);
    }
    if (literal) {
      paths.add(relative(dir, resolve(dir, pattern)));
      single = patterns.length === 1;
    } else if (pattern.startsWith("!")) excluded.push(pattern.slice(1));
    else {
      const matches = await expand(search, pattern);
      if (matches.length === 0) throw badFile(pattern, undefined, "no file matches", await hintFor(search, pattern));
      for (const path of matches) paths.add(path);
    }
  }
  for (const pattern of excluded) {
    paths.delete(relative(dir, resolve(dir, pattern)));
    for (const path of await expand(search, pattern)) paths.delete(path);
  }
  if (paths.size === 0) throw badFile(patterns.join(", "), undefined, "no file is left to read", "Leave out less.");
  for (const path of paths) await confine(search, path);
  return { paths: [...paths].sort(), single };
}

/** A name from a Mac may hold é as e and an accent, which looks the same and is another name elsewhere. */
async function spellingOf(search: Search, typed: string): Promise<string> {
  const spellings = new Set([typed, typed.normalize("NFC"), typed.normalize("NFD")]);
  if (spellings.size === 1) return typed;
  for (const spelling of spellings) {
    if (existsSync(resolve(search.dir, spelling))) return spelling;
    if ((await expand(search, spelling.replace(/^!/, ""))).length > 0) return spelling;
  }
  return typed;
}

/** The leading folders that exist are taken as they are spelled, so `scans [2024]/*.txt` needs no escapes. */
async function splitAtFolder(search: Search, pattern: string): Promise<{ folder: string; rest: string }> {
  const parts = pattern.split("/");
  let folder = isAbsolute(pattern) ? "/" : search.dir;
  while (parts.length > 1) {
    const next = join(folder, parts[0] ?? "");
    if (!(await stat(next).catch(() => undefined))?.isDirectory()) break;
    folder = next;
    parts.shift();
  }
  await confine(search, relative(search.dir, folder));
  return { folder, rest: parts.join("/") };
}

async function expand(search: Search, pattern: string): Promise<string[]> {
  const { folder, rest } = await splitAtFolder(search, pattern);
  // Braces could spell a way out, as in {..,a}/*, that no check of the pattern as a path would see.
  if (search.confined && /\.\.|[{,]\//.test(rest)) throw outOfBounds(pattern);
  const { glob } = await import("tinyglobby");
  // Round brackets are common in file names, and would be read as a group.
  const matches = await glob(rest.replace(/(?<!\\)[()|]/g, "\\$&"), {
    cwd: folder,
    expandDirectories: false,
    ignore: ["**/.git/**", "**/.belay/**"],
  });
  return matches.map((match) => relative(search.dir, resolve(folder, match)));
}

async function hintFor(search: Search, pattern: string): Promise<string> {
  if (/\\\w|\\\*/.test(pattern)) return "Separate folders with /, not \\.";
  const { folder, rest } = await splitAtFolder(search, pattern);
  const names = await readdir(folder).catch(() => undefined);
  if (!names) return `The folder ${folder} cannot be listed. Check its permissions.`;
  const visible = names.filter((name) => !name.startsWith(".")).sort();
  if (visible.length === 0) return `The folder ${folder} is empty. Put the files there, or change the path.`;
  const [first = ""] = rest.split("/");
  if (!/[*?[{]/.test(first)) return `There is no "${first}" in ${folder}. ${suggest(first, visible)}`;
  return `The folder ${folder} holds ${visible.slice(0, 5).join(", ")}${visible.length > 5 ? " and more" : ""}. Change the pattern; ** looks in subfolders.`;
}

/** Checks the path as it is written and, since it may lead through links, as it really is. */
async function confine({ dir, confined }: Search, path: string): Promise<void> {
  if (!confined) return;
  // The way out of a folder, "..", begins with a dot too.
  const isHidden = (from: string, to: string): boolean =>
    relative(from, to)
      .split(sep)
      .some((part) => part.startsWith("."));
  const written = resolve(dir, path);
  if (isHidden(dir, written) || isSecretFile(path)) throw outOfBounds(path);
  const real = await realpath(written).catch(() => undefined);
  if (real && (isHidden(await realpath(dir), real) || isSecretFile(basename(real)))) throw outOfBounds(path);
}

function outOfBounds(path: string): Error {
  const problem =
    "a plan that a model wrote may read no hidden file, none for secrets, and none outside the working folder";
  return badFile(path, undefined, problem, "Read it in your own plan, and pass it in under `with`.");
}
