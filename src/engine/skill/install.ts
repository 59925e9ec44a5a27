/** `belay.skill.install`: tries a model's code in a copy of the skill, and only then puts it in `src/`. */
import {
  cpSync,
  existsSync,
  lstatSync,
  mkdirSync,
  mkdtempSync,
  readdirSync,
  readFileSync,
  renameSync,
  rmSync,
  symlinkSync,
  writeFileSync,
} from "node:fs";
import { dirname, join, relative, resolve } from "node:path";
import { orUndefined } from "../../base/errors.js";
import type { Code, TextFile } from "../../formats/skill/catalog.js";
import { filesIn, refusal } from "../../formats/skill/files.js";
import type { Room } from "../../workspace/room.js";
import { within } from "../../workspace/sandbox/paths.js";
import type { CallContext, Site } from "../site.js";
import { outputOf, RUNNER, trialRoom } from "./rooms.js";
import { hashOfText, isHandwritten, MANIFEST, type Manifest, manifestOf, testsIn } from "./specs.js";

const TRIAL_MS = 120_000;
const CHECK_EACH = 'for file; do "$0" --check "./$file" || exit; done';

export async function install(
  site: Site,
  { code, reply }: { code: Code; reply: string },
  { signal }: CallContext,
): Promise<string[]> {
  const folder = resolve(site.dir, code.folder);
  if (!existsSync(join(folder, "specs"))) throw refusal(`${code.folder} has no specs/.`);
  const files = filesIn(reply).map(({ path, text }) => ({ path: `src/${path}`, text }));
  const manifest = {
    specs: code.hash ?? "",
    files: Object.fromEntries(files.map(({ path, text }) => [path, hashOfText(text)])),
  };
  // Beside the skill where that is in the project, so that its imports lead where they will from the skill itself.
  const copy = mkdtempSync(join(within(site.dir, folder) ? folder : dirname(folder), ".belay-trial-"));
  try {
    checkPlaces(folder, files);
    copySkill(folder, copy);
    replace(copy, files, manifest);
    await tryOut(trialRoom(site, copy, folder), code, files, AbortSignal.any([signal, AbortSignal.timeout(TRIAL_MS)]));
  } finally {
    rmSync(copy, { recursive: true, force: true });
  }
  signal.throwIfAborted();
  replace(folder, files, manifest);
  return files.map(({ path }) => relative(site.dir, join(folder, path)));
}

function copySkill(folder: string, copy: string): void {
  for (const name of readdirSync(folder).filter((entry) => !entry.startsWith("."))) {
    if (name === "node_modules") symlinkSync(join(folder, name), join(copy, name));
    else cpSync(join(folder, name), join(copy, name), { recursive: true });
  }
}

async function tryOut(room: Room, { entry }: Code, files: TextFile[], signal: AbortSignal): Promise<void> {
  const node = process.execPath;
  const run = async (argv: string[], failure: string): Promise<string> => {
    const result = await room.run({ argv, signal });
    return outputOf(result, result.kind === "aborted" ? "It did not finish in time" : failure).trim();
  };
  if (!existsSync(join(room.root, entry))) throw refusal(`The reply has no ${entry}.`);
  const modules = files.flatMap(({ path }) => (/\.[cm]?js$/.test(path) ? path : []));
  await run(["/bin/sh", "-c", CHECK_EACH, node, ...modules], "The code does not parse");
  const loaded = await run([node, RUNNER, entry, "--check"], `${entry} cannot be used`);
  if (!loaded.endsWith('{"loaded":true}')) throw refusal(`${entry} ends the process when it is loaded.`);
  const tests = testsIn(room.root).map((path) => `./${path}`);
  if (tests.length > 0) await run([node, "--test", "--test-reporter=spec", ...tests], "The tests failed");
}

/** A file that is already as it should be is no obstacle, so an install that was killed can be done again. */
function checkPlaces(folder: string, files: TextFile[]): void {
  const before = manifestOf(folder);
  for (const { path, text } of files) {
    if (throughLink(folder, path)) throw refusal(`${path} is reached through a link, which may lead out of src/.`);
    if (isHandwritten(folder, path, before) && orUndefined(() => readFileSync(join(folder, path), "utf8")) !== text)
      throw refusal(`${path} is hand-written, and stays as it is. Leave it out.`);
  }
}

function throughLink(folder: string, path: string): boolean {
  if (path === ".") return false;
  return orUndefined(() => lstatSync(join(folder, path)).isSymbolicLink()) || throughLink(folder, dirname(path));
}

/** The manifest goes last: until it is there, the code counts as out of date, and does not run. */
function replace(folder: string, files: TextFile[], manifest: Manifest): void {
  checkPlaces(folder, files);
  const before = manifestOf(folder);
  const dropped = Object.keys(before.files).filter((path) => {
    const inside = within(join(folder, path), join(folder, "src")) && !throughLink(folder, path);
    return inside && !Object.hasOwn(manifest.files, path) && !isHandwritten(folder, path, before);
  });
  for (const path of dropped) rmSync(join(folder, path), { force: true });
  for (const { path, text } of [...files, { path: MANIFEST, text: `${JSON.stringify(manifest, null, 2)}\n` }]) {
    const [file, draft] = [join(folder, path), join(folder, "src", `.draft-${process.pid}`)];
    mkdirSync(dirname(file), { recursive: true });
    rmSync(draft, { force: true });
    writeFileSync(draft, text);
    renameSync(draft, file);
  }
}
