/** The files that a mission points at: finding them, and telling whether they are what they were. */
import { createHash } from "node:crypto";
import { createReadStream, existsSync, readdirSync, readFileSync, type Stats, statSync } from "node:fs";
import { join, relative, resolve } from "node:path";
import { BelayError, messageOf, orUndefined } from "../../base/errors.js";
import { sha256 } from "../../base/hash.js";
import { grouped } from "../../base/words.js";
import { BLIND_REVIEW_FILE } from "../../formats/mission/blind.js";
import type { Ledger } from "../../formats/mission/ledger.js";
import type { Hashed } from "../../formats/mission/record.js";
import { within } from "../../workspace/sandbox/paths.js";

const FILES_IN_FOLDER = 10_000;
/** A larger file is hashed a piece at a time. */
const WHOLE_BYTES = 1 << 20;
const EMPTY = sha256("");
/** A file that changed this recently could change again without its times showing it. */
const SETTLED_MS = 2_000;

export const missionsFolder = (dir: string): string => join(dir, ".mission");
export const missionFolder = (dir: string, id: string): string => join(missionsFolder(dir), id);
export const missionIds = (dir: string): string[] =>
  statOf(missionsFolder(dir))?.isDirectory() ? readdirSync(missionsFolder(dir)) : [];

/** A mission's record holds paths from its own folder, and replies show them from the working folder. */
export class Evidence {
  readonly folder: string;
  readonly #dir: string;
  readonly #known = new Map<string, { file: string; stats: Stats; hash: string }>();

  constructor(folder: string, dir: string) {
    this.folder = folder;
    this.#dir = dir;
  }

  /** What a caller's path may stand for, in the order tried. */
  readings(given: string): string[] {
    return [this.folder, this.#dir].map((base) => relative(this.folder, resolve(base, given)) || ".");
  }

  absolute(path: string): string {
    return resolve(this.folder, path);
  }

  shown(path: string): string {
    return relative(this.#dir, this.absolute(path)) || ".";
  }

  /** Whether it is that file or folder, or in that folder. */
  isIn(path: string, other: string): boolean {
    return within(this.absolute(path), this.absolute(other));
  }

  overlap(a: string, b: string): boolean {
    return this.isIn(a, b) || this.isIn(b, a);
  }

  /** The recorded form of a path that must exist. */
  locate(given: string): string {
    const [own, other] = this.readings(given) as [string, string];
    // The mission's folder is never itself meant: "." is the project.
    const path = (own === "." ? [other] : [own, other]).find((reading) => existsSync(this.absolute(reading)));
    if (path !== undefined) return path;
    throw new BelayError(
      "BAD_INPUT",
      `There is no file ${given} in ${this.shown(".")} or in the working folder. Nothing was saved. Write it, or correct the path.`,
    );
  }

  async hashed(given: string): Promise<Hashed> {
    const path = this.locate(given);
    const hash = await this.hashOf(path);
    if (hash === undefined) throw new BelayError("BAD_INPUT", `${given} is not a file or a folder. Name one that is.`);
    return { path, sha256: hash };
  }

  /** Nothing if it is gone. A folder's hash covers the names and contents of `filesIn` it. */
  async hashOf(path: string): Promise<string | undefined> {
    const known = this.#known.get(path);
    const file = known?.file ?? this.absolute(path);
    const stats = statOf(file);
    if (known && stats && isUnchanged(known.stats, stats)) return known.hash;
    if (!stats?.isDirectory()) return stats?.isFile() ? this.#hashFile(path, file, stats) : undefined;
    const lines: string[] = [];
    for (const name of await this.filesIn(path)) lines.push(`${await this.hashOf(join(path, name))} ${name}`);
    return sha256(lines.join("\n"));
  }

  /** All but hidden files, installed packages, caches and the review that Belay itself writes. */
  async filesIn(folder: string): Promise<string[]> {
    const { glob } = await import("tinyglobby");
    const ignore = ["**/node_modules", "**/__pycache__", BLIND_REVIEW_FILE];
    const names = await glob("**", { cwd: this.absolute(folder), ignore, followSymbolicLinks: false });
    if (names.length <= FILES_IN_FOLDER) return names.sort();
    throw new BelayError(
      "BAD_INPUT",
      `${this.shown(folder)} holds over ${grouped(FILES_IN_FOLDER)} files. Name the files that matter.`,
    );
  }

  /** With a ledger, a file may also be as a later accepted task has left it. */
  async problemWith({ path, sha256: recorded }: Hashed, ledger?: Ledger): Promise<string | undefined> {
    const hash = await this.hashOf(path);
    if (hash === undefined) return `${this.shown(path)} no longer exists`;
    return hash === recorded || hash === ledger?.lastAccepted.get(path)
      ? undefined
      : `${this.shown(path)} has changed since it was recorded`;
  }

  async problemsWith(files: Hashed[], ledger?: Ledger): Promise<string[]> {
    const problems: string[] = [];
    for (const file of files) {
      const problem = await this.problemWith(file, ledger);
      if (problem) problems.push(problem);
    }
    return problems;
  }

  async #hashFile(path: string, file: string, stats: Stats): Promise<string> {
    const settled = Date.now() - stats.ctimeMs > SETTLED_MS;
    const digest = createHash("sha256");
    try {
      if (stats.size <= WHOLE_BYTES) digest.update(readFileSync(file));
      else for await (const piece of createReadStream(file)) digest.update(piece);
    } catch (cause) {
      throw new BelayError("BAD_INPUT", `Cannot read ${this.shown(file)}: ${messageOf(cause)}. Make it readable.`, {
        cause,
      });
    }
    const hash = digest.digest("hex");
    if (settled) this.#known.set(path, { file, stats, hash });
    return hash;
  }
}

/** An empty file, or a folder with no file that is hashed. */
export function isEmpty({ sha256: hash }: Hashed): boolean {
  return hash === EMPTY;
}

function statOf(file: string): Stats | undefined {
  return orUndefined(() => statSync(file));
}

function isUnchanged(a: Stats, b: Stats): boolean {
  return a.ino === b.ino && a.size === b.size && a.mtimeMs === b.mtimeMs && a.ctimeMs === b.ctimeMs;
}
