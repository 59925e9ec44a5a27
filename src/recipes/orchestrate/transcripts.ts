/** An attempt as lines of JSON. The last has its answer, its gates' verdicts and its commit, so a hash covers those too. */
import { asText } from "../../base/json.js";
import type { Usage } from "../../core/records.js";
import type { Passage } from "../../engine/drive/jobs.js";
import type { Run } from "../../engine/store/run.js";
import type { Attempt } from "./ledger.js";

export function transcriptName(agent: string, at: number): string {
  return `transcripts/${agent}${at > 0 ? `.attempt-${at + 1}` : ""}.jsonl`;
}

/** Null if it was accepted. */
export function errorOf({ entry }: Attempt): string | null {
  return entry?.status === "accepted" ? null : (entry?.reason ?? "it was stopped before it had finished");
}

export function durationOf({ startedAt, endedAt = startedAt }: Attempt): number {
  return endedAt - startedAt;
}

/** Belay counts a write to the cache as plain input. */
export function tokensOf({ inputTokens = 0, outputTokens = 0, cachedTokens = 0 }: Partial<Usage> = {}) {
  return {
    input_tokens: inputTokens - cachedTokens,
    output_tokens: outputTokens,
    cache_creation_input_tokens: 0,
    cache_read_input_tokens: cachedTokens,
  };
}

export function costOf({ usage }: Pick<Attempt, "usage">): number | null {
  return usage ? usage.usd : 0;
}

export async function transcriptOf({ id, values }: Run, agent: string, attempt: Attempt): Promise<string> {
  const { path, worker, scripted, usage, entry } = attempt;
  const lines: object[] = [];
  for (const ref of attempt.passages) lines.push(...linesOf((await values.load(ref)) as unknown as Passage));
  const error = errorOf(attempt);
  const timedOut = error?.startsWith("the attempt did not finish within its timeout");
  lines.push({
    type: "result",
    subtype: timedOut ? "timeout" : scripted ? "mock" : error ? "error" : "success",
    run_id: id,
    agent_id: agent,
    step: path,
    scripted,
    is_error: error !== null,
    result: entry?.output ? asText(await values.load(entry.output)) : error,
    model: worker,
    error,
    gates: entry?.verdicts ?? [],
    commit: entry?.change?.commit ?? null,
    total_cost_usd: costOf(attempt),
    usage: tokensOf(usage),
  });
  return lines.map((line) => `${JSON.stringify(line)}\n`).join("");
}

function linesOf(passage: Passage): object[] {
  if (passage.role === "log") return passage.text.split("\n").map((line) => ({ type: "raw", line }));
  if (passage.role === "model") return [{ type: "assistant", text: passage.text, calls: passage.calls }];
  return passage.results.map((result) => ({ type: "tool_result", ...result }));
}
