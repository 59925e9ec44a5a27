/** Storing an output and putting it through the gates that need no lease: all but files, commands and models. */
import type { Awaitable } from "../../base/awaitable.js";
import { asText, isObject, type Json } from "../../base/json.js";
import type { Answer, GateVerdict, Inputs } from "../../core/records.js";
import { isStray, verdictsOf } from "../../core/routes.js";
import type { Node, Task } from "../../core/state.js";
import type { Verdict } from "../../gates/verdict.js";
import { ExpressionError } from "../../plan/expression.js";
import type { Gate } from "../../plan/plan.js";
import type { Workings } from "../drive/jobs.js";
import type { Run } from "../store/run.js";
import { toJson } from "../store/values.js";
import { compute, type Given, type Traces } from "./bindings.js";
import { ballotOf, opinionOf } from "./errands.js";
import { inputsOf } from "./task-inputs.js";

let shapes: typeof import("../../gates/shape.js") | undefined;

/** Loaded on first use, because most commands never check a shape. */
export async function loadShapes(): Promise<NonNullable<typeof shapes>> {
  shapes ??= await import("../../gates/shape.js");
  return shapes;
}

export function checkAnswer(
  run: Run,
  task: Task,
  output: unknown,
  inputs: Inputs | undefined,
  traces: Traces,
  workings?: Workings,
): Awaitable<Answer> {
  const { step } = task;
  if (step.schema || step.gates.length > 0 || step.routes || task.errand)
    return runGates(run, task, output, inputs, traces, workings);
  return { output: run.values.store(output), verdicts: [] };
}

async function runGates(
  run: Run,
  task: Task,
  output: unknown,
  inputs: Inputs | undefined,
  traces: Traces,
  workings?: Workings,
): Promise<Answer> {
  const { step } = task;
  const shapes = step.schema && (await loadShapes());
  // The gates see the very value that is stored, after masking and after the trip through JSON.
  const ref = run.values.store(
    shapes && step.schema ? shapes.withNulls(step.schema, JSON.parse(toJson(output))) : output,
  );
  const value = await run.values.load(ref);
  const { verdicts, evidence, given } = await checkInline(run, task, value, inputs, traces);
  const answer: Answer = { output: ref, verdicts };
  if (verdicts.some(({ result }) => result !== "pass")) return answer;
  const refuse = (gate: string, verdict: Verdict): void => {
    if (verdict.result !== "pass") verdicts.push(recorded(run, gate, verdict));
  };
  if (step.routes && task.index === undefined && step.action.verb === "ask")
    refuse("route", await orUnchecked(() => checkRoutable(run, task, value)));
  if (task.errand) {
    const { role } = task.errand;
    const usable = await orUnchecked(async () => {
      if (role === "check") return opinionOf(run, task, answer, given.last);
      if (step.vote) answer.ballot = { key: await ballotOf(run, task, given), probability: workings?.probability };
      return { result: "pass" };
    });
    refuse(role === "check" ? "quote" : "vote.on", usable);
  }
  if (workings?.reasoning !== undefined) evidence.unshift({ reasoning: workings.reasoning });
  if (evidence.length > 0) answer.evidence = run.values.store(evidence);
  return answer;
}

/** The shape and then the plain gates, up to the first that does not pass. It stores nothing. */
export async function checkInline(
  run: Run,
  task: Task,
  value: Json,
  inputs: Inputs | undefined,
  traces: Traces,
): Promise<{ verdicts: GateVerdict[]; evidence: Json[]; given: Given }> {
  const { schema, gates } = task.step;
  const given: Given = { first: { output: value }, last: (await inputsOf(run, inputs)).with, traces };
  const checked = { verdicts: [] as GateVerdict[], evidence: [] as Json[], given };
  const passes = (gate: string, verdict: Verdict): boolean => {
    checked.verdicts.push(recorded(run, gate, verdict));
    if (verdict.result === "pass" && verdict.evidence) checked.evidence.push({ gate, found: verdict.evidence });
    return verdict.result === "pass";
  };
  if (schema && !passes("shape", (await loadShapes()).checkShape(schema, value))) return checked;
  for (const gate of gates) {
    if (gate.kind !== "assert" && gate.kind !== "quote" && gate.kind !== "cite" && gate.kind !== "evidence") break;
    if (!passes(gate.kind, await orUnchecked(() => checkGate(run, task, gate, given)))) break;
  }
  return checked;
}

function recorded(run: Run, gate: string, verdict: Verdict): GateVerdict {
  const { result } = verdict;
  return result === "pass" ? { gate, result } : { gate, result, reason: run.reason(verdict.reason) };
}

async function orUnchecked(check: () => Promise<Verdict>): Promise<Verdict> {
  try {
    return await check();
  } catch (error) {
    if (error instanceof ExpressionError) return { result: "unchecked", reason: `could not check: ${error.message}` };
    throw error;
  }
}

async function checkGate(
  run: Run,
  task: Task,
  gate: Extract<Gate, { kind: "assert" | "quote" | "cite" | "evidence" }>,
  given: Given,
): Promise<Verdict> {
  switch (gate.kind) {
    case "assert": {
      const holds = await compute(run, task, gate.test, given);
      const source = asText(gate.test.source);
      if (holds === true) return { result: "pass" };
      if (holds === false)
        return { result: "fail", reason: gate.message ?? `this must be true, and is not: ${source}` };
      return { result: "unchecked", reason: `could not check: \`${source}\` is neither true nor false` };
    }
    case "quote": {
      const { checkQuote } = await import("../../gates/quote.js");
      return checkQuote(await compute(run, task, gate.text, given), await compute(run, task, gate.in, given));
    }
    case "evidence": {
      const { checkEvidence } = await import("../../gates/evidence.js");
      return checkEvidence(
        given.first?.output as Json,
        gate.field,
        await compute(run, task, gate.in, given),
        gate.optional,
      );
    }
    case "cite": {
      const { checkCite } = await import("../../gates/cite.js");
      return checkCite(given.first?.output as Json, await compute(run, task, gate.source, given), task.step.schema);
    }
  }
}

/** A model that gives a verdict with no route gets another attempt, rather than failing the plan. */
async function checkRoutable(run: Run, task: Task, output: Json): Promise<Verdict> {
  const stray = isStray(task.step, await verdictOf(run, task, output));
  return stray ? { result: "fail", reason: strayReason(task) } : { result: "pass" };
}

export function strayReason({ step }: Node): string {
  return `the verdict must be one of: ${verdictsOf(step).join(", ")}`;
}

export async function verdictOf(run: Run, node: Node, output: Json): Promise<string | undefined> {
  const { routeOn } = node.step;
  if (routeOn) return asText(await compute(run, node, routeOn, { first: { output } }));
  return isObject(output) && output.verdict !== undefined ? asText(output.verdict) : undefined;
}
