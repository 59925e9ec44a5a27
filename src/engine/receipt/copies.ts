/** What only follows from the events must still agree with them: pages of history, and the files of artifacts. */
import { createHash } from "node:crypto";
import { createReadStream, existsSync } from "node:fs";
import { join } from "node:path";
import { isDeepStrictEqual } from "node:util";
import { parseJson } from "../../base/json.js";
import { artifactFolder, filedChanges } from "../store/artifacts.js";
import type { Run } from "../store/run.js";
import { complain, type Verification } from "./findings.js";

export async function checkPages(run: Run, found: Verification): Promise<void> {
  const pages = run.pages();
  const stored = await run.log.pagesAt(
    run.head.row,
    pages.map(({ name }) => name),
  );
  for (const [at, { name, body }] of pages.entries()) {
    if (stored[at] !== body && !isDeepStrictEqual(JSON.parse(body), parseJson(stored[at] ?? ""))) {
      complain(found, `The history of ${name} at row ${run.head.row} is not what the events lead to.`);
    }
  }
}

export async function checkFiles(run: Run, found: Verification): Promise<void> {
  // While a process is at work, or after one was killed, the files may lag behind the journal. In a fleet they always may.
  if (Object.keys(run.state.drivers).length > 0) return;
  const filed = filedChanges(run);
  for (const [step, { outcome, changed = 0 }] of run.state.root.slots) {
    const file = join(artifactFolder(run), `${step}.json`);
    if (outcome?.artifact === undefined || (changed > filed && (run.state.settings.fleet || !existsSync(file))))
      continue;
    found.files++;
    if (!existsSync(file)) complain(found, `${file} is missing.`);
    else if ((await digest(createReadStream(file))) !== (await digest(run.values.stream(outcome.artifact)))) {
      complain(found, `${file} is not the artifact that was accepted for ${step}.`);
    }
  }
}

async function digest(pieces: AsyncIterable<string | Buffer>): Promise<string> {
  const hash = createHash("sha256");
  for await (const piece of pieces) hash.update(piece);
  return hash.digest("hex");
}
