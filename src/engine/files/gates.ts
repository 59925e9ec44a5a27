/** The gates of a step with access, as jobs: which files it changed, its commands, and the merge. */
import { relative, resolve } from "node:path";
import { BelayError, messageOf } from "../../base/errors.js";
import type { JsonObject } from "../../base/json.js";
import { allSteps } from "../../core/graph.js";
import type { Change } from "../../core/records.js";
import type { Candidate, Node, Task } from "../../core/state.js";
import { checkFiles } from "../../gates/code/files.js";
import type { Verdict } from "../../gates/verdict.js";
import type { CommandGate, FilesGate, Gate, Plan } from "../../plan/plan.js";
import type { Notice } from "../../workers/worker.js";
import { SetupError } from "../../workspace/git/repository.js";
import { invocationOf } from "../commands.js";
import { holesOfGate } from "../errands.js";
import { type Perform, type Result, TIMEOUT_MS } from "../jobs.js";
import type { Run } from "../run.js";
import { sourceOf } from "../source.js";
import { inputsOf } from "../task-inputs.js";
import { globsOf, literal, protectedGlobs } from "./globs.js";
import { SETUP_MS, type Workshop, workshopOf } from "./workshop.js";

type Spec = Parameters<Workshop["commands"]["check"]>[0];

export async function gateJob(run: Run, task: Task, gate: Gate): Promise<Perform> {
  const workshop = await workshopOf(run);
  const { origin } = task.candidate as Candidate;
  const own = origin.change as Change;
  // A step that only reads is checking all that the run has done.
  const change = task.step.access === "write" ? own : { base: workshop.base, commit: own.commit };
  const check =
    gate.kind === "files"
      ? await filesJob(run, workshop, task, gate, change)
      : gate.kind === "command"
        ? commandJob(workshop, await specOf(run, task, gate), change)
        : await mergeJob(run, workshop, task, change);
  return (job) =>
    check(job).catch((error): Result => {
      if (job.signal.aborted) return { kind: "interrupted" };
      // A change whose commit is gone is made again. Any other trouble is not the worker's, and waits to be mended.
      const result = origin.from === undefined || origin.from === run.id ? "unchecked" : "fail";
      return verdictOf(gate.kind, { result, reason: messageOf(error) });
    });
}

async function filesJob(run: Run, workshop: Workshop, task: Task, gate: FilesGate, change: Change): Promise<Perform> {
  const { holes = {} } = await inputsOf(run, task.inputs);
  const { file, files } = await sourceOf(run);
  const own = ["belay.yaml", ...(file ? [file] : []), ...Object.keys(files)];
  const rules = {
    write: globsOf(task.step.write, holes),
    protect: [
      ...protectedGlobs(task.step, holes, workshop.workspace),
      ...own.map((path) => literal(relative(run.site.dir, resolve(run.site.dir, path)))),
    ],
    commands: commandsAround(task).map(({ command, report }) => ({ written: command.written, report })),
    allowEmpty: gate.allowEmpty ?? false,
    runBase: workshop.base,
  };
  return async () => {
    const { gate: name, verdict } = await checkFiles(workshop.repository, change, rules);
    if (verdict.result !== "pass") return verdictOf(name, verdict);
    // An agent is given its provider's key, and could write it down.
    const added = (await workshop.repository.diff(change.base, change.commit)).replace(/^[^+].*\n/gm, "");
    if (run.mask(added) === added) return verdictOf(name, verdict);
    return verdictOf("protect", { result: "fail", reason: "the change holds a key or a token; take it out" });
  };
}

/** A test is protected from every step, and not only from the one that it checks. */
function commandsAround(task: Task): Pick<CommandGate, "command" | "report">[] {
  const plans: Plan[] = [];
  for (let node: Node | undefined = task; node; node = node.parent) {
    if (node.kind === "scope" && "computed" in node.step.action) plans.push(node.plan);
  }
  return plans
    .flatMap(allSteps)
    .filter(({ access }) => access)
    .flatMap(({ gates }) => gates.filter((gate) => gate.kind === "command"));
}

function commandJob(workshop: Workshop, spec: Spec, change: Change): Perform {
  return async ({ signal }) => {
    const verdict = await workshop.commands.check(spec, change, signal).catch((error): Verdict => {
      if (error instanceof SetupError && error.changed.length > 0) return { result: "fail", reason: error.message };
      throw error;
    });
    return verdict === "interrupted" ? { kind: "interrupted" } : verdictOf("command", verdict);
  };
}

/** No other merge is under way, so the head stays where it is until this job has reported. */
async function mergeJob(run: Run, workshop: Workshop, task: Task, change: Change): Promise<Perform> {
  const { repository } = workshop;
  const head = run.state.branch?.head as string;
  const specs: Spec[] = [];
  for (const gate of task.step.gates)
    if (gate.kind === "command") specs.push({ ...(await specOf(run, task, gate)), redFirst: false });
  const passed = verdictOf("merge", { result: "pass" });
  return async (job) => {
    if (change.commit === change.base || (await repository.contains(head, change.commit))) return passed;
    const merged = head === change.base ? change : await repository.merge(head, change);
    if ("conflicts" in merged) {
      const reason = `other work has changed ${merged.conflicts.join(", ")} meanwhile; make the change again on the files as they are now`;
      return verdictOf("merge", { result: "fail", reason });
    }
    const landing = { base: head, commit: merged.commit };
    for (const spec of head === change.base ? [] : specs) {
      const checked = await commandJob(workshop, spec, landing)(job);
      if (checked.kind !== "verdict") return checked;
      const { result, reason } = checked.verdict;
      if (result !== "pass")
        return verdictOf("merge", { result, reason: `merged with other work that was accepted meanwhile, ${reason}` });
    }
    // The branch moves first, so that no step is ever accepted whose commit is not on it.
    await repository.moveBranch(run.id, landing.commit, head);
    return { ...passed, change: landing };
  };
}

/** Shows, before anything is spent, that a worktree can be set up and that the commands can start in one. */
export async function tryGates(workshop: Workshop, plan: Plan, notify: (notice: Notice) => void): Promise<void> {
  const { base, workspace, repository, commands } = workshop;
  if (workspace.setup) {
    notify({ message: `Setting up a worktree: ${workspace.setup.written}` });
    await (await repository.take(workshop.wish(base, AbortSignal.timeout(SETUP_MS)))).release();
  }
  const tried = new Set<string>();
  for (const { id, gates, timeoutMs = TIMEOUT_MS } of allSteps(plan).filter(({ access }) => access)) {
    for (const gate of gates) {
      if (gate.kind !== "command" || gate.holes || tried.has(gate.command.written)) continue;
      const { written } = gate.command;
      tried.add(written);
      notify({ message: `Trying the gate on your files as they are: ${written}` });
      const problem = await commands.tryOn(specFrom(gate, {}, "null"), base, AbortSignal.timeout(timeoutMs));
      if (problem === undefined) continue;
      throw new BelayError(
        "BAD_SETUP",
        `The gate of step ${id} cannot run, so nothing was started: ${problem}\nInstall what it needs, or have \`workspace: { setup: ... }\` do so. If the step is to make that program, write \`test -x PROGRAM && PROGRAM\`.`,
      );
    }
  }
}

async function specOf(run: Run, task: Task, gate: CommandGate): Promise<Spec> {
  return specFrom(
    gate,
    await holesOfGate(run, task, gate),
    await run.values.text((task.candidate as Candidate).output),
  );
}

function specFrom({ command, report, redFirst }: CommandGate, holes: JsonObject, stdin: string): Spec {
  return { written: command.written, ...invocationOf(command, holes), stdin, report, redFirst };
}

function verdictOf(gate: string, verdict: { result: Verdict["result"]; reason?: string }): Result {
  return { kind: "verdict", verdict: { gate, result: verdict.result, reason: verdict.reason } };
}
