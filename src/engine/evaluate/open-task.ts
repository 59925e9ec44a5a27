/** Evaluating a task's inputs, and answering it on the spot if it needs no worker. */
import { BelayError } from "../../base/errors.js";
import type { JsonObject } from "../../base/json.js";
import type { Event, Opened } from "../../core/events.js";
import { landingId } from "../../core/nodes.js";
import type { Inputs } from "../../core/records.js";
import { slotOf } from "../../core/scopes.js";
import type { Task } from "../../core/state.js";
import { fill, requireFillable } from "../../plan/template.js";
import { parseWait } from "../../plan/time.js";
import { startingPoint } from "../files/branch.js";
import type { Run } from "../store/run.js";
import { checkAnswer } from "./answers.js";
import { compute, feedbackOf, scopeOf } from "./bindings.js";
import { gateNames } from "./errands.js";
import { filesHash, hasPredecessors, predecessorsHash } from "./fingerprints.js";
import { type Recalled, recall, returningStep } from "./recall.js";
import { type Rehearsal, unrehearsed } from "./rehearsal.js";
import { storeInputs, type TaskInputs } from "./task-inputs.js";

const NO_TRACES = {};

export async function openTask(run: Run, task: Task, rehearsal: Rehearsal | undefined): Promise<Event> {
  const { step, path } = task;
  const { action } = step;
  const given: TaskInputs = {};
  // A gate's call is written among the gates of its step, and sees the names that they do.
  const [place, names] = task.errand
    ? [task.parent as Task, await gateNames(run, task.parent as Task)]
    : [task, undefined];
  if (step.with) given.with = (await compute(run, place, step.with, names)) as JsonObject;
  if (step.holes) {
    given.holes = (await compute(run, place, step.holes, {
      first: names?.first,
      last: { ...names?.last, ...given.with },
      traces: names?.traces,
    })) as JsonObject;
    if ("text" in action) requireFillable(action.text, given.holes);
  }
  if (action.verb === "ask" && !task.errand) {
    const slot = slotOf(scopeOf(task), step.id);
    const named = step.with?.names.includes("feedback") || step.holes?.names.includes("feedback");
    if (slot.feedback && !named) given.feedback = await feedbackOf(run, slot);
  }
  const acts = step.access === "write" || (action.verb !== "ask" && action.verb !== "value");
  if (acts && hasPredecessors(task)) given.after = await predecessorsHash(run, task);
  if (step.access) given.files = await filesHash(run, task);
  const inputs = storeInputs(run, given);
  const event: Opened = { type: "opened", path, inputs };
  if (action.verb === "value") {
    const value = await compute(run, task, action.value, { last: given.with });
    event.answer = await checkAnswer(run, task, value, inputs, NO_TRACES);
    if (step.access) event.answer.origin = { change: startingPoint(run, task) };
  } else if (task.keep || task.errand || run.state.settings.reuse || returningStep(task)) {
    const found = await recall(run, task, inputs);
    if (found === "unknown") event.unknown = true;
    else if (found) event.answer = await kept(run, task, inputs, found);
  }
  if (action.verb === "wait" && !event.answer) {
    event.wakeAt = rehearsal ? undefined : wakeTime(fill(action.until, given.holes ?? {}), run.now);
    event.answer = { output: run.values.store(null), verdicts: [] };
  }
  if (action.verb === "approve" && step.timeoutMs !== undefined && !event.answer)
    event.wakeAt = run.now + step.timeoutMs;
  if (rehearsal && !event.answer && action.verb !== "read") {
    await rehearsal(task, given);
    return unrehearsed(task);
  }
  return event;
}

async function kept(run: Run, task: Task, inputs: Inputs | undefined, found: Recalled): Promise<Opened["answer"]> {
  const { origin } = found;
  if (task.step.access === "read") origin.change = startingPoint(run, task);
  // A transcript stays in the run that it was made in.
  const traces = { change: origin.change, transcript: found.transcript?.map((part) => run.values.store(part)) };
  const answer = await checkAnswer(run, task, JSON.parse(found.text), inputs, traces);
  if (answer.verdicts.some(({ result }) => result !== "pass")) return undefined;
  // A change that is on the branch has passed these very gates there.
  const landed = origin.from === run.id && origin.landed?.step === landingId(task.step);
  return { ...answer, ...(landed && { verdicts: found.verdicts }), origin: { ...origin, ...traces } };
}

function wakeTime(text: string, now: number): number {
  const time = parseWait(text, now);
  if (time !== undefined) return time;
  throw new BelayError(
    "BAD_INPUT",
    `\`wait\` takes a duration such as 10m or a time such as 2030-01-31T09:00, not "${text}"`,
  );
}
