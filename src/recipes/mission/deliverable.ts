/** What a blind reviewer is shown. It leaves this computer, so it is held to the working folder and has no secret files. */
import { readFileSync, realpathSync, statSync } from "node:fs";
import { isAbsolute, join, relative, sep } from "node:path";
import { BelayError } from "../../base/errors.js";
import { decodeText } from "../../base/text.js";
import { grouped } from "../../base/words.js";
import { isSecretFile } from "../../workspace/git/secret-files.js";
import type { Mission } from "./mission.js";

const DELIVERABLE_BYTES = 1_000_000;
const NOT_TEXT = "[Not shown: it is not text.]";

export interface Shown {
  path: string;
  text: string;
}

export async function readDeliverable({ files, run }: Mission, path: string): Promise<Shown[]> {
  const refuse = (why: string): BelayError =>
    new BelayError("BAD_INPUT", `${files.shown(path)} cannot be shown to a reviewer: ${why}`);
  const real = realpathSync(files.absolute(path));
  const within = relative(realpathSync(run.site.dir), real);
  if (
    isAbsolute(within) ||
    within.split(sep).some((part) => part.startsWith(".") && part !== ".mission") ||
    isSecretFile(within)
  )
    throw refuse(
      "it is hidden, secret or outside the working folder. Copy what is to be reviewed to a plain file there.",
    );
  const names = statSync(real).isDirectory() ? (await files.filesIn(path)).filter((name) => !isSecretFile(name)) : [""];
  let bytes = 0;
  const shown = names.map((name): Shown => {
    const text =
      statSync(join(real, name)).size > 100 * DELIVERABLE_BYTES
        ? NOT_TEXT
        : (decodeText(readFileSync(join(real, name))) ?? NOT_TEXT);
    bytes += Buffer.byteLength(text);
    if (bytes > DELIVERABLE_BYTES)
      throw refuse(`it has over ${grouped(DELIVERABLE_BYTES)} bytes of text. Name the part that is the deliverable.`);
    return { path: files.shown(join(path, name)), text };
  });
  if (shown.every(({ text }) => text === NOT_TEXT || text.trim() === ""))
    throw refuse("it holds no text. Save the deliverable as UTF-8 text, and name that.");
  return shown;
}
