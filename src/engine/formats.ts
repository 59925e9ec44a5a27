/** The kinds of file or folder that stand for a plan without being written as one. */
import { existsSync, statSync } from "node:fs";
import type { Fault } from "../base/errors.js";
import type { PlanSource } from "../plan/source.js";
import type { Site } from "./site.js";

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

/** The first that matches is taken. Any other folder is taken for an assembly, and told what it lacks. */
const FORMATS: Format[] = [
  { name: "assembly", matches: isFolder, load: async () => (await import("./assemblies.js")).loadAssembly },
];

export function formatOf(path: string): Format | undefined {
  return FORMATS.find((format) => format.matches(path));
}

function isFolder(path: string): boolean {
  return existsSync(path) && statSync(path).isDirectory();
}
