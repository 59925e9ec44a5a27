/** The modules and minds that a plan can name: Belay's own, and over them the project's in `belay/`. */
import { existsSync, readdirSync } from "node:fs";
import { parse, resolve } from "node:path";
import { libraryPath } from "../../base/library.js";
import { BUILT_IN, bareName, type Library, type Shelf } from "../../plan/library.js";

/** Without a `dir` it has only what comes with Belay. `recorded` are files that a run has read, which may since have gone. */
export function openLibrary(dir: string | undefined, read: Library["read"], recorded: readonly string[] = []): Library {
  const shelves = new Map<Shelf, Map<string, string>>();
  const gather = (shelf: Shelf): Map<string, string> => {
    const [builtIn, own] = [`${BUILT_IN}${shelf}/`, `belay/${shelf}/`];
    const files = [
      ...definitionsIn(libraryPath(shelf)).map((name) => builtIn + name),
      ...(dir === undefined ? [] : definitionsIn(resolve(dir, own))).map((name) => own + name),
      ...recorded.filter((file) => file.startsWith(builtIn) || file.startsWith(own)),
    ];
    return new Map(files.map((file) => [bareName(shelf, parse(file).name), file]));
  };
  return {
    read,
    list(shelf) {
      if (!shelves.has(shelf)) shelves.set(shelf, gather(shelf));
      return shelves.get(shelf) as Map<string, string>;
    },
  };
}

/** Where a file lies. `belay:NAME` is a plan that comes with Belay, and `belay:PATH.yaml` any file of its library. */
export function pathOf(dir: string, file: string): string {
  if (!file.startsWith(BUILT_IN)) return resolve(dir, file);
  const name = file.slice(BUILT_IN.length);
  return name.endsWith(".yaml") ? libraryPath(name) : libraryPath("plans", `${name}.yaml`);
}

function definitionsIn(folder: string): string[] {
  return existsSync(folder) ? readdirSync(folder).filter((name) => /^[^.].*\.(ya?ml|json)$/i.test(name)) : [];
}
