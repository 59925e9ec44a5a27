/** Reading an assembly from its folder. */
import { existsSync, realpathSync } from "node:fs";
import { isAbsolute, join, relative, resolve, sep } from "node:path";
import { BelayError } from "../../base/errors.js";
import { count } from "../../base/words.js";
import { type Assembly, fieldAt } from "../../formats/assembly/assembly.js";
import { planOf } from "../../formats/assembly/plan.js";
import { type Reading, readAssembly } from "../../formats/assembly/read.js";
import type { Folder } from "../../formats/assembly/reading.js";
import { checkSchema } from "../../gates/shape.js";
import type { Loader } from "./formats.js";
import { openLibrary } from "./library.js";
import { readText } from "./plans.js";

/** `name` is relative to `cwd`, as is what `read` takes. */
export function folderOf(cwd: string, name: string, read = (file: string) => readText(cwd, file)): Folder {
  const root = resolve(cwd, name);
  return {
    name,
    read(path) {
      if (!existsSync(join(root, path))) return undefined;
      const real = relative(realpathSync(root), realpathSync(join(root, path)));
      if (real.split(sep)[0] === ".." || isAbsolute(real))
        throw new BelayError("BAD_INPUT", `${path} is a link to a file outside the task's folder.`);
      return read(join(name, path));
    },
    // A host's commands may come from any working folder, so no project's modules are among these.
    library: openLibrary(undefined, (file) => readText(cwd, file)),
    checkSchema,
  };
}

export function requireSound(name: string, { assembly, errors }: Reading): Assembly {
  if (assembly) return assembly;
  throw new BelayError("BAD_PLAN", `The assembly ${name} has ${count(errors.length, "fault")}.`, { faults: errors });
}

export const loadAssembly: Loader = async (name, read, site, warnings) => {
  const folder = folderOf(site.dir, name, read);
  const reading = readAssembly(folder);
  const assembly = requireSound(name, reading);
  warnings.push(...reading.warnings);
  const paths = [...assembly.fields.values()].flatMap(({ feedback }) => feedback);
  const feedback = paths.flatMap((path) => {
    const text = fieldAt(path, assembly.fields) ? undefined : folder.read(path);
    return text === undefined ? [] : [[path, text]];
  });
  const servers = await site.workers.servers();
  return planOf(assembly, { feedback: Object.fromEntries(feedback), servers });
};
