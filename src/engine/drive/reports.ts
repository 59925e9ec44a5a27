/** From what a worker handed back to the event that ends its lease. */
import type { Report } from "../../core/events.js";
import type { Lease } from "../../core/records.js";
import type { Task } from "../../core/state.js";
import { checkAnswer } from "../evaluate/answers.js";
import type { Traces } from "../evaluate/bindings.js";
import { isPlansFault } from "../evaluate/evaluate.js";
import type { Run } from "../store/run.js";
import type { Result } from "./jobs.js";
import { setupReason } from "./presence.js";

export async function report(run: Run, { token, lane, reserve }: Lease, result: Result): Promise<void> {
  const task = run.state.index.leases.get(token);
  const { usage } = result;
  if (task) {
    const { change } = result;
    const transcript = result.transcript?.length ? result.transcript.map((part) => run.values.store(part)) : undefined;
    const traces = { change, transcript: transcript ?? task.dialogue?.turns };
    run.emit({
      type: "submitted",
      token,
      report: await reportOf(run, task, result, traces),
      usage,
      change,
      transcript,
    });
  } else if (reserve && usage && usage.inputTokens > 0) run.emit({ type: "charged", lane, reserve, usage });
}

async function reportOf(run: Run, task: Task, result: Result, traces: Traces): Promise<Report> {
  switch (result.kind) {
    case "output":
      try {
        const { output, verdicts, evidence, ballot, opinion } = await checkAnswer(
          run,
          task,
          result.value,
          task.inputs,
          traces,
          result.workings,
        );
        return { kind: "answer", output, verdicts, evidence, ballot, opinion };
      } catch (error) {
        if (!isPlansFault(error)) throw error;
        return { kind: "failed", reason: run.reason(error.message) };
      }
    case "failed":
      return {
        kind: "failed",
        reason: run.reason(result.reason),
        output: result.text ? run.values.store(result.text) : undefined,
      };
    case "misconfigured":
      return { kind: "misconfigured", reason: setupReason(run, result.reason) };
    case "turn":
      return { kind: "turn", turn: run.values.store(result.turn), ms: result.ms ?? 0 };
    case "verdict": {
      const { reason } = result.verdict;
      return { kind: "verdict", verdict: { ...result.verdict, reason: reason && run.reason(reason) } };
    }
    default: {
      const { usage: _usage, change: _change, transcript: _transcript, ...rest } = result;
      return "reason" in rest ? { ...rest, reason: run.reason(rest.reason) } : rest;
    }
  }
}
