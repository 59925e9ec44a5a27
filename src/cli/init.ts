/** `init`: copies a template into the working folder, and overwrites nothing. */
import { cpSync, existsSync, readdirSync } from "node:fs";
import { join } from "node:path";
import { BelayError, messageOf } from "../base/errors.js";
import { libraryPath } from "../base/library.js";
import type { Site } from "../engine/site.js";
import { EXIT, type JsonFlag, print, printJson } from "./output.js";
import { TEMPLATES, type Template } from "./templates.js";

/** Folders that a template adds to. Any other must be new, so that no sample gets among the user's own files. */
const SHARED = [".github", ".github/workflows"];

export async function init({ dir }: Site, flags: JsonFlag & { template: keyof typeof TEMPLATES }): Promise<number> {
  const source = libraryPath("templates", flags.template);
  const entriesOf = (name: string): string[] =>
    SHARED.includes(name) ? readdirSync(join(source, name)).flatMap((entry) => entriesOf(`${name}/${entry}`)) : [name];
  const names = readdirSync(source).flatMap(entriesOf);
  const has = (name: string): boolean => existsSync(join(dir, name));
  const configured = has("belay.yaml") || has("belay.yml");
  const written = names.filter((name) => name !== "belay.yaml" || !configured);
  const clashes = written.filter(has);
  if (clashes.length > 0) {
    throw new BelayError(
      "REFUSED",
      `This folder already has ${clashes.join(", ")}, so nothing was written. Move that aside, or run \`belay init\` in another folder.`,
    );
  }
  try {
    for (const name of written) cpSync(join(source, name), join(dir, name), { recursive: true, force: false });
  } catch (cause) {
    throw new BelayError(
      "REFUSED",
      `Cannot write in ${dir}: ${messageOf(cause)}. Use a folder that you can write to.`,
      { cause },
    );
  }
  const { next, needs }: Template = TEMPLATES[flags.template];
  const toAdd = configured && needs ? [`Your belay.yaml is as it was. For the sample, add to it:\n${needs}`] : [];
  if (flags.json) printJson({ written });
  else print([`Wrote ${written.join(", ")}.`, ...toAdd, ...next].join("\n"));
  return EXIT.done;
}
