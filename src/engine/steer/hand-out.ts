/** A line that a host can hand to a subagent in place of a step's whole prompt. */
import { mkdirSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { sha256 } from "../../base/hash.js";
import { explain } from "../../journal/errors.js";
import { runFolder } from "../../journal/folder.js";
import type { Run } from "../store/run.js";
import type { ClaimedStep } from "./protocol.js";

export function handOut({ site, id }: Run, { step, prompt }: ClaimedStep): string {
  const folder = join(runFolder(site.dir, id), "dispatch");
  // An item's key may hold anything, so its path cannot name a file.
  const file = join(folder, `${sha256(step).slice(0, 12)}.md`);
  try {
    mkdirSync(folder, { recursive: true });
    writeFileSync(file, prompt);
  } catch (error) {
    throw explain(site.dir, error);
  }
  return `Read ${file} and do what it says.`;
}
