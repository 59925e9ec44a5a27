/** The files in a model's reply: each is a heading `## file-path: PATH` and one fenced block. */
import { posix } from "node:path";
import { BelayError } from "../../base/errors.js";
import type { TextFile } from "./catalog.js";
import { outlineOf } from "./markdown.js";

/** Paths are from `src/`. Throws with a reason for the model. */
export function filesIn(reply: string): TextFile[] {
  const { headings, fences } = outlineOf(reply);
  const files = headings.flatMap(({ text, line }, at) => {
    const written = /^file[- ]?path:\s*(.+)$/i.exec(text)?.[1]?.replaceAll("`", "");
    if (written === undefined) return [];
    const fence = fences.find((one) => one.line > line && one.line < (headings[at + 1]?.line ?? Infinity));
    if (!fence?.closed) throw refusal(`${written} has no complete code block below its heading.`);
    return { path: pathOf(written), text: fence.content };
  });
  if (files.length === 0) throw refusal('The reply has no line "## file-path: PATH" followed by a code block.');
  const twice = files.find(({ path }, at) => files.findIndex((other) => other.path === path) !== at);
  if (twice) throw refusal(`${twice.path} is given twice.`);
  return files;
}

function pathOf(written: string): string {
  const path = posix.normalize(written).replace(/^src\//, "");
  const odd = (part: string): boolean => part === "" || part.startsWith(".") || part === "node_modules";
  if (/[\\:\p{Cc}]/u.test(path) || path.split("/").some(odd))
    throw refusal(`${written} is not a plain path inside src/. Write one such as index.mjs or lib/a.mjs.`);
  return path;
}

export function refusal(reason: string): BelayError {
  return new BelayError("BAD_INPUT", reason);
}
