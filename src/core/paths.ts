/** A step's identity: `[key]` is an item, `#2` a round, `@2` a try, and `.` leads into a nested plan or to a gate's call. */
import type { Loop } from "./state.js";

/** A key cannot end its brackets early, or look like an item that has no key yet. */
export function itemPath(loop: Pick<Loop, "path">, key: string): string {
  return `${loop.path}[${key.replace(/[\]%#]/g, (character) => `%${character.charCodeAt(0).toString(16).toUpperCase()}`)}]`;
}

/** `outer[3].inner#2@1` is an execution of `outer.inner`. */
export function nameOf(path: string): string {
  return path.replace(/\[[^\]]*\]|[#@]\d+/g, "");
}

/** Whether a path is not one of many: it is no item or sample, and lies inside none. */
export function isSingle(path: string): boolean {
  return !path.includes("[") && !path.includes("@");
}

export function isSample(path: string): boolean {
  return /@\d+$/.test(path);
}

export function withoutRounds(path: string): string {
  return path.replace(/#\d+/g, "");
}
