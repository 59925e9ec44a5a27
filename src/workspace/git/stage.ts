import { randomUUID } from "node:crypto";
import { existsSync } from "node:fs";
import { rm } from "node:fs/promises";
import { tmpdir } from "node:os";
import { dirname, join } from "node:path";
import { BelayError } from "../../base/errors.js";
import { fieldsOf } from "./execute.js";
import { copyIndex, isUtf8, isWithin } from "./files.js";
import type { Git, GitOptions } from "./git.js";

/** Lends a copy of an index, or an empty one. */
export async function withIndex<T>(original: string | undefined, use: (index: string) => Promise<T>): Promise<T> {
  const index = join(tmpdir(), `belay-index-${randomUUID()}`);
  try {
    if (original && existsSync(original)) await copyIndex(original, index);
    return await use(index);
  } finally {
    await rm(index, { force: true });
  }
}

/** Git tries each path of a scope on each file, so with more it is quicker to look everywhere. */
const WIDEST_SCOPE = 50;

/** Arguments that keep git to these files and folders, or none if it has to look everywhere. */
export function scopeOf(paths: string[]): string[] {
  const all = new Set(paths);
  const outermost = paths.filter((path) => !isWithin(dirname(path), all));
  const narrow = !all.has(".") && outermost.length <= WIDEST_SCOPE && outermost.every(isUtf8);
  return narrow ? ["--", ...outermost.map((path) => `:(literal)${path}`)] : [];
}

/**
 * Brings the index up to date with the files that `wanted` accepts, less ignored ones. A nested repository is offered
 * with a slash at its end. `git add` would do, but it runs git inside submodules, and reads what is not wanted.
 */
export async function stage(
  git: Git,
  { scope = [], ...options }: GitOptions & { scope?: string[] },
  wanted: (path: string) => boolean,
): Promise<void> {
  const lists = await Promise.all([
    git.bytes(["diff-files", "-z", "--name-only", "--ignore-submodules=dirty", ...scope], options),
    git.bytes(["ls-files", "-z", "--others", "--exclude-standard", ...scope], options),
  ]);
  // Latin-1 carries each byte through, in a name that is not UTF-8 too.
  const paths = fieldsOf(Buffer.concat(lists), "latin1").filter((path) =>
    wanted(Buffer.from(path, "latin1").toString()),
  );
  if (paths.length === 0) return;
  const input = Buffer.from(`${paths.join("\0")}\0`, "latin1");
  const args = ["update-index", "--add", "--remove", "--replace", "-z", "--stdin"];
  const { code, stderr } = await git.ask(args, { ...options, input });
  // For a name that it forbids, such as .GIT, git only warns.
  if (code !== 0 || stderr.includes("Ignoring path ")) {
    throw new BelayError("REFUSED", `git cannot record some of the files: ${stderr}\nRename or remove them.`);
  }
}
