/** `belay contract`. */
import { existsSync } from "node:fs";
import { resolve } from "node:path";
import { BelayError } from "../../../base/errors.js";
import { count } from "../../../base/words.js";
import type { Site } from "../../../engine/site.js";
import * as contracts from "../../../recipes/orchestrate/contracts.js";
import { EXIT, type JsonFlag, print, printJson } from "../../output.js";
import { refusingWith1 } from "./refusing.js";

interface Flags extends JsonFlag, contracts.DeriveOptions, contracts.CheckOptions {
  root?: string;
  task?: string;
}

export async function fromTask(site: Site, flags: Flags, task = flags.task): Promise<number> {
  if (task === undefined || task !== (flags.task ?? task))
    throw new BelayError("BAD_INPUT", "Name one task: belay contract from-task TASK-ID");
  printJson(contracts.fromTask(rootOf(site, flags), task, flags));
  return EXIT.done;
}

export function check(site: Site, flags: Flags, names: string[]): Promise<number> {
  return refusingWith1(flags, () => {
    const checked = contracts.checkContracts(rootOf(site, flags), names, flags);
    const { errors, warnings } = checked;
    const counts = `${count(errors.length, "error")}, ${count(warnings.length, "warning")}`;
    const total = `Checked ${count(checked.contracts, "contract")} and ${count(checked.runs, "run")}: ${counts}.`;
    if (flags.json) printJson(checked);
    else print([...errors, ...warnings.map((warning) => `Warning: ${warning}`), total].join("\n"));
    return checked.status === "passed" ? EXIT.done : EXIT.failed;
  });
}

function rootOf({ dir }: Site, { root = "." }: Flags): string {
  if (existsSync(resolve(dir, root))) return resolve(dir, root);
  throw new BelayError("BAD_INPUT", `There is no folder ${root}. Check --root.`);
}
