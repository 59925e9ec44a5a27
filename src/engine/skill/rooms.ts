/** Where a skill's code runs. It never runs anywhere else. */
import { readdirSync } from "node:fs";
import { join, resolve } from "node:path";
import { BelayError } from "../../base/errors.js";
import { libraryPath } from "../../base/library.js";
import type { Home } from "../../formats/skill/catalog.js";
import { type ProcessResult, printedBy, succeeded } from "../../workspace/ending.js";
import type { Room } from "../../workspace/room.js";
import { within } from "../../workspace/sandbox/paths.js";
import { openRoom } from "../../workspace/sandbox/sandbox.js";
import type { Site } from "../site.js";
import { ancestorsOf } from "./discover.js";

/** Loads a skill's module, and speaks for it. */
export const RUNNER = libraryPath("plans", "skill", "runner.mjs");

/**
 * The working folder, less its hidden files. The settings and the skills can only be read, since whoever changes those
 * chooses what runs outside.
 */
export function workingRoom({ dir, env }: Site, access: Room["access"], home?: Home): Room {
  const hidden = readdirSync(dir).flatMap((name) => (name.startsWith(".") ? join(dir, name) : []));
  const [folder, root] = [resolve(dir, home?.folder ?? ""), resolve(dir, home?.root ?? "")];
  const skills = [folder, ...(within(root, dir) ? [root] : [])].filter((path) => path !== dir);
  const readable = [...skills, join(dir, "belay.yaml"), ...neededBy(folder)];
  return openRoom({ root: dir, dir, access, network: false, hidden, readable, env });
}

/** For trying out code that is not yet accepted: a copy of its folder, and nothing of the user's. */
export function trialRoom({ dir, env }: Site, copy: string, folder: string): Room {
  const readable = neededBy(folder);
  return openRoom({ root: copy, dir: copy, access: "write", network: false, hidden: [dir], readable, env });
}

/** All that Node looks at to load a module from this folder. */
function neededBy(folder: string): string[] {
  const packages = [folder, ...ancestorsOf(folder)].flatMap((up) => [
    join(up, "package.json"),
    join(up, "node_modules"),
  ]);
  return [process.execPath, RUNNER, ...packages];
}

/** What a program printed. If it failed, throws with that, after the words `failure`. */
export function outputOf(result: ProcessResult, failure: string): string {
  if ("reason" in result) throw new BelayError("BAD_SETUP", result.reason);
  if (succeeded(result)) return result.stdout;
  const said = printedBy(result);
  throw new BelayError("BAD_INPUT", `${failure}${said && `: ${said}`}`);
}
