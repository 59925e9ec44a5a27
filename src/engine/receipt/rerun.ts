/** Putting what passed a mechanical gate through it again, at the point of the replay where it did. */
import { LONGEST_TIMER_MS } from "../../base/limits.js";
import { gateAhead } from "../../core/attempts.js";
import type { Opened, Submitted } from "../../core/events.js";
import type { Answer, Change, GateVerdict, Inputs, Lease } from "../../core/records.js";
import type { Candidate, Task } from "../../core/state.js";
import type { Gate } from "../../plan/plan.js";
import { gateJob } from "../drive/assign.js";
import { Job, TIMEOUT_MS } from "../drive/jobs.js";
import { checkInline } from "../evaluate/answers.js";
import type { Traces } from "../evaluate/bindings.js";
import type { Run } from "../store/run.js";
import { complain, type Verification } from "./findings.js";

export async function rerun(run: Run, event: Opened | Submitted, found: Verification): Promise<void> {
  const { nodes, leases } = run.state.index;
  const task = (event.type === "opened" ? nodes.get(event.path) : leases.get(event.token)) as Task;
  const verdicts =
    event.type === "opened"
      ? event.answer && (await inline(run, task, event.answer, event.inputs, event.answer.origin ?? {}))
      : event.report.kind === "answer"
        ? await inline(run, task, event.report, task.inputs, {
            change: event.change,
            transcript: event.transcript ?? task.dialogue?.turns,
          })
        : event.report.kind === "verdict" && event.report.verdict.result === "pass"
          ? await leased(run, task, event.change)
          : [];
  for (const { gate, result, reason } of verdicts ?? []) {
    if (result === "pass") found.rerun = (found.rerun ?? 0) + 1;
    else complain(found, `${task.path} passed its gate ${gate} then, and does not now: ${reason}`);
  }
}

async function inline(
  run: Run,
  task: Task,
  answer: Answer,
  inputs: Inputs | undefined,
  traces: Traces,
): Promise<GateVerdict[]> {
  if (answer.verdicts.length === 0 || answer.verdicts.some(({ result }) => result !== "pass")) return [];
  return (await checkInline(run, task, await run.values.load(answer.output), inputs, traces)).verdicts;
}

/** A change is checked once, as it went on the branch. */
async function leased(run: Run, task: Task, merged: Change | undefined): Promise<GateVerdict[]> {
  const { step, path, attempt } = task;
  const candidate = task.candidate as Candidate;
  const ahead = gateAhead(task, candidate) as Gate;
  const gates = merged
    ? step.gates.filter(({ kind }) => kind === "files" || kind === "command")
    : step.access === "write"
      ? []
      : [ahead];
  const landed: Task = merged
    ? { ...task, candidate: { ...candidate, origin: { ...candidate.origin, change: merged } } }
    : task;
  const verdicts: GateVerdict[] = [];
  for (const gate of gates) {
    // Whether it was red first is a question about the attempt's own base.
    const perform = await gateJob(
      run,
      landed,
      gate.kind === "command" && merged && merged.base !== candidate.origin.change?.base
        ? { ...gate, redFirst: undefined }
        : gate,
    );
    const timeoutMs = step.timeoutMs ?? TIMEOUT_MS;
    const job = new Job(run.id, {
      lease: task.lease as Lease,
      step: path,
      attempt,
      timeoutMs,
      spentMs: 0,
      perform,
      manner: "gate",
    });
    const timer = setTimeout(() => job.stop("timeout"), Math.min(timeoutMs, LONGEST_TIMER_MS));
    const result = await perform(job).finally(() => clearTimeout(timer));
    verdicts.push(
      result.kind === "verdict" ? result.verdict : { gate: gate.kind, result: "fail", reason: "it ran out of time" },
    );
  }
  return verdicts;
}
