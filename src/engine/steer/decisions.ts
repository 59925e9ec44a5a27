/** What only a person can answer. */
import { BelayError } from "../../base/errors.js";
import { own } from "../../base/json.js";
import { shellWord } from "../../base/words.js";
import { isOpen, PERSON_LANE } from "../../core/leases.js";
import { withoutRounds } from "../../core/paths.js";
import type { Task } from "../../core/state.js";
import type { Result } from "../drive/jobs.js";
import { report } from "../drive/reports.js";
import { startingPoint } from "../files/branch.js";
import type { Run } from "../store/run.js";
import { act } from "./act.js";
import { lease } from "./protocol.js";

export interface Decision {
  note?: string;
  /** For a command of unknown outcome that did take effect: what it would have given. */
  output?: unknown;
}

/** A person's answer to an `approve` step, or their word on whether an interrupted command took effect. */
export function decide(run: Run, path: string, approved: boolean, { note = "", output }: Decision): Promise<void> {
  return act(run, () => {
    const task = awaitingPerson(run, path);
    const verdict = approved ? "approved" : "rejected";
    const routed = task.index === undefined && own(task.step.routes, verdict) !== undefined;
    let result: Result = { kind: "failed", reason: `a person rejected it${note && `: ${note}`}` };
    if (task.step.action.verb === "approve") {
      if (output !== undefined)
        throw new BelayError("BAD_INPUT", `${task.path} takes a verdict and a note, and no output. Leave that out.`);
      if (approved || routed) result = { kind: "output", value: { verdict, note } };
    } else if (approved) {
      if (output === undefined && task.step.schema) {
        throw new BelayError("BAD_INPUT", `Later steps need the output of ${task.path}. Give it as JSON with --file.`);
      }
      if (task.step.access === "write")
        throw new BelayError(
          "REFUSED",
          `The files that ${task.path} changed were not recorded. Run it again with \`belay retry ${run.id} ${shellWord(task.path)}\`, or reject it.`,
        );
      result = {
        kind: "output",
        value: output ?? { stdout: "", stderr: "" },
        change: task.step.access && startingPoint(run, task),
      };
    }
    return report(run, lease(run, task, PERSON_LANE, "person"), result);
  });
}

/** The round may be left out of the path, since only one can be waiting. */
function awaitingPerson(run: Run, path: string): Task {
  const { status, index } = run.state;
  const waiting = [...index.nodes.values()].filter((node): node is Task => {
    return (
      node.kind === "task" && (node.hold?.cause === "unknown" || (node.step.action.verb === "approve" && isOpen(node)))
    );
  });
  const task = waiting.find((task) => task.path === path || withoutRounds(task.path) === path);
  if (task && status === "running") return task;
  const instead =
    status !== "running"
      ? `The run is ${status}.`
      : waiting.length === 0
        ? `Nothing is; see \`belay status ${run.id}\`.`
        : `These are: ${waiting
            .slice(0, 10)
            .map((other) => shellWord(other.path))
            .join(", ")}.`;
  throw new BelayError("UNKNOWN_STEP", `${path} is not waiting for a person in run ${run.id}. ${instead}`);
}
