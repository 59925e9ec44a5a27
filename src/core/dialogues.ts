/** An attempt by a model with tools. Its turns are recorded one by one, so that neither an outage nor a kill repeats one. */
import type { Report, Submitted } from "./events.js";
import type { Origin, Usage } from "./records.js";
import type { Task } from "./state.js";

/** Whether the model has spoken last, so that it is the tools' turn. */
export function awaitsTools({ dialogue }: Task): boolean {
  return dialogue !== undefined && dialogue.turns.length % 2 === 1;
}

export function addTurn(
  task: Task,
  { turn, ms }: Extract<Report, { kind: "turn" }>,
  { usage, change }: Submitted,
): void {
  const before = task.dialogue;
  task.dialogue = {
    turns: [...(before?.turns ?? []), turn],
    change: change ?? before?.change,
    usage: addUsage(before?.usage, usage),
    spentMs: (before?.spentMs ?? 0) + ms,
  };
}

/** Ends an attempt, and gives all that it used and left, over however many leases. */
export function endDialogue(task: Task, last: Submitted): Pick<Origin, "usage" | "change" | "transcript"> {
  const { dialogue } = task;
  if (dialogue === undefined) return last;
  task.dialogue = undefined;
  return {
    usage: addUsage(dialogue.usage, last.usage),
    change: last.change ?? dialogue.change,
    transcript: dialogue.turns,
  };
}

export function addUsage(a: Usage | undefined, b: Usage | undefined): Usage | undefined {
  if (a === undefined || b === undefined) return a ?? b;
  return {
    inputTokens: a.inputTokens + b.inputTokens,
    outputTokens: a.outputTokens + b.outputTokens,
    cachedTokens: a.cachedTokens + b.cachedTokens,
    usd: a.usd === null || b.usd === null ? null : a.usd + b.usd,
  };
}
