/** `belay.skill.install`: tries a model's code in a copy of the skill, and only then puts it in `src/`. */
import { cpSync, existsSync, lstatSync, mkdtempSync, readdirSync, readFileSync, rmSync, symlinkSync } from "node:fs";
import { dirname, join, relative, resolve } from "node:path";
import { orUndefined } from "../../base/errors.js";
import type { Code, TextFile } from "../../formats/skill/catalog.js";
import { filesIn, refusal } from "../../formats/skill/files.js";
import { isSecretFile } from "../../workspace/git/secret-files.js";
import type { Room } from "../../workspace/room.js";
import { within } from "../../workspace/sandbox/paths.js";
import { replaceFile } from "../../workspace/text-file.js";
import type { CallContext, Site } from "../site.js";
import { outputOf, RUNNER, throughLink, trialRoom } from "./rooms.js";
import { hashOfText, isHandwritten, MANIFEST, type Manifest, manifestOf, testsIn } from "./specs.js";

const TRIAL_MS = 120_000;
/** Node passes a .js file unread if it looks like an ES module, so that is given to it as each kind in turn. */
const CHECK_EACH = `for file; do
  case "$file" in
    *.js) "$0" --check --input-type=commonjs <"$file" 2>/dev/null || "$0" --check --input-type=module <"$file";;
    *) "$0" --check "./$file";;
  esac || { echo "$file"; exit 1; }
done`;

export async function install(
  site: Site,
  { code, reply }: { code: Code; reply: string },
  { signal }: CallContext,
): Promise<string[]> {
  const folder = resolve(site.dir, code.folder);
  if (!existsSync(join(folder, "specs"))) throw refusal(`${code.folder} has no specs/.`);
  const given = filesIn(reply).map(({ path, text }) => ({ path: `src/${path}`, text }));
  const [files, specs] = [withoutRepeats(folder, given), code.hash ?? ""];
  // Beside the skill where that is in the project, so that its imports lead where they will from the skill itself.
  const copy = mkdtempSync(join(within(site.dir, folder) ? folder : dirname(folder), ".belay-trial-"));
  try {
    checkPlaces(folder, files);
    copySkill(folder, copy);
    replace(copy, files, specs);
    await tryOut(trialRoom(site, copy, folder), code, files, AbortSignal.any([signal, AbortSignal.timeout(TRIAL_MS)]));
  } finally {
    rmSync(copy, { recursive: true, force: true });
  }
  signal.throwIfAborted();
  replace(folder, files, specs);
  return files.map(({ path }) => relative(site.dir, join(folder, path)));
}

function copySkill(folder: string, copy: string): void {
  const isKey = (path: string): boolean => isSecretFile(relative(folder, path)) && !lstatSync(path).isDirectory();
  for (const name of readdirSync(folder).filter((entry) => !entry.startsWith("."))) {
    if (name === "node_modules") symlinkSync(join(folder, name), join(copy, name));
    else cpSync(join(folder, name), join(copy, name), { recursive: true, filter: (from) => !isKey(from) });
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

/** A model often repeats a hand-written file. That is left out, or it would count as generated from then on. */
function withoutRepeats(folder: string, files: TextFile[]): TextFile[] {
  const before = manifestOf(folder);
  const repeats = ({ path, text }: TextFile): boolean =>
    orUndefined(() => hashOfText(readFileSync(join(folder, path), "utf8").trim())) === hashOfText(text.trim());
  return files.filter((file) => !(isHandwritten(folder, file.path, before) && repeats(file)));
}

function checkPlaces(folder: string, files: TextFile[]): void {
  const before = manifestOf(folder);
  for (const { path } of [...files, { path: dirname(MANIFEST) }])
    if (throughLink(folder, path)) throw refusal(`${path} is reached through a link, which may lead out of src/.`);
  const kept = files.find(({ path }) => isHandwritten(folder, path, before));
  if (kept) throw refusal(`${kept.path} is hand-written, and stays as it is. Leave it out.`);
}

/** Until the last write the code counts as out of date, and does not run, and both the old and the new count as generated. */
function replace(folder: string, files: TextFile[], specs: string): void {
  checkPlaces(folder, files);
  const before = manifestOf(folder);
  const hashes = Object.fromEntries(files.map(({ path, text }) => [path, hashOfText(text)]));
  const generated = Object.keys({ ...before.files, ...before.coming }).filter((path) => {
    const inside = within(join(folder, path), join(folder, "src")) && !throughLink(folder, path);
    return inside && existsSync(join(folder, path)) && !isHandwritten(folder, path, before);
  });
  const standing = generated.map((path) => [path, hashOfText(readFileSync(join(folder, path), "utf8"))]);
  const record = (manifest: Manifest): void =>
    replaceFile(join(folder, MANIFEST), `${JSON.stringify(manifest, null, 2)}\n`);
  record({ specs: "", files: Object.fromEntries(standing), coming: hashes });
  for (const path of generated) if (!Object.hasOwn(hashes, path)) rmSync(join(folder, path));
  for (const { path, text } of files) replaceFile(join(folder, path), text);
  record({ specs, files: hashes });
}
