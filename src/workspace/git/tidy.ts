/** Frees the space that worktrees take. */
import { existsSync } from "node:fs";
import { messageOf } from "../../base/errors.js";
import { tool } from "./files.js";
import { discardOutputs } from "./outputs.js";
import { FREE, heldHere, type Slot, type Use } from "./pool.js";
import type { Worktrees } from "./worktrees.js";

export interface Tidied {
  /** How many were removed. */
  worktrees: number;
  bytes: number;
  /** The worktrees that stay, and why. */
  left: { path: string; reason: string }[];
}

/** `isOver` says whether the run that lent a worktree to a host has no more use for it. */
export async function tidy(
  worktrees: Worktrees,
  { dryRun, isOver }: { dryRun: boolean; isOver: (use: Use) => Promise<boolean> },
): Promise<Tidied> {
  const { pool } = worktrees;
  const tidied: Tidied = { worktrees: 0, bytes: 0, left: [] };
  const whyNeeded = async (slot: Slot): Promise<string | undefined> => {
    const { use } = slot.read();
    if (slot.lent && use && !(await isOver(use))) return `run ${use.run} has lent it to a host agent`;
    const idle = slot.owner === FREE || slot.lent || slot.abandoned;
    return idle && (dryRun || slot.pass(heldHere())) ? undefined : "it is in use";
  };
  for (const slot of pool.slots()) {
    try {
      const reason = await whyNeeded(slot);
      if (reason) {
        tidied.left.push({ path: slot.root, reason });
        continue;
      }
      const bytes = await sizeOf(slot.folder);
      if (!dryRun) await worktrees.retire(slot);
      tidied.worktrees++;
      tidied.bytes += bytes;
    } catch (error) {
      tidied.left.push({ path: slot.root, reason: `it could not be saved and removed: ${messageOf(error)}` });
    }
  }
  if (tidied.left.length > 0) return tidied;
  tidied.bytes += await sizeOf(pool.setups);
  if (!dryRun) await discardOutputs(pool.setups);
  return tidied;
}

async function sizeOf(folder: string): Promise<number> {
  return existsSync(folder) ? 1024 * Number.parseInt((await tool(["du", "-sk", folder], "/", 1)).toString(), 10) : 0;
}
