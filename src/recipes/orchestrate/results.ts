/** What became of each lane, and of each step that the pattern ends in. */
import { posix } from "node:path";
import { sha256 } from "../../base/hash.js";
import { asText, isObject, type Json } from "../../base/json.js";
import { addUsage } from "../../core/dialogues.js";
import type { Usage } from "../../core/records.js";
import { RUNS } from "../../formats/contract/harness.js";
import { kindOf, type Lane, type Orchestration } from "../../formats/orchestrate/orchestration.js";
import type { Attempt, Ledger } from "./ledger.js";
import { costOf, durationOf, errorOf, tokensOf, transcriptName, transcriptOf } from "./transcripts.js";

export interface Result {
  lane: Lane;
  status: "passed" | "failed" | "skipped";
  error: string | null;
  /** What was accepted. A review that does not pass the work is accepted too, and fails its lane. */
  answer: Json | undefined;
  attempts: Attempt[];
  /** By name in the run's folder, oldest first. */
  transcripts: Map<string, string>;
  proof: Proof | undefined;
}

export interface Proof {
  type: "orchestration-run";
  eventId: string;
  inputHash: string;
  path: string;
  scripted?: true;
}

export function folderOf(run: string, { settings }: Orchestration): string {
  return settings.outDir ?? `${RUNS}/${run}`;
}

export function outputPathOf(run: string, { outputPath }: Pick<Lane, "outputPath">): string | null {
  return outputPath && posix.normalize(outputPath.replaceAll("<run-id>", run));
}

export async function artifactOf({ run }: Ledger, step: string): Promise<Json | undefined> {
  const artifact = run.state.root.slots.get(step)?.outcome?.artifact;
  return artifact && run.values.load(artifact);
}

/** The lanes that have begun, then the pattern's own steps. */
export async function resultsOf(ledger: Ledger): Promise<{ lanes: Result[]; closing: Result[] }> {
  const { lanes } = ledger.orchestration;
  const others = [...ledger.attempts.keys()].filter((step) => !lanes.some((lane) => lane.step === step));
  const closing = others.map((step): Lane => {
    const policy = { role: "synthesis", toolPolicy: "read-only", required: true, requiresEvidence: false } as const;
    const names = { id: step, laneId: step, step, title: step, slice: "", rules: "" };
    return { ...names, ...policy, requiredReviewer: null, outputPath: null };
  });
  const all = async (some: Lane[]): Promise<Result[]> =>
    (await Promise.all(some.map((lane) => resultOf(ledger, lane)))).flatMap((result) => result ?? []);
  return { lanes: await all(lanes), closing: await all(closing) };
}

async function resultOf(ledger: Ledger, lane: Lane): Promise<Result | undefined> {
  const { run, sitting, orchestration } = ledger;
  const attempts = ledger.attempts.get(lane.step) ?? [];
  const { outcome } = run.state.root.slots.get(lane.step) ?? {};
  const last = attempts.at(-1);
  const settled = outcome !== undefined && outcome.status !== "skipped";
  if (!last && !settled) return undefined;

  const answer = await artifactOf(ledger, lane.step);
  const stopped = run.state.status === "cancelled" ? "run cancelled" : "it was stopped before it had finished";
  const error = answer === undefined ? (settled ? (outcome.reason ?? "") : stopped) : objectionOf(lane, answer);
  const transcripts = new Map<string, string>();
  for (const [at, attempt] of attempts.entries())
    transcripts.set(transcriptName(lane.id, at), await transcriptOf(run, lane.id, attempt));
  const proof: Proof | undefined = last && {
    type: "orchestration-run",
    eventId: `${run.id}:${lane.id}`,
    inputHash: `sha256:${sha256([...transcripts.values()].at(-1) as string)}`,
    path: `${folderOf(run.id, orchestration)}/summary.json`,
    scripted: run.state.scripted,
  };
  const status = error !== null ? "failed" : attempts.some((one) => one.sitting === sitting) ? "passed" : "skipped";
  return { lane, status, error, answer, attempts, transcripts, proof };
}

function objectionOf(lane: Lane, answer: Json): string | null {
  if (kindOf(lane) !== "reviewer" || !isObject(answer) || answer.decision === "pass") return null;
  return `${answer.decision}: ${answer.summary}`;
}

/** A row of summary.json. */
export function rowOf({ run, orchestration }: Ledger, result: Result) {
  const { lane, status, error, answer, attempts, transcripts, proof } = result;
  const paths = [...transcripts.keys()].map((name) => `${folderOf(run.id, orchestration)}/${name}`);
  const usage = attempts.reduce<Usage | undefined>((sum, attempt) => addUsage(sum, attempt.usage), undefined);
  const tokens = tokensOf(usage);
  const isRetry = ({ path, sitting }: Attempt, at: number): boolean => {
    const before = attempts.slice(0, at).findLast((other) => other.path === path);
    return before?.entry?.status === "rejected" && before.sitting === sitting;
  };
  return {
    attempt: attempts.length,
    agentId: lane.id,
    laneId: lane.laneId,
    step: lane.title,
    role: lane.role,
    toolPolicy: lane.toolPolicy,
    requiredReviewer: lane.requiredReviewer,
    requiresEvidence: lane.requiresEvidence,
    outputPath: outputPathOf(run.id, lane),
    status,
    transcriptPath: paths.at(-1) ?? null,
    durationMs: attempts.reduce((sum, attempt) => sum + durationOf(attempt), 0),
    stderr: "",
    output: answer === undefined ? "" : asText(answer),
    model: attempts.at(-1)?.worker ?? null,
    costUSD: costOf({ usage }),
    inputTokens: tokens.input_tokens,
    outputTokens: tokens.output_tokens,
    cacheCreationInputTokens: tokens.cache_creation_input_tokens,
    cacheReadInputTokens: tokens.cache_read_input_tokens,
    totalTokens: usage ? usage.inputTokens + usage.outputTokens : 0,
    isError: error !== null,
    error,
    attempts: attempts.map((attempt, at) => ({
      attempt: at + 1,
      status: errorOf(attempt) === null ? "passed" : "failed",
      transcriptPath: paths[at],
      durationMs: durationOf(attempt),
      error: errorOf(attempt),
    })),
    retries: attempts.filter(isRetry).length,
    runtimeProof: proof,
    skippedReason: status === "skipped" ? "passed in previous run" : undefined,
  };
}
