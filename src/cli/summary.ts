/** A run's status in words. */
import { count, formatDuration, formatUsd, grouped } from "../base/words.js";
import type { RunStatus, RunUsage } from "../engine/look/status.js";
import { EXIT, type JsonFlag, print, printJson, readable, say } from "./output.js";

export function describeCost({ usd }: Pick<RunUsage, "usd">): string {
  return usd === null ? "price unknown" : formatUsd(usd);
}

export function describeTokens(usage: Omit<RunUsage, "calls">): string {
  const cached = usage.cachedTokens > 0 ? ` (${grouped(usage.cachedTokens)} cached)` : "";
  return `${grouped(usage.inputTokens)} tokens in${cached}, ${grouped(usage.outputTokens)} out, ${describeCost(usage)}`;
}

function describeUsage(usage: RunUsage): string {
  const missing = usage.incomplete ? " (at least: an agent did not report all that it used)" : "";
  return `${count(usage.calls, "call")}, ${describeTokens(usage)}${missing}`;
}

export function headline({ run, status, scripted, limit, sampled }: RunStatus): string {
  const notes = [
    scripted && "scripted answers, not a model's",
    limit !== null &&
      (sampled ? `a sample of ${count(limit, "item")}` : `first ${limit === 1 ? "item" : count(limit, "item")} only`),
  ].filter(Boolean);
  return `Run ${run} ${status === "failed" ? "has failed" : `is ${status}`}${notes.length > 0 ? ` (${notes.join("; ")})` : ""}.`;
}

export function accounts({ run, status, usage, unconfirmed, tally, workers, workedMs, branch }: RunStatus): string[] {
  const lines: string[] = [];
  if (usage.calls > 0) lines.push(`Used: ${describeUsage(usage)}, in ${formatDuration(workedMs)} of work.`);
  if (Object.keys(workers).length > 1) {
    for (const [worker, used] of Object.entries(workers)) lines.push(`  ${worker}: ${describeUsage(used)}`);
  }
  if (unconfirmed.calls > 0) {
    const most =
      unconfirmed.usd === null
        ? count(unconfirmed.inputTokens + unconfirmed.outputTokens, "token")
        : formatUsd(unconfirmed.usd);
    lines.push(
      `Unconfirmed: ${count(unconfirmed.calls, "call")} reported no usage, so the budget counts up to ${most} more.`,
    );
  }
  const refusals = Object.entries(tally.refusals).map(([gate, times]) => `${times} ${BY[gate] ?? `by ${gate}`}`);
  if (refusals.length > 0) lines.push(`Attempts refused: ${refusals.join(", ")}.`);
  const { decided, split, samples } = tally.votes;
  if (samples > 0)
    lines.push(
      `Samples drawn: ${grouped(samples)}${decided + split > 0 ? `, for ${count(decided, "vote")} decided and ${grouped(split)} split` : ""}.`,
    );
  if (tally.escalations > 0) lines.push(`Escalated: ${count(tally.escalations, "time")}.`);
  if (tally.kept > 0) lines.push(`Kept from earlier: ${count(tally.kept, "answer")}.`);
  if (branch && branch.head !== branch.base)
    lines.push(
      `Changes: on the branch ${branch.name}. See them with \`belay diff ${run}\`, and take them with \`belay apply ${run}${status === "done" ? "" : " --partial"}\`.`,
    );
  return lines;
}

const BY: Record<string, string> = {
  attempt: "that failed or gave nothing usable",
  vote: "by a split vote",
  unfit: "too large for the worker",
};

export function obstacles({ status, reason, waiting, next, steps }: RunStatus): string[] {
  const lines = status === "failed" ? [`Why: ${reason}`] : [];
  for (const { reason, until, next: command } of waiting) {
    lines.push(
      `${status === "paused" ? "Why" : "Waiting"}: ${reason}${until ? ` (until ${new Date(until).toLocaleString()})` : ""}`,
    );
    if (command && waiting.length > 1) lines.push(`  ${command}`);
  }
  const tolerated = status === "done" && next ? steps.filter((step) => step.reason && step.status !== "skipped") : [];
  for (const step of tolerated) lines.push(`${step.step}: ${step.reason}`);
  const command = next ?? (waiting.length === 1 ? waiting[0]?.next : undefined);
  if (command) lines.push(`${status === "done" ? "To try again what failed" : "Next"}: ${command}`);
  if (status === "failed" && !next?.includes("--plan")) lines.push("  (add --plan FILE to retry under an edited plan)");
  if (waiting[0]?.cause === "approval") lines.push("  (or reject it; either takes --note)");
  return lines;
}

/** How `run`, `resume` and `retry` end. */
export function conclude(status: RunStatus, { json }: JsonFlag): number {
  say([headline(status), ...accounts(status), ...obstacles(status)].join("\n"));
  if (json) printJson(status);
  else if (status.result !== null) print(readable(status.result));
  return status.status === "done"
    ? EXIT.done
    : status.status === "failed" || status.status === "cancelled"
      ? EXIT.failed
      : EXIT.paused;
}
