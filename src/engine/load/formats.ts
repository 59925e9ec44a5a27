/** The kinds of file or folder that stand for a plan without being written as one. */
import { existsSync, statSync } from "node:fs";
import type { Fault } from "../../base/errors.js";
import { orUndefined } from "../../base/errors.js";
import type { PlanSource } from "../../plan/source.js";
import { readTextFile } from "../../workspace/text-file.js";
import type { Site } from "../site.js";

/** `file` is as the user gave it. `read` gives the text of a file, which the run then keeps. `warnings` may be added to. */
export type Loader = (
  file: string,
  read: (file: string) => string,
  site: Site,
  warnings: Fault[],
) => PlanSource | Promise<PlanSource>;

export interface Format {
  name: string;
  /** Given an absolute path, which may not exist. */
  matches(path: string): boolean;
  load(): Promise<Loader>;
}

export const ORCHESTRATION = "orchestration";
export const SKILL = "skill";
/** Made from flags, never from a file. */
export const TEAM = "team";

/** The first that matches is taken. Any other folder is taken for an assembly, and told what it lacks. */
const FORMATS: Format[] = [
  { name: ORCHESTRATION, matches: isContract, load: async () => (await import("./orchestrations.js")).loadContract },
  { name: SKILL, matches: isOrchestrator, load: async () => (await import("../skill/load.js")).loadOrchestrator },
  { name: "assembly", matches: isFolder, load: async () => (await import("./assemblies.js")).loadAssembly },
];

export function formatOf(path: string): Format | undefined {
  return FORMATS.find((format) => format.matches(path));
}

/** By its keys and not by parsing it, so that a contract with a slip in it is told of that slip. */
function isContract(path: string): boolean {
  const text = (/\.json$/i.test(path) && orUndefined(() => readTextFile(path))) || "";
  return /"(permissionProfile|lanes)"\s*:/.test(text) && !/"steps"\s*:/.test(text);
}

function isOrchestrator(path: string): boolean {
  return /(^|\/)oskill\.md$/i.test(path) || existsSync(`${path}/oskill.md`);
}

function isFolder(path: string): boolean {
  return existsSync(path) && statSync(path).isDirectory();
}
