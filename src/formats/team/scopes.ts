/** `--allowedScope` and `--forbiddenScope` as globs. */
import { BelayError } from "../../base/errors.js";
import { typedPath } from "../paths.js";

/** Files for secrets and .git are out of every step's reach already, whatever scope is given. */
const FORBIDDEN = "node_modules";

export function allowedGlobs(dir: string, written = ""): string[] {
  return entriesOf(written).map((entry) => {
    if (!entry.startsWith("!")) return typedPath(dir, entry, "--allowedScope");
    throw new BelayError("BAD_INPUT", `--allowedScope takes no "${entry}". Put ${entry.slice(1)} in --forbiddenScope.`);
  });
}

/** As in .gitignore, a name with no slash before its end is meant at any depth. */
export function forbiddenGlobs(dir: string, written = FORBIDDEN): string[] {
  return entriesOf(written).map((entry) => {
    const [, lift = "", path = ""] = /^(!?)(.*)$/s.exec(entry) ?? [];
    return `${lift}${/\/./.test(path) || path === "." ? "" : "**/"}${typedPath(dir, path, "--forbiddenScope")}`;
  });
}

/** A comma inside braces belongs to its glob. */
function entriesOf(written: string): string[] {
  return written
    .split(/,(?![^{]*\})/)
    .map((entry) => entry.trim())
    .filter(Boolean);
}
