/** The scripts and resources that lie beside a SKILL.md. A model can name only the files that are listed. */
import { realpathSync } from "node:fs";
import { extname, join, resolve } from "node:path";
import { globSync } from "tinyglobby";
import { BelayError } from "../../base/errors.js";
import { own } from "../../base/json.js";
import { suggest } from "../../base/words.js";
import type { Home } from "../../formats/skill/catalog.js";
import { tokenise } from "../../formats/sop/tokens.js";
import { within } from "../../workspace/sandbox/paths.js";
import { readText } from "../load/plans.js";
import type { CallContext, Site } from "../site.js";
import { outputOf, workingRoom } from "./rooms.js";

type Bundle = "script" | "resource";
type Wish = { home: Home; request: string };

const PATTERNS = { script: ["scripts/**"], resource: ["{resources,references}/**"] };
const INTERPRETERS = {
  ".py": "python3",
  ".sh": "bash",
  ".js": process.execPath,
  ".mjs": process.execPath,
  ".cjs": process.execPath,
};

export function bundledIn(dir: string, { folder }: Home, bundle: Bundle): string[] {
  const cwd = realpathSync(resolve(dir, folder));
  const paths = globSync(PATTERNS[bundle], { cwd, ignore: "**/node_modules" });
  return paths.filter((path) => within(realpathSync(join(cwd, path)), cwd)).sort();
}

function fileNamed(dir: string, home: Home, bundle: Bundle, name: string): string {
  const paths = bundledIn(dir, home, bundle);
  const path = paths.find((one) => one === name || one.slice(one.indexOf("/") + 1) === name);
  if (path === undefined) throw new BelayError("BAD_INPUT", `There is no ${bundle} "${name}". ${suggest(name, paths)}`);
  return resolve(dir, home.folder, path);
}

export function readResource({ dir }: Site, { home, request }: Wish): string {
  return readText(dir, fileNamed(dir, home, "resource", request.trim()));
}

/** The request is the script's path and its arguments. No shell reads it. */
export async function runScript(site: Site, { home, request }: Wish, { signal }: CallContext): Promise<string> {
  const [name = "", ...args] = tokenise(request, 0, 1).tokens.map(({ text }) => text);
  const file = fileNamed(site.dir, home, "script", name);
  const interpreter = own(INTERPRETERS, extname(file));
  const argv = [...(interpreter ? [interpreter] : []), file, ...args];
  return outputOf(await workingRoom(site, home).run({ argv, signal }), `${name} failed`);
}
