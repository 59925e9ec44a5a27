/** `diff`, `apply` and `clean`. */
import type { Command } from "commander";
import { count } from "../base/words.js";
import type { Site } from "../engine/site.js";
import { addTo, on } from "./define.js";
import { EXIT, type JsonFlag, print, printExactly, printJson, say } from "./output.js";

export function addChangeCommands(program: Command): void {
  program.commandsGroup("A run's files:");
  addTo(program, "diff [run]", "show what a run has changed")
    .option("--stat", "a line for each file")
    .action(on(async () => diff));
  addTo(program, "apply [run]", "make a run's changes in your working files")
    .option("--partial", "take the accepted steps of a run that is not done")
    .action(on(async () => apply));
  addTo(program, "clean [run]", "remove idle worktrees; given a run, delete its branch and side refs too")
    .option("--dry-run", "say what would go, and remove nothing")
    .action(on(async () => clean));
}

// Every command loads this file, so what does the work is loaded later.
const changes = () => import("../engine/files/changes.js");
const open = async (site: Site, id: string) => (await import("../engine/store/run.js")).openRun(site, id);

async function diff(site: Site, { json, stat }: JsonFlag & { stat?: boolean }, id = "last"): Promise<number> {
  const found = await (await changes()).diffOf(await open(site, id), { stat });
  if (json) printJson(found);
  else if (found.files.length === 0) say(`Run ${found.run} has changed no file.`);
  else printExactly(found.base64 ? Buffer.from(found.base64, "base64") : Buffer.from(found.diff));
  return EXIT.done;
}

async function apply(site: Site, { json, partial }: JsonFlag & { partial?: boolean }, id = "last"): Promise<number> {
  const applied = await (await changes()).applyRun(await open(site, id), { partial });
  const { run, files, written } = applied;
  if (json) printJson(applied);
  else if (files.length === 0) print(`Run ${run} has changed no file, so there is nothing to apply.`);
  else if (written.length === 0) print(`Run ${run} is already applied.`);
  else print(`Applied run ${run} to ${count(written.length, "file")}. Nothing is staged or committed.`);
  return EXIT.done;
}

async function clean(site: Site, { json, dryRun }: JsonFlag & { dryRun?: boolean }, run?: string): Promise<number> {
  const cleaned = await (await changes()).clean(site, { run, dryRun });
  const { worktrees, bytes, left, refs } = cleaned;
  const [removed, deleted] = dryRun ? ["Would remove", "Would delete"] : ["Removed", "Deleted"];
  const size = `${(bytes / 1e6).toFixed(1)} MB`;
  const branch = refs.find(({ ref }) => ref.startsWith("refs/heads/"));
  const going = [
    ...(branch ? [`${branch.ref.slice("refs/heads/".length)} (at ${branch.commit.slice(0, 12)})`] : []),
    count(refs.length - (branch ? 1 : 0), "side ref"),
  ];
  const lines = [
    bytes > 0 ? `${removed} ${count(worktrees, "worktree")}, freeing ${size}.` : "No worktree is idle.",
    ...left.map(({ path, reason }) => `Left ${path}: ${reason}.`),
    run === undefined
      ? "Branches and side refs stay. Delete a run's with: belay clean RUN"
      : `${deleted} ${going.join(" and ")}.`,
  ];
  if (json) printJson(cleaned);
  else print(lines.join("\n"));
  return EXIT.done;
}
