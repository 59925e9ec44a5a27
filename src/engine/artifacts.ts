/** `runs/ID/artifacts/STEP.json`: copies for people and scripts. Belay itself reads only the journal. */
import { closeSync, mkdirSync, openSync, renameSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { setImmediate as nextTurn } from "node:timers/promises";
import { explain } from "../journal/errors.js";
import { runFolder } from "../journal/folder.js";
import type { Run } from "./run.js";

export function artifactFolder({ site, id }: Run): string {
  return join(runFolder(site.dir, id), "artifacts");
}

let drafts = 0;

/** A file holds exactly the bytes that were hashed, and is replaced whole. */
export async function writeArtifacts(run: Run): Promise<void> {
  if (run.staleFiles.size === 0) return;
  const folder = artifactFolder(run);
  const draft = join(folder, `.draft-${process.pid}-${drafts++}`);
  const stale = [...run.staleFiles].map((step) => ({
    step,
    artifact: run.state.root.slots.get(step)?.outcome?.artifact,
  }));
  run.staleFiles.clear();
  try {
    mkdirSync(folder, { recursive: true });
    for (const { step, artifact } of stale) {
      const file = join(folder, `${step}.json`);
      if (artifact === undefined) {
        rmSync(file, { force: true });
        continue;
      }
      const descriptor = openSync(draft, "w");
      try {
        for await (const piece of run.values.stream(artifact)) {
          writeFileSync(descriptor, piece);
          if ("list" in artifact) await nextTurn();
        }
      } finally {
        closeSync(descriptor);
      }
      renameSync(draft, file);
    }
  } catch (error) {
    rmSync(draft, { force: true });
    throw explain(run.site.dir, error);
  }
}
