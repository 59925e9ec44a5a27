/** The last gate of a step that writes. No other merge is under way, so the head stays where it is until it has reported. */
import { nameOf } from "../../core/paths.js";
import type { Change } from "../../core/records.js";
import type { Task } from "../../core/state.js";
import type { CommandSpec } from "../../gates/code/command.js";
import type { Step } from "../../plan/plan.js";
import type { Perform, Result } from "../drive/jobs.js";
import { gateResult } from "../drive/jobs.js";
import type { Run } from "../store/run.js";
import { checkCommand, commandGatesOf, specFrom, specOf, stepsAround } from "./commands.js";
import type { Workshop } from "./workshop.js";

export async function mergeJob(run: Run, workshop: Workshop, task: Task, change: Change): Promise<Perform> {
  const { repository } = workshop;
  const head = run.state.branch?.head as string;
  const own: CommandSpec[] = [];
  for (const gate of commandGatesOf(task.step)) own.push({ ...(await specOf(run, task, gate)), redFirst: false });
  const writers = stepsAround(task).filter((step) => step.access === "write" && step !== task.step);
  const passed = gateResult("merge", { result: "pass" });
  return async ({ signal }) => {
    if (change.commit === change.base || (await repository.contains(head, change.commit))) return passed;
    const merged = head === change.base ? change : await repository.merge(head, change);
    if ("conflicts" in merged) {
      const reason = `other work has changed ${merged.conflicts.join(", ")} meanwhile; make the change again on the files as they are now`;
      return gateResult("merge", { result: "fail", reason });
    }
    const landing = { base: head, commit: merged.commit };
    const specs =
      head === change.base
        ? []
        : [...own, ...(await gatesSince(workshop, writers, own, { base: change.base, commit: head }, signal))];
    for (const spec of specs) {
      const checked = await checkCommand(workshop, spec, landing, signal);
      if (checked.kind !== "verdict") return checked;
      const { result, reason } = checked.verdict;
      if (result !== "pass")
        return gateResult("merge", { result, reason: `merged with other work that was accepted meanwhile, ${reason}` });
    }
    // The branch moves first, so that no step is ever accepted whose commit is not on it.
    await repository.moveBranch(run.id, landing.commit, head);
    return { ...passed, change: landing };
  };
}

/** The commands of the other steps that landed meanwhile, which this change must not break either. */
async function gatesSince(
  workshop: Workshop,
  writers: Step[],
  own: CommandSpec[],
  since: Change,
  signal: AbortSignal,
): Promise<CommandSpec[]> {
  const known = new Set(own.map(({ written }) => written));
  const others = writers.flatMap((step) =>
    commandGatesOf(step).flatMap((gate) => (gate.holes || known.has(gate.command.written) ? [] : { step, gate })),
  );
  if (others.length === 0) return [];
  const log = await workshop.repository.git.line(["rev-list", "--format=%B", since.commit, `^${since.base}`]);
  const landed = new Set(
    [...log.matchAll(/^Belay-Step: (.*)$/gm)].map(([, path = ""]) => nameOf(path).split(".").at(-1)),
  );
  const specs: CommandSpec[] = [];
  for (const { step, gate } of others) {
    if (!landed.has(step.id) || known.has(gate.command.written)) continue;
    known.add(gate.command.written);
    const spec = { ...specFrom(step, gate), redFirst: false };
    // One that needs its own step's output on stdin does not pass without it, and says nothing of this change.
    if (isPass(await checkCommand(workshop, spec, { base: since.commit, commit: since.commit }, signal)))
      specs.push(spec);
  }
  return specs;
}

function isPass(result: Result): boolean {
  return result.kind === "verdict" && result.verdict.result === "pass";
}
