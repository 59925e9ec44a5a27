/** `runs/ID/artifacts/STEP.json`: copies for people and scripts. Belay itself reads only the journal. */
import {
  closeSync,
  existsSync,
  mkdirSync,
  openSync,
  readdirSync,
  readFileSync,
  renameSync,
  rmSync,
  writeFileSync,
} from "node:fs";
import { basename, join } from "node:path";
import { setImmediate as nextTurn } from "node:timers/promises";
import { explain } from "../../journal/errors.js";
import { runFolder } from "../../journal/folder.js";
import type { Run } from "./run.js";

export function artifactFolder({ site, id }: Run): string {
  return join(runFolder(site.dir, id), "artifacts");
}

const filedFile = ({ site, id }: Run): string => join(runFolder(site.dir, id), "filed");

/** How many of the run's `artifactChanges` the files are known to show. A crash can leave them behind the journal. */
export function filedChanges(run: Run): number {
  const filed = existsSync(filedFile(run)) ? Number(readFileSync(filedFile(run), "latin1")) : 0;
  return filed <= run.state.artifactChanges ? filed : 0;
}

/** Only a process that has not seen every change since `filed` has to look through all the steps. */
function unfiledSteps(run: Run, filed: number): Iterable<string> {
  const { artifactChanges, index, root, revision } = run.state;
  if (artifactChanges - filed <= index.changed.length) return new Set(index.changed.slice(filed - artifactChanges));
  const files = revision > 1 ? readdirSync(artifactFolder(run)).filter((name) => name.endsWith(".json")) : [];
  const dropped = files.map((name) => basename(name, ".json")).filter((step) => !root.slots.has(step));
  return [...dropped, ...[...root.slots].flatMap(([step, { changed = 0 }]) => (changed > filed ? step : []))];
}

let drafts = 0;

/** A file holds exactly the bytes that were hashed, and is replaced whole. */
export async function writeArtifacts(run: Run): Promise<void> {
  const { artifactChanges: changes, root } = run.state;
  const filed = run.filed === changes ? changes : filedChanges(run);
  run.filed = filed;
  if (filed === changes) return;
  const folder = artifactFolder(run);
  const draft = join(folder, `.draft-${process.pid}-${drafts++}`);
  try {
    mkdirSync(folder, { recursive: true });
    for (const step of unfiledSteps(run, filed)) {
      const artifact = root.slots.get(step)?.outcome?.artifact;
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
    writeFileSync(filedFile(run), String(changes));
    run.filed = changes;
  } catch (error) {
    rmSync(draft, { force: true });
    throw explain(run.site.dir, error);
  }
}
