import { lstat, realpath } from "node:fs/promises";
import { resolve, sep } from "node:path";
import type { Room } from "../../workspace/room.js";

/** The absolute path of a regular file in the worktree that is reached through no link. */
export async function plainFile(room: Room, name: string): Promise<string | undefined> {
  const path = resolve(await realpath(room.dir), name);
  const isInside = path.startsWith((await realpath(room.root)) + sep);
  const isDirect = isInside && (await realpath(path).catch(() => undefined)) === path;
  return isDirect && (await lstat(path)).isFile() ? path : undefined;
}
