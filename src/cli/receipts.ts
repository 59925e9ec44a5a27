/** `verify` and `receipt`. */
import { count, grouped } from "../base/words.js";
import type { Basis, StepAccount, Verification } from "../engine/receipt/findings.js";
import type { Site } from "../engine/site.js";
import { resolveRunId } from "../engine/store/run.js";
import * as verifying from "../recipes/verify.js";
import { EXIT, type JsonFlag, print, printJson, readable, say } from "./output.js";

const BASES: Record<Basis, string> = {
  mechanical: "mechanical",
  model: "by a model",
  person: "by a person",
  "self-reported": "self-reported",
};

const LISTED_STEPS = 100;

export async function verify(
  site: Site,
  { json, rerun }: JsonFlag & { rerun?: boolean },
  name = "last",
): Promise<number> {
  return tell(await verifying.verify(site, name, { rerun }), json, inWords);
}

export async function receipt(site: Site, { json, out }: JsonFlag & { out?: string }, id = "last"): Promise<number> {
  if (out === undefined) return tell(await verifying.verify(site, id), json, inMarkdown);
  const found = await (await import("../engine/receipt/file.js")).exportReceipt(
    site,
    await resolveRunId(site, id),
    out,
  );
  if (found.valid) say(`Wrote ${out}. It holds all of the run's plan, data, answers and transcripts.`);
  return tell(found, json, inMarkdown);
}

function tell(found: Verification, json: boolean | undefined, describe: typeof inWords): number {
  if (json) printJson(found);
  else if (found.valid) print(describe(found));
  if (!found.valid) say([`The receipt of run ${found.run} is NOT valid.`, ...found.problems].join("\n"));
  return found.valid ? EXIT.done : EXIT.failed;
}

function inWords(found: Verification): string {
  const { run, scripted, status, branch, rerun, head } = found;
  const counted = [
    count(found.commits, "commit"),
    count(found.values, "value"),
    count(found.verdicts, "gate verdict"),
    count(found.routes, "route"),
    count(found.files, "file"),
  ];
  return [
    `The receipt of ${scripted ? "scripted run" : "run"} ${run} is valid: ${counted.join(", ")}.`,
    status !== "done" && `The run itself ${standing(status)}.`,
    `Verdicts behind what was accepted: ${basesOf(found)}.`,
    rerun !== null && `Run again, and passed: ${count(rerun, "mechanical verdict")}.`,
    branch && `Branch: ${branch.name} at ${branch.head}, with ${count(branch.commits, "commit")} checked.`,
    ...found.choices.map(({ step, mind, basis }) => `${step} chose the mind ${mind}, because: ${readable(basis)}`),
    ...found.unchecked.map((what) => `Not checked: ${what}`),
    `Head: ${head}`,
  ]
    .filter(Boolean)
    .join("\n");
}

/** It holds no answer and no data, so that it can be pasted where the run's contents may not go. */
function inMarkdown(found: Verification): string {
  const { run, scripted, status, branch, head, steps } = found;
  const notable = steps.filter(({ workers, verdicts }) => workers.length + verdicts.length > 0);
  return [
    `### Belay receipt for ${code(run)}`,
    "",
    `- The run ${standing(status)}, and its receipt is valid.`,
    ...(scripted ? ["- **Its answers came from a script, and not from a model.**"] : []),
    ...(branch ? [`- Commits: ${branch.base}..${branch.head} (${grouped(branch.commits)})`] : []),
    `- Verdicts: ${basesOf(found)}`,
    ...found.unchecked.map((what) => `- Not checked: ${what}`),
    `- Head: ${code(head)}`,
    "",
    "| Step | Accepted | Refused | Worker | Verdicts |",
    "| --- | --- | --- | --- | --- |",
    ...notable.slice(0, LISTED_STEPS).map(rowOf),
    ...(notable.length > LISTED_STEPS ? [`| and ${grouped(notable.length - LISTED_STEPS)} more | | | | |`] : []),
    "",
    "A receipt is not signed. To check this one, get its file from the author, run `belay verify FILE --rerun`, and compare the head.",
  ].join("\n");
}

function rowOf({ step, accepted, refused, workers, verdicts }: StepAccount): string {
  const given = verdicts.map(({ gate, basis }) => `${gate} (${BASES[basis]})`).join(", ") || "none";
  return `| ${[code(step), grouped(accepted), grouped(refused), workers.map(code).join(", "), given].join(" | ")} |`;
}

function code(text: string): string {
  return `\`${text.replace(/[`\s]/g, " ").replaceAll("|", "\\|")}\``;
}

function standing(status: Verification["status"]): string {
  return status === "running" ? "is unfinished" : status === "failed" ? "has failed" : `is ${status}`;
}

function basesOf({ bases }: Verification): string {
  const given = Object.entries(bases).filter(([, number]) => number > 0);
  return given.map(([basis, number]) => `${grouped(number)} ${BASES[basis as Basis]}`).join(", ") || "none";
}
