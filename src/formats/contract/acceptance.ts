/** How much of a task's acceptance a run can check. The rest is said, and never counted as passed. */
import type { Fault } from "../../base/errors.js";
import { shellWord } from "../../base/words.js";
import { TASKS } from "./harness.js";
import type { Task } from "./schemas.js";

export interface Check {
  command: string | undefined;
  unchecked: ("artifact" | "manual")[];
}

/** Only a run that writes can make an artifact, and not under .harness/. */
export function checkOf({ verification }: Task["acceptance"][number], writes: boolean): Check {
  const { command, artifact, manual } = verification;
  const exists = artifact && writes && !/^(\.\/)?\.harness\//.test(artifact) && `ls -d -- ${shellWord(artifact)}`;
  // In one line, since it may be the command that makes the artifact.
  const both = command && exists && `${command.replace(/;$/, "")} && ${exists}`;
  return {
    command: both || command || exists || undefined,
    unchecked: [...(artifact && !exists ? ["artifact" as const] : []), ...(manual ? ["manual" as const] : [])],
  };
}

/** `doneRequires` names kinds of check and no commands, so one is taken as run if a criterion's command or id has its word. */
export function unmetNeeds({ doneRequires, acceptance }: Task): string[] {
  const said = acceptance.flatMap(({ id, verification: { command } }) => (command ? `${id} ${command}` : [])).join(" ");
  const isRun = (need: string): boolean =>
    new RegExp(need === "ui" ? "\\bui\\b" : need.replace(/s$/, ""), "i").test(said);
  return doneRequires.filter((need) => need !== "review" && need !== "evidence-bundle" && !isRun(need));
}

export function warningsOf(task: Task, writes: boolean): Fault[] {
  const warning = (at: string, message: string, fix: string): Fault => {
    return { file: `${TASKS}/${task.id}.json`, at, message: `${message}, so a run can pass without it`, fix };
  };
  return [
    ...task.acceptance.flatMap((criterion, at) =>
      checkOf(criterion, writes).unchecked.map((way) =>
        warning(
          `acceptance[${at}].verification.${way}`,
          `no command checks this of "${criterion.id}"`,
          "Check it yourself.",
        ),
      ),
    ),
    ...unmetNeeds(task).map((need) =>
      warning(
        "doneRequires",
        `no acceptance command is for "${need}"`,
        `Add a criterion with the id ${need} and a command.`,
      ),
    ),
  ];
}
