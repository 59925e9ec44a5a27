/** The gates of a step with access, as jobs: which files it changed, its commands, and the merge. */
import { relative, resolve } from "node:path";
import { messageOf } from "../../base/errors.js";
import { literal } from "../../base/globs.js";
import type { Change } from "../../core/records.js";
import type { Candidate, Task } from "../../core/state.js";
import { checkFiles } from "../../gates/code/files.js";
import type { CommandGate, FilesGate, Gate } from "../../plan/plan.js";
import type { Perform, Result } from "../drive/jobs.js";
import { gateResult } from "../drive/jobs.js";
import { inputsOf } from "../evaluate/task-inputs.js";
import type { Run } from "../store/run.js";
import { sourceOf } from "../store/source.js";
import { brokenSetup, checkCommand, commandGatesOf, specOf, stepsAround } from "./commands.js";
import { globsOf, protectedGlobs } from "./globs.js";
import { mergeJob } from "./merge.js";
import { type Workshop, workshopOf } from "./workshop.js";

/** Once applied, these would decide what later runs do, and with the user's rights. */
const SETTINGS = ["belay.{yaml,yml}", "belay/{modules,minds,roles,pipelines}"];

export async function gateJob(run: Run, task: Task, gate: Gate): Promise<Perform> {
  const workshop = await workshopOf(run);
  const { origin } = task.candidate as Candidate;
  const own = origin.change as Change;
  // A step that only reads is checking all that the run has done.
  const change = task.step.access === "write" ? own : { base: workshop.base, commit: own.commit };
  const make = gate.kind === "files" ? filesJob : gate.kind === "command" ? commandJob : mergeJob;
  const check = await make(run, workshop, task, change, gate as never);
  return (job) =>
    check(job).catch((error): Result => {
      if (job.signal.aborted) return { kind: "interrupted" };
      // A change whose commit is gone is made again. Any other trouble is not the worker's, and waits to be mended.
      const result = origin.from === undefined || origin.from === run.id ? "unchecked" : "fail";
      return gateResult(gate.kind, { result, reason: messageOf(error) });
    });
}

async function commandJob(
  run: Run,
  workshop: Workshop,
  task: Task,
  change: Change,
  gate: CommandGate,
): Promise<Perform> {
  const spec = await specOf(run, task, gate);
  return ({ signal }) => checkCommand(workshop, spec, change, signal);
}

async function filesJob(run: Run, workshop: Workshop, task: Task, change: Change, gate: FilesGate): Promise<Perform> {
  const { holes = {} } = await inputsOf(run, task.inputs);
  const { file, files } = await sourceOf(run);
  const plans = [...(file ? [file] : []), ...Object.keys(files)].map((path) =>
    relative(run.site.dir, resolve(run.site.dir, path)),
  );
  const rules = {
    write: globsOf(task.step.write, holes),
    protect: [...protectedGlobs(task.step, holes, workshop.workspace), ...SETTINGS, ...plans.map(literal)],
    // A test is protected from every step, and not only from the one that it checks.
    commands: stepsAround(task)
      .flatMap(commandGatesOf)
      .map(({ command, report }) => ({ written: command.written, report })),
    allowEmpty: gate.allowEmpty ?? false,
    runBase: workshop.base,
  };
  return async ({ signal }) => {
    const { gate: name, verdict } = await checkFiles(workshop.repository, change, rules);
    if (verdict.result !== "pass" || change.commit === change.base) return gateResult(name, verdict);
    const reason = secretIn(run, await workshop.repository.diff(change.base, change.commit, "text"));
    if (reason) return gateResult("protect", { result: "fail", reason });
    // A change that breaks the setup would stop every later step. A command gate finds that out by itself.
    if (commandGatesOf(task.step).length > 0) return gateResult(name, verdict);
    return gateResult(name, await workshop.trySetup(change.commit, signal).then(() => verdict, brokenSetup));
  };
}

const MASKED = /\[masked (\w+)\]/;

/** A key must not be committed. Nor must the mask of one, which is all that a model sees of a key that was there before. */
function secretIn(run: Run, diff: string): string | undefined {
  let [file, inHeader] = ["", false];
  const lines = diff.split("\n");
  const wasThere = (mask: string): boolean => lines.some((line) => line.startsWith("-") && line.includes(mask));
  for (const line of lines) {
    if (/^(diff --git|@@) /.test(line)) inHeader = line.startsWith("diff");
    else if (inHeader && line.startsWith("+++ ")) file = line.replace(/^\+\+\+ (b\/)?/, "").trimEnd();
    else if (line.startsWith("+")) {
      const [mask, name] = MASKED.exec(run.mask(line)) ?? [];
      if (mask && run.site.env[name as string] !== undefined && !wasThere(mask))
        return `${file} holds a key, or the mask of one, from ${name}; leave such a line as it was, or take it out`;
    }
  }
  return undefined;
}
