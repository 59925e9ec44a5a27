/** Globs as plans write them, held against paths from the working folder. */
import picomatch from "picomatch";

export type Matcher = (path: string) => boolean;

/** One spelling for all the names that some file system takes for the same file. */
export function fold(path: string): string {
  return path.normalize("NFC").toLowerCase();
}

/** A folder's name covers what is in it. `spell` is applied to the globs and the paths alike. */
export function matcher(globs: readonly string[], spell = fold): Matcher {
  const patterns = globs
    .map((glob) => spell(glob).replace(/^(\.?\/)+|\/+$/g, ""))
    // picomatch gives these a meaning that they have in no other glob.
    .map((glob) => glob.replace(/\\.|["+$]/gs, (found) => (found.length > 1 ? found : `\\${found}`)))
    .flatMap((glob) => (glob === "" || glob === "." ? ["**"] : [glob, `${glob}/**`]));
  // Without the flag, a name with a line break in it would match no wildcard.
  const matches = picomatch(patterns, { dot: true, nonegate: true, flags: "s" });
  return (path) => matches(spell(path));
}

/** Takes in what the globs name, less what those that start with `!` name. Case counts for the first kind. */
export function selection(globs: readonly string[]): Matcher {
  const [isNamed, isLeftOut] = [matcher(plain(globs), (path) => path.normalize("NFC")), matcher(negated(globs))];
  return (path) => isNamed(path) && !isLeftOut(path);
}

export function plain(globs: readonly string[]): string[] {
  return globs.filter((glob) => !glob.startsWith("!"));
}

/** Without their `!`. */
export function negated(globs: readonly string[]): string[] {
  return globs.filter((glob) => glob.startsWith("!")).map((glob) => glob.slice(1));
}

/** The glob that stands for this path alone. */
export function literal(path: string): string {
  return path.replace(/[\\*?[\]{}()|"+]|^!/g, "\\$&");
}
