import { readFileSync } from "node:fs";
import { basename, dirname, join, resolve } from "node:path";
import { orUndefined } from "../../base/errors.js";
import type { Room, Walls } from "../room.js";
import { openRoom } from "../sandbox/sandbox.js";
import type { Git } from "./git.js";
import type { Pool } from "./pool.js";

/** A sandbox around a worktree, from which git's objects are all that shows of the user's repository. */
export function roomIn({ layout, env }: Git, pool: Pool, walls: Pick<Walls, "root" | "access" | "network">): Room {
  const { top, prefix, commonDir } = layout;
  const mainCheckout = basename(commonDir) === ".git" ? dirname(commonDir) : commonDir;
  return openRoom({
    ...walls,
    dir: resolve(walls.root, prefix),
    hidden: [...new Set([top, mainCheckout, pool.home])],
    readable: withLenders(join(commonDir, "objects")),
    env,
  });
}

/** A clone made with --shared or --reference keeps some of its objects in another repository. */
function withLenders(objects: string): string[] {
  const lines =
    orUndefined(() => readFileSync(join(objects, "info", "alternates"), "utf8"))?.match(/^[^#\n].*/gm) ?? [];
  return [objects, ...lines.map((line) => resolve(objects, line))];
}
