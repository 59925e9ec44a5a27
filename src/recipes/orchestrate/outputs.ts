/** The files that a contract names: each lane's output, the review decisions, and the task's evidence. */
import { sha256 } from "../../base/hash.js";
import { asText, isObject, type Json, type JsonObject, jsonText } from "../../base/json.js";
import { isoTime } from "../../base/words.js";
import { HOST_LANE } from "../../core/leases.js";
import { checkOf, unmetNeeds } from "../../formats/contract/acceptance.js";
import { mutates } from "../../formats/contract/rules.js";
import type { Task } from "../../formats/contract/schemas.js";
import { kindOf } from "../../formats/orchestrate/orchestration.js";
import type { Ledger } from "./ledger.js";
import { artifactOf, outputPathOf, type Result } from "./results.js";

const CONFIDENCE: Record<string, number> = { high: 0.9, medium: 0.7, low: 0.4 };

interface Branch {
  base: string;
  head: string;
  files: string[];
  diff: string;
}

/** Later runs write to the same paths, so each file says which run it is from, before any words of a model's. */
export function makerOf(text: string): { run: string; scripted: boolean } | undefined {
  const [, run, scripted] = /(?:"createdBy"\s*:\s*"|^<!-- )belay run ([\w.-]+)( \(scripted\))?/.exec(text) ?? [];
  return run ? { run, scripted: scripted !== undefined } : undefined;
}

function signatureOf({ run }: Ledger): string {
  return `belay run ${run.id}${run.state.scripted ? " (scripted)" : ""}`;
}

/** By path from the project's folder. There is no text where the run has nothing for a file. */
export async function outputsOf(ledger: Ledger, results: Result[]): Promise<Map<string, string | undefined>> {
  const { run, orchestration } = ledger;
  const { lanes, taskContract } = orchestration;
  const branch = (await artifactOf(ledger, "acceptance")) as Branch | null | undefined;
  const outputs = new Map<string, string | undefined>();
  for (const lane of lanes) {
    const path = outputPathOf(run.id, lane);
    const result = results.find((one) => one.lane === lane && one.answer !== undefined);
    const changed = lanes.some(mutates) ? branch : undefined;
    if (path) outputs.set(path, result && outputOf(ledger, result, path, changed ?? undefined));
  }
  if (taskContract && run.state.status !== "running") {
    const path = outputPathOf(run.id, { outputPath: taskContract.evidencePath }) as string;
    outputs.set(path, jsonText(evidenceOf(ledger, taskContract, results, branch)));
  }
  return outputs;
}

function outputOf(ledger: Ledger, result: Result, path: string, changed: Branch | undefined): string {
  const { lane, answer = null, proof, attempts } = result;
  const createdBy = signatureOf(ledger);
  if (kindOf(lane) === "reviewer") return jsonText(decisionOf(ledger, result, changed));
  if (!/\.json$/i.test(path)) return `<!-- ${createdBy} -->\n${asText(answer)}\n`;
  return jsonText({
    schemaVersion: 1,
    createdBy,
    scripted: ledger.run.state.scripted ?? false,
    agentId: lane.id,
    laneId: lane.laneId,
    role: lane.role,
    output: answer,
    commit: attempts.at(-1)?.entry?.change?.commit ?? null,
    runtimeProof: proof,
  });
}

function decisionOf(ledger: Ledger, { lane, answer, proof, attempts }: Result, changed: Branch | undefined): object {
  const { contract } = ledger.orchestration;
  const { decision, confidence, ...review } = answer as JsonObject;
  const checked = review.checkedFiles as string[];
  // Where the run changed nothing, the review is of the files as they are.
  const files = changed?.files.length ? changed.files : checked;
  // Belay cannot see into a host, and so cannot tell whether it wrote these files before the run.
  const byHost = attempts.at(-1)?.worker === HOST_LANE;
  const reviewed = files.filter((file) => checked.includes(file));
  return {
    schemaVersion: 1,
    reviewer: lane.requiredReviewer ?? lane.laneId,
    decision,
    createdAt: isoTime(attempts.at(-1)?.endedAt ?? ledger.changedAt),
    taskId: contract?.taskId,
    featureId: contract?.featureId ?? contract?.taskId,
    provenance: {
      source: ledger.run.state.scripted ? "scripted" : byHost ? "self-reported" : "review-agent",
      trigger: "orchestrate",
      createdBy: signatureOf(ledger),
      diffHash: changed && `sha256:${sha256(changed.diff)}`,
      runtimeProof: proof,
    },
    ...review,
    diffCoverage: {
      changedFiles: files,
      reviewedFiles: reviewed,
      uncoveredFiles: files.filter((file) => !checked.includes(file)),
      coverage: reviewed.length / files.length,
    },
    confidence: CONFIDENCE[confidence as string],
  };
}

/** `branch` is undefined unless the acceptance commands have passed. */
function evidenceOf(ledger: Ledger, task: Task, results: Result[], branch: Branch | null | undefined): object {
  const { run, orchestration } = ledger;
  const writes = orchestration.lanes.some(mutates);
  const decisionIn = (answer: Json | undefined): Json => (isObject(answer) ? (answer.decision ?? null) : null);
  return {
    schemaVersion: 1,
    createdBy: signatureOf(ledger),
    scripted: run.state.scripted ?? false,
    taskId: task.id,
    runId: run.id,
    status: run.state.status === "done" ? "passed" : run.state.status,
    branch: run.state.branch ?? null,
    changedFiles: branch?.files ?? null,
    diffHash: branch ? `sha256:${sha256(branch.diff)}` : null,
    acceptance: task.acceptance.map((criterion) => {
      const { command = null, unchecked } = checkOf(criterion, writes);
      const held = unchecked.length > 0 ? "partly-checked" : "passed";
      const status = command === null ? "not-checked" : branch === undefined ? "not-passed" : held;
      return { id: criterion.id, command, status, unchecked };
    }),
    uncheckedDoneRequires: unmetNeeds(task),
    reviews: results
      .filter(({ lane }) => kindOf(lane) === "reviewer")
      .map(({ lane, answer }) => ({
        reviewer: lane.requiredReviewer ?? lane.laneId,
        decision: decisionIn(answer),
        path: outputPathOf(run.id, lane),
      })),
  };
}
