/** The engine's side of samples, checks and judges: what they are given, and what their answers mean. */
import { BelayError } from "../../base/errors.js";
import { sha256 } from "../../base/hash.js";
import { asText, isObject, type Json, type JsonObject } from "../../base/json.js";
import { checkOf } from "../../core/checks.js";
import type { Event } from "../../core/events.js";
import type { Answer, Artifact, GateVerdict } from "../../core/records.js";
import type { Candidate, Poll, Task } from "../../core/state.js";
import type { Verdict } from "../../gates/verdict.js";
import { ExpressionError } from "../../plan/expression.js";
import type { CommandGate } from "../../plan/plan.js";
import { renderMessages } from "../../workers/prompt.js";
import { briefOf } from "../drive/briefs.js";
import { describeChange } from "../files/branch.js";
import type { Run } from "../store/run.js";
import { compute, type Given } from "./bindings.js";
import { inputsOf } from "./task-inputs.js";

/** The names that the gates of a task see: its output, and its `with`. */
export async function gateNames(run: Run, task: Task): Promise<Required<Given>> {
  const { output, origin } = task.candidate as Candidate;
  const last = (await inputsOf(run, task.inputs)).with ?? {};
  return { first: { output: await run.values.load(output) }, last, traces: origin };
}

export async function holesOfGate(run: Run, task: Task, { holes }: CommandGate): Promise<JsonObject> {
  return holes ? ((await compute(run, task, holes, await gateNames(run, task))) as JsonObject) : {};
}

/** What a sample votes for. Neither the order of keys nor white space makes two answers differ. */
export async function ballotOf(run: Run, sample: Task, given: Given): Promise<string> {
  const on = sample.step.vote?.on;
  const value = on ? await compute(run, sample, on, given) : (given.first?.output as Json);
  const text = JSON.stringify(value, (_, part: Json) => {
    if (typeof part === "string") return part.trim().replace(/\s+/g, " ");
    return isObject(part) ? Object.fromEntries(Object.entries(part).sort(([a], [b]) => (a < b ? -1 : 1))) : part;
  });
  return sha256(text).slice(0, 32);
}

/** Sets a check's `opinion` of the output. The verdict returned is on the check's own answer, which may not be usable. */
export async function opinionOf(run: Run, call: Task, answer: Answer, own: JsonObject | undefined): Promise<Verdict> {
  const owner = call.parent as Task;
  const { gate, check } = checkOf(owner, call);
  const said = await run.values.load(answer.output);
  const { first, last, traces } = await gateNames(run, owner);
  const conclude = (result: GateVerdict["result"], reason?: string): Verdict => {
    answer.opinion = { gate: gate.kind, result, reason: reason && run.reason(reason) };
    return { result: "pass" };
  };
  if (check.test) {
    try {
      const holds = await compute(run, owner, check.test, {
        first: { ...first, answer: said },
        last: { ...last, ...own },
        traces,
      });
      if (holds === true) return conclude("pass");
      return conclude("fail", gate.message ?? `a cross-check did not agree: ${asText(check.test.source)}`);
    } catch (error) {
      if (error instanceof ExpressionError) return conclude("unchecked", `could not check: ${error.message}`);
      throw error;
    }
  }
  const { verdict, findings } = said as { verdict: string; findings: { quote: string; problem: string }[] };
  if (verdict === "pass") return conclude("pass");
  const { checkQuote } = await import("../../gates/quote.js");
  const work = [own?.work as Json, asText(own?.work as Json)];
  const grounded = findings.filter(({ quote }) => checkQuote(quote, work).result === "pass");
  if (grounded.length === 0)
    return { result: "fail", reason: "to fail the work, give a finding whose quote is copied exactly from it" };
  return conclude(
    "fail",
    `a reviewer found: ${grounded.map(({ quote, problem }) => `"${quote}": ${problem}`).join("; ")}`,
  );
}

/** The `inputs` of a `best_of` step's judge. */
export async function contestOf(run: Run, task: Task): Promise<JsonObject> {
  const candidates: string[] = [];
  for (const { candidate } of (task.poll as Poll).ballots) {
    const change = task.step.access === "write" ? candidate.origin.change : undefined;
    candidates.push(
      change ? (await describeChange(run, change)).diff : asText(await run.values.load(candidate.output)),
    );
  }
  const brief = { ...briefOf(task.step, await inputsOf(run, task.inputs)), examples: [], begin: undefined };
  return {
    task: renderMessages(brief, { fixedFill: true })
      .map((message) => message.content)
      .join("\n\n"),
    candidates,
  };
}

export async function pickOf(run: Run, task: Task): Promise<Event> {
  const { judgement, ballots } = task.poll as Poll;
  const { best_index: index } = (await run.values.load(judgement as Artifact)) as { best_index: number };
  if (ballots[index] === undefined) throw new BelayError("BAD_INPUT", "the judge chose none of the samples");
  return { type: "picked", path: task.path, index };
}
