/** Work on folders that a model's code has had the run of: links, locked folders and pipes may be anywhere. */
import { chmodSync, lstatSync, mkdirSync, type Stats, statSync, utimesSync, writeFileSync } from "node:fs";
import { copyFile, rm } from "node:fs/promises";
import { dirname, join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { BelayError, orUndefined } from "../../base/errors.js";
import { execute, fieldsOf } from "./execute.js";

export const lookAt = (path: string): Stats | undefined => orUndefined(() => lstatSync(path));

/** The folders above a relative path, outermost first, and then the path. */
export function lineage(path: string): string[] {
  const names = path.split("/").filter(Boolean);
  return names.map((_, n) => names.slice(0, n + 1).join("/"));
}

export const isWithin = (path: string, paths: ReadonlySet<string>): boolean =>
  lineage(path).some((above) => paths.has(above));

/**
 * Whether a touched folder may be new or have come from elsewhere, which shows in the folder above. What is inside one
 * that was moved looks untouched.
 */
export const mayBeMoved = (folder: string, touched: ReadonlySet<string>): boolean => touched.has(dirname(folder));

/** A name in another encoding cannot be handed back to the file system as text. */
export const isUtf8 = (path: string): boolean => !path.includes("\uFFFD");

/** Runs a file tool, which succeeds if its exit code is at most `worst`. */
export async function tool(argv: string[], cwd = "/", worst = 0): Promise<Buffer> {
  const { code, stdout, stderr } = await execute(argv, { cwd, env: { PATH: process.env.PATH } });
  if (code !== null && code <= worst) return stdout;
  throw new BelayError("BAD_SETUP", `${argv[0]} failed on a worktree: ${stderr}`);
}

export async function remove(path: string): Promise<void> {
  if (!lookAt(path)?.isDirectory()) return rm(path, { force: true });
  await tool(["rm", "-rf", path]).catch(async () => {
    await tool(["chmod", "-R", "u+rwx", path]);
    await tool(["rm", "-rf", path]);
  });
}

/** Makes a folder under `root` without following a link. False if a link or a file is in the way. */
export function makeFolder(root: string, path: string): boolean {
  return lineage(path).every((folder) => {
    const found = lookAt(join(root, folder));
    if (!found) mkdirSync(join(root, folder));
    return found?.isDirectory() ?? true;
  });
}

/** Leaves nothing at `path`, and real folders above it. */
export async function clear(root: string, path: string): Promise<void> {
  const obstacle = lineage(path).find((above) => !lookAt(join(root, above))?.isDirectory());
  await remove(join(root, obstacle ?? path));
  makeFolder(root, dirname(path));
}

/** Keeps the index's time, from which git tells the files that changed too soon for their own times to show it. */
export async function copyIndex(from: string, to: string): Promise<void> {
  const seconds = Math.floor(statSync(from).mtimeMs / 1000);
  await copyFile(from, to);
  utimesSync(to, seconds, seconds);
}

/** Marks this moment, and waits for the file system's clock to pass it. */
export async function stamp(file: string): Promise<void> {
  const touch = (path: string): bigint => {
    writeFileSync(path, ".");
    return statSync(path, { bigint: true }).mtimeNs;
  };
  const moment = touch(file);
  while (touch(`${file}.next`) === moment) await sleep(1);
}

/** Whether any of these paths, found by `touchedSince`, was touched after a later stamp too. */
export function anyTouchedSince(root: string, paths: string[], stampFile: string): boolean {
  const moment = statSync(stampFile, { bigint: true }).mtimeNs;
  const isOlder = (path: string): boolean => lstatSync(join(root, path), { bigint: true }).ctimeNs <= moment;
  return !paths.every((path) => orUndefined(() => isOlder(path)));
}

/**
 * What was written, made, moved or had entries removed since the stamp, each folder before its contents, and the top as ".". It goes by
 * the time of the last status change, which no program can set. On the way it unlocks folders, and removes the pipes
 * and sockets on which a reader would hang.
 */
export async function touchedSince(root: string, stampFile: string): Promise<string[]> {
  const unlock = "-type d ! -perm -700 -exec chmod u+rwx {} ;";
  const unblock = "( -type p -o -type s ) -exec rm -f {} ;";
  const actions = `-print0 ( ${unlock} -o ${unblock} )`.split(" ");
  if ((statSync(root).mode & 0o700) !== 0o700) chmodSync(root, 0o700);
  const found = await tool(["find", ".", "-path", "./.git", "-prune", "-o", "-cnewer", stampFile, ...actions], root);
  return fieldsOf(found).map((path) => path.replace(/^\.\//, ""));
}
