/** The worktree as the file tools reach it. They run outside the sandbox, so this file is their wall. */
import { randomUUID } from "node:crypto";
import { chmod, lstat, mkdir, readFile, realpath, rename, rm, stat, writeFile } from "node:fs/promises";
import { basename, dirname, join, relative, resolve, sep } from "node:path";
import { count } from "../../base/words.js";
import type { Room } from "../../workspace/room.js";

const LARGEST_FILE = 16 * 2 ** 20;

/** The real place of `path`, which need not exist yet. Throws if that is outside the worktree, or is git's. */
export async function locate(room: Room, path: string): Promise<string> {
  const real = await follow(resolve(room.dir, path));
  const parts = real === undefined ? [".."] : relative(await realpath(room.root), real).split(sep);
  if (real === undefined || parts[0] === "..")
    throw new Error(`${path} is outside the project, or a link that leads nowhere in it. Give a path like src/a.js.`);
  // Whoever writes there chooses what git runs next, outside the sandbox.
  if (parts.some((part) => part.replace(/\p{Cf}/gu, "").toLowerCase() === ".git"))
    throw new Error(`${path} belongs to git. Leave it alone.`);
  return real;
}

/** Undefined for a link that leads nowhere. */
async function follow(path: string): Promise<string | undefined> {
  if (await lstat(path).catch(() => undefined)) return realpath(path).catch(() => undefined);
  const parent = await follow(dirname(path));
  return parent && join(parent, basename(path));
}

/** The bytes of a text file. `path` is what the model called it. */
export async function load(file: string, path: string): Promise<Buffer> {
  const facts = await stat(file);
  // Reading a pipe would never end.
  if (!facts.isFile()) throw new Error(`${path} is not a file.`);
  const size = count(facts.size, "byte");
  if (facts.size > LARGEST_FILE) throw new Error(`${path} is too large for this tool (${size}). Use search or shell.`);
  const bytes = await readFile(file);
  if (bytes.includes(0)) throw new Error(`${path} is a binary file (${size}). Use shell to work on it.`);
  return bytes;
}

/** Replaces the file and keeps its mode. Writing in place would also change every hard link to it, wherever that is. */
export async function save(file: string, bytes: Buffer): Promise<void> {
  const before = await stat(file).catch(() => undefined);
  if (before?.isDirectory()) throw new Error("That path is a folder. Give the path of a file.");
  const draft = join(dirname(file), `.belay-${randomUUID()}`);
  await mkdir(dirname(file), { recursive: true });
  try {
    await writeFile(draft, bytes, { flag: "wx" });
    if (before) await chmod(draft, before.mode);
    await rename(draft, file);
  } finally {
    await rm(draft, { force: true });
  }
}
