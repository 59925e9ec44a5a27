/** The rows that an orchestration adds to .harness/telemetry.jsonl, which other programs append to as well. */
import { appendFileSync, createReadStream, existsSync, mkdirSync } from "node:fs";
import { dirname, join } from "node:path";
import { createInterface } from "node:readline";
import { isObject, type JsonObject, parseJson } from "../../base/json.js";
import { isoTime } from "../../base/words.js";
import type { Ledger } from "./ledger.js";
import type { Result } from "./results.js";
import { type Summary, TELEMETRY } from "./summary.js";
import { costOf, errorOf, tokensOf } from "./transcripts.js";

const SKILL = "orchestrate";

/** Adds those that the file lacks, so none is lost to a kill or written twice. */
export async function appendTelemetry(ledger: Ledger, results: Result[], summary: Summary): Promise<void> {
  const file = join(ledger.run.site.dir, TELEMETRY);
  const keyOf = ({ event, ts, task_id, attempt }: JsonObject): string => `${event} ${ts} ${task_id} ${attempt}`;
  const written = new Set<string>();
  let ended = true;
  if (existsSync(file)) {
    const input = createReadStream(file, "utf8").on("data", (text) => {
      ended = text.at(-1) === "\n";
    });
    for await (const line of createInterface({ input })) {
      const row = line.includes(summary.runId) ? parseJson(line) : undefined;
      if (isObject(row) && row.orchestration_run_id === summary.runId) written.add(keyOf(row));
    }
  }
  const lines = rowsOf(ledger, results, summary).flatMap((row) => (written.has(keyOf(row)) ? [] : JSON.stringify(row)));
  if (lines.length === 0) return;
  mkdirSync(dirname(file), { recursive: true });
  appendFileSync(file, `${ended ? "" : "\n"}${lines.join("\n")}\n`);
}

function rowsOf(ledger: Ledger, results: Result[], summary: Summary): JsonObject[] {
  const { runId, taskId, contractId, scripted, status, total, completed, passed, failed } = summary;
  const row = (event: string, at: number, task_id: string, more: JsonObject): JsonObject => ({
    schemaVersion: 1,
    ts: isoTime(at),
    event,
    session_id: runId,
    orchestration_run_id: runId,
    task_id,
    task_contract_id: taskId ?? "",
    orchestration_contract_id: contractId ?? "",
    scripted,
    ...more,
  });
  const laneRows = ({ lane, attempts, error }: Result): JsonObject[] => {
    const names = { orchestration_lane_id: lane.laneId, orchestration_step: lane.title };
    const calls = attempts.flatMap((attempt, at): JsonObject[] => {
      const { worker, startedAt, endedAt } = attempt;
      if (endedAt === undefined) return [];
      const call = row("provider_call", endedAt, lane.id, {
        provider: worker.replace(/(-cli)?(\/.*)?$/s, ""),
        model: worker,
        skill: SKILL,
        ...names,
        attempt: at + 1,
        ...tokensOf(attempt.usage),
        cost_usd: costOf(attempt),
        start_ts: isoTime(startedAt),
        end_ts: isoTime(endedAt),
        error: errorOf(attempt),
      });
      return [call];
    });
    const { endedAt } = attempts.at(-1) ?? {};
    const judged = endedAt !== undefined && ledger.orchestration.lanes.includes(lane);
    const verdict = { taskId: lane.id, ...names, passed: error === null };
    return judged ? [row("eval_run", endedAt, lane.id, verdict), ...calls] : calls;
  };
  const totals = { total_cost_usd: summary.totalCostUSD, total_tokens: summary.totalTokens };
  const counts = { skill: SKILL, status, total, completed, passed, failed, ...totals };
  return [
    row("skill_invoked", ledger.satAt, taskId ?? runId, { skill: SKILL, args: `--pattern=${summary.pattern} --run` }),
    ...results.flatMap(laneRows),
    ...(status === "paused" ? [] : [row("orchestration_summary", ledger.changedAt, runId, counts)]),
  ];
}
