import { realpathSync } from "node:fs";
import { orUndefined } from "../../base/errors.js";

/** Whether `path` is `folder` or lies in it. Both are absolute and normal. */
export function within(path: string, folder: string): boolean {
  return path === folder || path.startsWith(folder === "/" ? folder : `${folder}/`);
}

/** Undefined where there is nothing. */
export function realPath(path: string): string | undefined {
  return orUndefined(() => realpathSync.native(path));
}

export function realPaths(paths: string[]): string[] {
  return paths.flatMap((path) => realPath(path) ?? []);
}
