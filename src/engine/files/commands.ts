/** Running the command gates of steps with access. */
import type { JsonObject } from "../../base/json.js";
import { allSteps } from "../../core/graph.js";
import type { Change } from "../../core/records.js";
import type { Candidate, Node, Task } from "../../core/state.js";
import type { CommandSpec } from "../../gates/code/command.js";
import type { Verdict } from "../../gates/verdict.js";
import type { CommandGate, Step } from "../../plan/plan.js";
import { SetupError } from "../../workspace/git/repository.js";
import { invocationOf } from "../drive/commands.js";
import { gateResult, type Result, TIMEOUT_MS } from "../drive/jobs.js";
import { holesOfGate } from "../evaluate/errands.js";
import type { Run } from "../store/run.js";
import type { Workshop } from "./workshop.js";

export async function checkCommand(
  workshop: Workshop,
  spec: CommandSpec,
  change: Change,
  signal: AbortSignal,
): Promise<Result> {
  const verdict = await workshop.commands.check(spec, change, signal).catch(brokenSetup);
  if (verdict === "interrupted") return { kind: "interrupted" };
  const reason = verdict.result === "pass" ? undefined : await workshop.conceal(verdict.reason);
  return gateResult("command", { result: verdict.result, reason });
}

/** The setup worked before the run began, so if a manifest differs it is the change that broke it. */
export function brokenSetup(error: unknown): Verdict {
  if (error instanceof SetupError && error.changed.length > 0) return { result: "fail", reason: error.message };
  throw error;
}

export async function specOf(run: Run, task: Task, gate: CommandGate): Promise<CommandSpec> {
  const stdin = await run.values.text((task.candidate as Candidate).output);
  return specFrom(task.step, gate, await holesOfGate(run, task, gate), stdin);
}

export function specFrom(step: Step, gate: CommandGate, holes: JsonObject = {}, stdin = "null"): CommandSpec {
  const { command, report, redFirst } = gate;
  const { timeoutMs = TIMEOUT_MS } = step;
  return { written: command.written, ...invocationOf(command, holes), stdin, report, redFirst, timeoutMs };
}

/** The steps with access in the run's plan, and in the computed plans that a task is part of. */
export function stepsAround(task: Task): Step[] {
  const steps: Step[] = [];
  for (let node: Node | undefined = task; node; node = node.parent) {
    if (node.kind === "scope" && "computed" in node.step.action) steps.push(...allSteps(node.plan));
  }
  return steps.filter(({ access }) => access);
}

export function commandGatesOf({ gates }: Step): CommandGate[] {
  return gates.filter((gate) => gate.kind === "command");
}
