/** manifest.json, summary.json and summary.md. */
import { isoTime } from "../../base/words.js";
import { usageOf } from "../../engine/look/status.js";
import type { Limits } from "../../formats/orchestrate/orchestration.js";
import { oneLine, promptOf } from "../../formats/orchestrate/packet.js";
import type { Ledger } from "./ledger.js";
import { folderOf, outputPathOf, type Result, rowOf } from "./results.js";
import { splitWorker } from "./transport.js";

export const TELEMETRY = ".harness/telemetry.jsonl";
export const SCRIPTED = "Scripted: the answers came from a script, and say nothing of any model.";

const STATUSES = { done: "passed", failed: "failed", cancelled: "cancelled", running: "paused" } as const;

export type Summary = ReturnType<typeof summaryOf>;

function headOf({ run, task, orchestration: { pattern, reason, contract } }: Ledger) {
  return {
    schemaVersion: 1,
    runId: run.id,
    scripted: run.state.scripted ?? false,
    task,
    pattern,
    patternReason: reason,
    contractId: contract?.id ?? null,
    contractPath: contract?.path ?? null,
    taskId: contract?.taskId ?? null,
    featureId: contract?.featureId ?? null,
    requiredReviewers: contract?.requiredReviewers ?? [],
    requiredArtifacts: contract?.requiredArtifacts ?? [],
  };
}

function limitsOf({ maxConcurrency, maxTurns, timeoutMs, retries }: Limits): Record<keyof Limits, number | null> {
  return {
    maxConcurrency: maxConcurrency ?? null,
    maxTurns: maxTurns ?? null,
    timeoutMs: timeoutMs ?? null,
    retries: retries ?? null,
  };
}

/** As the run began. */
export function manifestOf(ledger: Ledger): object {
  const { run, task, orchestration } = ledger;
  const { settings, lanes } = orchestration;
  return {
    ...headOf(ledger),
    ...splitWorker(ledger.firstWorker),
    ...limitsOf(settings),
    permissionMode: settings.permissionMode ?? null,
    sandbox: settings.sandbox ?? null,
    failFast: settings.failFast,
    outDir: folderOf(run.id, orchestration),
    createdAt: isoTime(run.state.startedAt),
    agents: lanes.map((lane, index) => {
      const { id, laneId, title, role, toolPolicy, required, requiredReviewer, requiresEvidence } = lane;
      const outputPath = outputPathOf(run.id, lane);
      const prompt = promptOf(lane, task, orchestration).replaceAll("<run-id>", run.id);
      const policy = { role, toolPolicy, required, requiredReviewer, requiresEvidence };
      return { id, laneId, index, step: title, ...policy, outputPath, prompt };
    }),
  };
}

/** `errors` are what is wrong with the run's journal. */
export function summaryOf(ledger: Ledger, found: { lanes: Result[]; closing: Result[] }, errors: string[]) {
  const { run, orchestration } = ledger;
  const { status, account, root, branch } = run.state;
  const { settings, lanes } = orchestration;
  // In a paused run, a lane that has not settled is waiting and has not failed.
  const rowsOf = (results: Result[]) =>
    results
      .filter(({ lane }) => status !== "running" || root.slots.get(lane.step)?.outcome)
      .map((result) => rowOf(ledger, result));
  const [results, closing] = [rowsOf(found.lanes), rowsOf(found.closing)];
  const having = (wanted: Result["status"]): number => results.filter((row) => row.status === wanted).length;
  const spent = usageOf(account.spent);
  return {
    ...headOf(ledger),
    status: STATUSES[status],
    error: status === "failed" ? `${root.failure?.root}: ${root.failure?.reason}` : null,
    endedAt: status === "running" ? null : isoTime(ledger.changedAt),
    total: lanes.length,
    completed: results.length,
    passed: having("passed") + having("skipped"),
    failed: having("failed"),
    skipped: having("skipped"),
    pending: lanes.length - results.length,
    totalCostUSD: spent.usd,
    unconfirmedCostUSD: usageOf(account.unconfirmed).usd,
    totalTokens: spent.inputTokens + spent.outputTokens,
    cacheCreationInputTokens: 0,
    cacheReadInputTokens: spent.cachedTokens,
    totalRetries: [...results, ...closing].reduce((sum, { retries }) => sum + retries, 0),
    ...limitsOf({ ...settings, ...ledger.limits }),
    failFast: settings.failFast,
    resumed: ledger.sitting > 0,
    outDir: folderOf(run.id, orchestration),
    branch: branch ?? null,
    results,
    closing,
    telemetryPath: settings.telemetry ? TELEMETRY : null,
    validation: { status: errors.length === 0 ? "passed" : "failed", errors, warnings: [] },
  };
}

export function summaryText(summary: Summary): string {
  const cost = (usd: number | null): string => (usd === null ? "unknown" : `$${usd.toFixed(4)}`);
  const row = (cells: unknown[]): string =>
    `| ${cells.map((cell) => oneLine(String(cell)).replace(/[\\|]/g, "\\$&")).join(" | ")} |`;
  return [
    `# Orchestration Run: ${summary.pattern}`,
    "",
    ...(summary.scripted ? [`**${SCRIPTED}**`, ""] : []),
    `- Task: ${oneLine(summary.task)}`,
    `- Contract: ${summary.contractId ?? "none"}`,
    `- Task contract: ${summary.taskId ?? "none"}`,
    `- Status: ${summary.status}`,
    ...(summary.error ? [`- Why: ${oneLine(summary.error)}`] : []),
    `- Agents: ${summary.passed}/${summary.total} passed`,
    `- Cost: ${cost(summary.totalCostUSD)}`,
    `- Tokens: ${summary.totalTokens}`,
    `- Cache read/write: ${summary.cacheReadInputTokens}/${summary.cacheCreationInputTokens}`,
    `- Retries: ${summary.totalRetries}`,
    `- Skipped on resume: ${summary.skipped}`,
    "",
    row(["Agent", "Step", "Status", "Cost", "Tokens", "Transcript"]),
    row(Array(6).fill("---")),
    ...[...summary.results, ...summary.closing].map((one) =>
      row([one.agentId, one.step, one.status, cost(one.costUSD), one.totalTokens, one.transcriptPath ?? "none"]),
    ),
    "",
  ].join("\n");
}
