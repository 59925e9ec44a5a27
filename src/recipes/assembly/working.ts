/** The commands that move a field on: `t3`, `check`, `retry` and `reset`. */
import { join } from "node:path";
import { refusal } from "../../base/errors.js";
import type { Json } from "../../base/json.js";
import { parseJson } from "../../base/json.js";
import { suggest } from "../../base/words.js";
import { HOST_LANE } from "../../core/leases.js";
import type { Slot, Task } from "../../core/state.js";
import { briefOf } from "../../engine/drive/briefs.js";
import type { Result } from "../../engine/drive/jobs.js";
import { report } from "../../engine/drive/reports.js";
import { folderOf } from "../../engine/load/assemblies.js";
import { definitionOf } from "../../engine/look/show.js";
import { act } from "../../engine/steer/act.js";
import { lease, resultOf } from "../../engine/steer/protocol.js";
import { artifactPath, type Field, fieldAt, type Unit } from "../../formats/assembly/assembly.js";
import { mindsOf } from "../../formats/assembly/plan.js";
import type { Folder } from "../../formats/assembly/reading.js";
import { dispatchPrompt, t3Of, t3Path } from "../../formats/assembly/t3.js";
import { bareName } from "../../plan/library.js";
import type { Step } from "../../plan/plan.js";
import { writeFile } from "./files.js";
import { classOf, Ledger, STRIKES, verdictIn } from "./ledger.js";
import { describeNext, isAccepted } from "./looking.js";
import { type Caller, command, findings, type Reply, reply } from "./reply.js";
import { chooseMind, fieldOf, type Session, withSession } from "./session.js";

export const t3 = command(
  (caller: Caller, dir: string, name?: string, options: { mind?: string; prompt?: string } = {}) =>
    withSession(caller, dir, { steers: true, mind: options.mind }, async (session) => {
      const { run, assembly, chosen } = session;
      const field = fieldOf(assembly, name);
      const prompt = lockedPrompt(dir, field, options.prompt);
      await think(session, field, options.mind);
      const ledger = await session.ledger();
      const { unit, slot } = placeOf(session, field);
      const task = ledger.task(field.name);
      const step = task?.step ?? (definitionOf(run.state.root.plan, pathIn(unit, field, 1)) as Step);
      const own = mindsOf(assembly, field, chosen[field.name]);
      const minds = [...assembly.minds].filter(
        ([id]) => own.includes(id) || (task && bareName("minds", id) === slot.mind),
      );
      const artifacts: Record<string, Json> = {};
      for (const need of field.needs) {
        const artifact = await ledger.artifact(need);
        if (artifact !== undefined) artifacts[need] = artifact;
      }
      const last = ledger.failures(field.name).length > 0 ? task?.refusal : undefined;
      const brief = briefOf(step, { holes: { "'{{'": "{{" } }, { refusal: last });
      const feedback = await feedbackFor(ledger, folderOf(caller.dir, dir), field, slot);
      writeFile(
        session.root,
        t3Path(field.name),
        t3Of({ field, minds: minds.map(([, mind]) => mind), brief, artifacts, feedback }),
      );
      const notes = task ? [] : [`It is not the turn of ${field.name}, so \`check\` would refuse it now.`];
      return reply(0, [`T3 written to ${join(dir, t3Path(field.name))}`, `Dispatch prompt: ${prompt}`], notes);
    }),
);

export const check = command((caller: Caller, dir: string, name?: string, options: { prompt?: string } = {}) =>
  withSession(caller, dir, { steers: true, keepsSources: true }, async (session) => {
    const { run, assembly } = session;
    const field = fieldOf(assembly, name);
    lockedPrompt(dir, field, options.prompt);
    const text = folderOf(caller.dir, dir).read(artifactPath(field.name));
    const failures = await act(run, async () => {
      const ledger = await Ledger.of(run, assembly);
      const task = ledger.task(field.name);
      if (task && text !== undefined) return submit(ledger, task, text);
      if (task)
        throw refusal(`There is no ${join(dir, artifactPath(field.name))}. Have the worker write it, and check again.`);
      // A host that did not hear the answer may ask again.
      if (ledger.standing(field.name) === "passed" && isAccepted(ledger, text ?? "", await ledger.artifact(field.name)))
        return [];
      throw refusal(
        `It is not the turn of ${field.name}, which is ${ledger.standing(field.name)}. Nothing was saved.\n${describeNext(ledger)}`,
      );
    });
    const ledger = await session.ledger();
    if (failures.length > 0)
      return reply(1, [`${field.name} FAILED ✗`, ...failures, !ledger.task(field.name) && describeNext(ledger)]);
    const verdict = verdictIn(field, await ledger.artifact(field.name));
    return reply(
      0,
      verdict === undefined
        ? [`${field.name} PASSED ✓`]
        : [`${field.name} verdict = ${verdict} ✓`, describeNext(ledger)],
    );
  }),
);

export const retry = command((caller: Caller, dir: string, name?: string) => reopen(caller, dir, name, "retry"));
export const reset = command((caller: Caller, dir: string, name?: string) => reopen(caller, dir, name, "reset"));

function reopen(caller: Caller, dir: string, name: string | undefined, mark: "retry" | "reset"): Promise<Reply> {
  return withSession(caller, dir, { steers: true }, async (session) => {
    const { run, assembly } = session;
    const field = fieldOf(assembly, name);
    await act(run, async () => {
      const { unit, slot } = placeOf(session, field);
      // Its turn goes on, and so does its count of failures.
      const stays = mark === "retry" && (await Ledger.of(run, assembly)).task(field.name);
      run.emit({
        type: "amended",
        reopen: stays ? [] : [unit.id],
        discard: { path: pathIn(unit, field, slot.round), reason: mark },
      });
    });
    const ledger = await session.ledger();
    return reply(0, [`${field.name} is ${ledger.standing(field.name)} after ${mark}.`, describeNext(ledger)]);
  });
}

/** Claims and submits in one commit, so that a host holds no token. Gives what there is to say of a failure. */
async function submit(ledger: Ledger, task: Task, text: string): Promise<string[]> {
  const { run } = ledger;
  const answer = (result: Result): Promise<void> => report(run, lease(run, task, HOST_LANE, HOST_LANE), result);
  const value = parseJson(text);
  await answer(
    value === undefined ? { kind: "failed", reason: "The artifact is not JSON.", text } : resultOf(task, value),
  );
  const entry = run.recent.get(task.name)?.findLast(({ status }) => status !== "failed");
  if (entry?.status !== "rejected")
    return entry?.status === "blocked" ? findings("✗", [`blocked: ${entry.reason}`]) : [];
  const failure = classOf(entry);
  const strikes = 1 + ledger.failures(task.step.id).filter((other) => other === failure).length;
  if (strikes >= STRIKES && ledger.task(task.step.id))
    await answer({ kind: "blocked", reason: `${STRIKES} failures of class ${failure}` });
  return findings("✗", [`${failure} (${strikes} of ${STRIKES}): ${entry.reason}`]);
}

async function think(session: Session, field: Field, mind: string | undefined): Promise<void> {
  const { run, assembly } = session;
  if (mind !== undefined && !assembly.minds.has(mind))
    throw refusal(`There is no mind "${mind}". ${suggest(mind, [...assembly.minds.keys()])}`);
  const routed = placeOf(session, field).slot.mind;
  if (mind !== undefined && routed !== undefined && bareName("minds", mind) !== routed)
    throw refusal(`The route to ${field.name} has brought mind-${routed} for this round. Leave out --mind.`);
  const passed = (await Ledger.of(run, assembly)).standing(field.name) === "passed";
  if (!passed) await chooseMind(session, field.name, routed === undefined ? (mind ?? "") : "");
  else if (mind !== undefined)
    throw refusal(`${field.name} has passed. To do it again with another mind, \`retry\` it first.`);
}

/** What its `feedback` names, then the artifacts of any other fields that sent it back. */
async function feedbackFor(ledger: Ledger, folder: Folder, field: Field, slot: Slot): Promise<Json[]> {
  const { fields } = ledger.assembly;
  const judges = Object.keys(slot.feedback ?? {}).filter((judge) => fields.has(judge));
  const found: (Json | undefined)[] = [];
  for (const path of new Set([...field.feedback, ...judges.map(artifactPath)])) {
    const other = fieldAt(path, fields);
    const text = other === undefined ? folder.read(path) : undefined;
    found.push(other === undefined ? text && (parseJson(text) ?? text) : await ledger.artifact(other));
  }
  return found.filter((part) => part !== undefined);
}

function lockedPrompt(dir: string, { name }: Field, given: string | undefined): string {
  const prompt = dispatchPrompt(dir, name);
  if (given === undefined || given === prompt) return prompt;
  throw refusal(
    `That is not the locked dispatch prompt, so nothing was saved. Send the worker exactly this:\n${prompt}`,
  );
}

function placeOf({ run, assembly }: Session, { name }: Field): { unit: Unit; slot: Slot } {
  const unit = assembly.unitOf.get(name) as Unit;
  return { unit, slot: run.state.root.slots.get(unit.id) as Slot };
}

function pathIn({ id }: Unit, { name }: Field, round: number): string {
  return `${id}${round > 1 ? `#${round}` : ""}${id === name ? "" : `.${name}`}`;
}
