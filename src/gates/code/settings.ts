/** Reading the parts of a settings file that a check rests on, so that the rest of it can change. */
import { parse as parseToml } from "smol-toml";
import { isObject, type Json, valueAt } from "../../base/json.js";

/** The file's settings, or none if it is absent or does not parse. An INI file's are its sections, as text. */
export function parseSettings(name: string, text = ""): Json {
  const clean = text.replace(/^\uFEFF/, "").replaceAll("\r\n", "\n");
  if (name.endsWith(".cfg")) {
    const sections = [...clean.matchAll(/^\[(.+?)\].*((?:\n(?!\[).*)*)/gm)];
    return Object.fromEntries(sections.map(([, title = "", body = ""]) => [title.trim(), body.trim()]));
  }
  try {
    return name.endsWith(".toml") ? (parseToml(clean) as Json) : JSON.parse(clean);
  } catch {
    return null;
  }
}

/** The scripts of a package.json, less the one that `npm init` writes to say that there are no tests. */
export function scriptsOf(manifest: Json): Map<string, string> {
  const scripts = valueAt(manifest, ["scripts"]);
  return new Map(
    Object.entries(isObject(scripts) ? scripts : {}).flatMap(([name, line]) =>
      typeof line === "string" && !line.includes("no test specified") ? [[name, line]] : [],
    ),
  );
}

const DEPENDENCY_LISTS = ["dependencies", "devDependencies", "optionalDependencies", "overrides", "resolutions"];

/** Where a package.json takes a package from, unless that is the registry: a folder, a URL, another package. */
export function substitutesOf(manifest: Json, name: string): Json[] {
  return DEPENDENCY_LISTS.map((list) => valueAt(manifest, [list, name])).filter(
    (source): source is string => typeof source === "string" && /[:/]|^\.(?!\d)/.test(source),
  );
}
