/** The commands that say where a task stands: `status`, `ready` and `compare`. */
import { isDeepStrictEqual } from "node:util";
import { refusal } from "../../base/errors.js";
import { isObject, type Json, parseJson } from "../../base/json.js";
import { count } from "../../base/words.js";
import { folderOf } from "../../engine/load/assemblies.js";
import { verifyRun } from "../../engine/receipt/verify.js";
import { artifactPath, type Field } from "../../formats/assembly/assembly.js";
import { type Ledger, verdictIn } from "./ledger.js";
import { type Caller, command, findings, reply } from "./reply.js";
import { withSession } from "./session.js";

export const status = command(async (caller: Caller, dir: string, { state }: { state?: string } = {}) => {
  const notes = notesOn(state);
  return withSession(caller, dir, {}, async (session) => {
    const ledger = await session.ledger();
    const { id, version, fields } = ledger.assembly;
    const width = Math.max(...[...fields.keys()].map((name) => name.length));
    const lines = [`Task ${id} v${version}`];
    for (const field of fields.values()) {
      const [standing, failures] = [ledger.standing(field.name), ledger.failures(field.name)];
      const verdict = verdictIn(field, await ledger.artifact(field.name));
      const parts = [
        field.name.padEnd(width),
        standing === "passed" ? "done" : standing,
        verdict !== undefined && `[${standing === "passed" ? "" : "last "}verdict=${verdict}]`,
        failures.length > 0 && `[${count(failures.length, "failure")}: ${[...new Set(failures)].join(", ")}]`,
        ledger.task(field.name) && "◀ next",
      ];
      lines.push(`  ${parts.filter(Boolean).join("  ")}`);
    }
    return reply(0, [...lines, ledger.ready().length === 0 && describeNext(ledger)], notes);
  });
});

export const ready = command(async (caller: Caller, dir: string, { state }: { state?: string } = {}) => {
  const notes = notesOn(state);
  return withSession(caller, dir, {}, async ({ ledger }) => reply(0, [describeNext(await ledger())], notes));
});

export const compare = command((caller: Caller, dir: string) =>
  withSession(caller, dir, { keepsSources: true }, async (session) => {
    const [ledger, folder] = [await session.ledger(), folderOf(caller.dir, dir)];
    const { problems } = await verifyRun(session.run.site, session.run.id);
    let checked = 0;
    for (const name of ledger.assembly.fields.keys()) {
      const [standing, accepted, path] = [ledger.standing(name), await ledger.artifact(name), artifactPath(name)];
      const text = folder.read(path);
      if (standing !== "passed" && standing !== "skipped") problems.push(`${name} has not passed: it is ${standing}.`);
      else if (accepted === undefined) problems.push(...(text === undefined ? [] : [`${path} was never accepted.`]));
      else if (text === undefined) problems.push(`${path} is missing.`);
      else if (isAccepted(ledger, text, accepted)) checked++;
      else problems.push(`${path} has changed since it was accepted.`);
    }
    if (problems.length === 0) return reply(0, [`No deviations ✓ (${count(checked, "artifact")} checked)`]);
    return reply(1, [`Found ${count(problems.length, "deviation")}:`, ...findings("✗", problems)]);
  }),
);

/** The journal has keys masked, and null for an optional key that was left out. */
export function isAccepted({ run }: Ledger, text: string, accepted: Json | undefined): boolean {
  const bare = (value: Json = null): Json =>
    JSON.parse(JSON.stringify(value, (key, part) => (key && part === null ? undefined : part)));
  return isDeepStrictEqual(bare(run.masked(parseJson(text) ?? null)), bare(accepted));
}

export function describeNext(ledger: Ledger): string {
  const { id, state } = ledger.run;
  const describe = ({ name, kind, task, module }: Field): string => {
    const { mind } = state.root.slots.get(ledger.assembly.unitOf.get(name)?.id ?? "") ?? {};
    const lines = [`${name}  [${kind}]  ${task}`, `module: ${module.id}`, `output: ${artifactPath(name)}`];
    return [...lines, ...(mind ? [`mind: mind-${mind}`] : [])].join("\n    ");
  };
  const [first, ...more] = ledger.ready().map(describe);
  if (first) return more.length === 0 ? `Next: ${first}` : ["Next (a parallel group):", first, ...more].join("\n  ");
  if (state.status === "done") return "No field is ready: the task has finished.";
  const stuck = [...ledger.assembly.fields.keys()].find((name) => ledger.standing(name) === "needs_reorchestration");
  if (stuck === undefined) return `No field is ready: run ${id} is ${state.status}.`;
  return [
    `No field is ready: ${stuck} is needs_reorchestration: ${ledger.last(stuck)?.reason}`,
    "If the work was at fault, `retry` it. If the plan was, materialize a new draft and `reset` it.",
  ].join("\n");
}

function notesOn(state: string | undefined): string[] {
  if (state === undefined) return [];
  if (!isObject(parseJson(state))) throw refusal("--state must be a JSON object. It is not needed, so leave it out.");
  return ["--state has no effect: verdicts and counts come from the journal."];
}
