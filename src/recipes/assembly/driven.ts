/** An assembly that `belay run` drives. Its journal is in the working folder, and its own folder notes where. */
import { existsSync, readFileSync, rmSync } from "node:fs";
import { join, relative, resolve } from "node:path";
import { invariant } from "../../base/errors.js";
import { isObject, own, parseJson } from "../../base/json.js";
import { folderOf } from "../../engine/load/assemblies.js";
import type { Run } from "../../engine/store/run.js";
import { sourceOf } from "../../engine/store/source.js";
import type { Assembly } from "../../formats/assembly/assembly.js";
import { readAssembly } from "../../formats/assembly/read.js";
import { createStateFolder, journalFile } from "../../journal/folder.js";
import { setAside, writeFile, writeFiles } from "./files.js";

const NOTE = ".belay/driven.json";

/** The run that last drove the assembly in this folder, if its journal is still there. */
export function driverOf(root: string): { dir: string; run: string; shared: boolean } | undefined {
  const note = existsSync(join(root, NOTE)) && parseJson(readFileSync(join(root, NOTE), "utf8"));
  if (!isObject(note)) return undefined;
  const dir = resolve(root, String(note.dir));
  const shared = note.shared === true;
  return shared || existsSync(journalFile(dir)) ? { dir, run: String(note.run), shared } : undefined;
}

export function forgetDriver(root: string): void {
  rmSync(join(root, NOTE), { force: true });
}

/** As it was when the run read it. */
export async function assemblyOf(run: Run): Promise<{ root: string; assembly: Assembly }> {
  const { file = "", files } = await sourceOf(run);
  const { assembly } = readAssembly({ ...folderOf(run.site.dir, file), read: (path) => own(files, join(file, path)) });
  invariant(assembly, `the assembly of run ${run.id} is as sound as when it began`);
  return { root: resolve(run.site.dir, file), assembly };
}

export async function writeDriven(run: Run): Promise<void> {
  const { root, assembly } = await assemblyOf(run);
  if (driverOf(root)?.run !== run.id) {
    writeFile(root, NOTE, {
      dir: relative(root, run.site.dir),
      run: run.id,
      ...(run.site.database && { shared: true }),
    });
    createStateFolder(root);
    setAside(root, run.id, assembly);
  }
  await writeFiles(root, run, assembly, true);
}
