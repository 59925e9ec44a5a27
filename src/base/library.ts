import { createRequire } from "node:module";
import { join } from "node:path";

/** The path of a file or folder in Belay's own `library/`, wherever a build has put this code. */
export function libraryPath(...parts: string[]): string {
  return join(createRequire(import.meta.url).resolve("belay-engine/package.json"), "../library", ...parts);
}
