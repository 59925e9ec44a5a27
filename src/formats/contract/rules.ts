/** What a sound contract holds beyond its shape. */
import { posix } from "node:path";
import type { Place } from "../../plan/faults.js";
import { isBlanket } from "./permissions.js";
import type { Bounds, Contract, ContractLane, Task } from "./schemas.js";

const CAREFUL_PATTERNS = ["expert-pool", "red-team", "pipeline"];
const RUNS_OWN = /<run-id>\/((manifest|summary)\.json|(summary|synthesis)\.md|CANCELLED|transcripts(\/.*)?)$/;

const HARNESS_OWN = /^\.harness\/(config\.json$|telemetry\.jsonl$|task-contracts\/|orchestration\/contracts\/)/i;

export function checkTask(task: Task, id: string, place: Place): void {
  const { doneRequires, requiredReviewers, requiresAdr, permissions } = task;
  const done = place.at("doneRequires");
  if (task.id !== id)
    place.at("id").fault(`id "${task.id}" is not the file's name`, `Write "${id}", or rename the file.`);
  checkOutput(task.evidencePath, place.at("evidencePath"));
  if (!doneRequires.includes("evidence-bundle")) done.fault('"evidence-bundle" is missing', "Add it.");
  if (requiredReviewers.length === 0 && (requiresAdr || doneRequires.includes("review")))
    place.fault(`${requiresAdr ? "requiresAdr" : '"review"'} needs a reviewer`, "Name one in requiredReviewers.");
  else if (requiredReviewers.length > 0 && !doneRequires.includes("review"))
    done.fault('"review" is missing, though the task has reviewers', "Add it.");
  if (task.riskTier !== "high-risk") return;
  if (task.scope.allowedLayers.length === 0)
    place.at("scope").fault("a high-risk task needs allowedLayers", "List the layers that it may touch.");
  for (const [at, entry] of permissions.allow.entries()) {
    if (isBlanket(entry))
      place.at("permissions", "allow", at).fault(`${entry} is too wide for a high-risk task`, "Name single commands.");
  }
}

export function checkContract(contract: Contract, task: Task | undefined, bounds: Bounds, place: Place): void {
  const { pattern, maxConcurrency, lanes, requiredReviewers, requiredArtifacts, permissionProfile } = contract;
  const raise = (key: keyof Bounds): string => `Change it, or orchestration.${key} in the config.`;
  if (!bounds.allowedPatterns.includes(pattern))
    place.at("pattern").fault(`pattern "${pattern}" is not allowed in this project`, raise("allowedPatterns"));
  if (maxConcurrency > bounds.maxConcurrency)
    place.at("maxConcurrency").fault(`it is over the limit of ${bounds.maxConcurrency}`, raise("maxConcurrency"));
  if (lanes.length > bounds.maxAgents)
    place.at("lanes").fault(`${lanes.length} lanes are over the limit of ${bounds.maxAgents}`, raise("maxAgents"));

  if (task?.riskTier === "high-risk" && !CAREFUL_PATTERNS.includes(pattern))
    place.at("pattern").fault(`a high-risk task cannot use ${pattern}`, `Choose from: ${CAREFUL_PATTERNS.join(", ")}.`);
  const reviewers = place.at("requiredReviewers");
  for (const reviewer of task?.requiredReviewers ?? []) {
    if (!requiredReviewers.includes(reviewer))
      reviewers.fault(`the task's reviewer "${reviewer}" is missing`, "Add it, and a lane for it.");
  }
  const served = new Set(lanes.flatMap((lane) => (lane.required === false ? [] : lane.requiredReviewer)));
  for (const reviewer of requiredReviewers.filter((name) => !served.has(name)))
    reviewers.fault(`requiredReviewer "${reviewer}" has no required reviewer lane`, "Add a review lane that names it.");

  const artifacts = place.at("requiredArtifacts");
  if (requiredArtifacts.includes("review-decisions") && requiredReviewers.length === 0)
    artifacts.fault("review-decisions needs a required reviewer", "Name one, or remove it.");
  if (lanes.some(mutates)) {
    if (!requiredArtifacts.includes("evidence")) artifacts.fault("mutating lanes require evidence", 'Add "evidence".');
    if (permissionProfile !== "mixed" && permissionProfile !== "mutation")
      place.fault(`${permissionProfile} permissionProfile cannot contain mutating lanes`, "Write mixed or mutation.");
  }

  const [ids, paths] = [new Set<string>(), new Set(task ? [posix.normalize(task.evidencePath).toLowerCase()] : [])];
  for (const [at, lane] of lanes.entries()) {
    const here = place.at("lanes", at);
    const path = posix.normalize(lane.outputPath).toLowerCase();
    if (ids.has(lane.id)) here.fault(`duplicate lane id "${lane.id}"`, "Give each lane its own.");
    if (paths.has(path))
      here.at("outputPath").fault(`the run already writes ${lane.outputPath}`, "Give each lane a file of its own.");
    checkOutput(lane.outputPath, here.at("outputPath"));
    ids.add(lane.id);
    paths.add(path);
    checkLane(lane, contract, here);
  }
}

/** A lane's answer must not take the place of the run's record, or of the rules that it is held to. */
function checkOutput(path: string, place: Place): void {
  if ([RUNS_OWN, HARNESS_OWN].some((own) => own.test(posix.normalize(path))))
    place.fault(`${path} is one of the project's contracts, settings or records`, "Name a file of its own.");
}

export function mutates({ toolPolicy }: Pick<ContractLane, "toolPolicy">): boolean {
  return toolPolicy === "mutating";
}

function checkLane(lane: ContractLane, { taskId, requiredReviewers }: Contract, place: Place): void {
  const { role, toolPolicy, requiredReviewer } = lane;
  const judges = role === "review" || role === "red-team";
  if (requiredReviewer && !requiredReviewers.includes(requiredReviewer))
    place.fault(`reviewer "${requiredReviewer}" is not in requiredReviewers`, "Add it there.");
  if ((requiredReviewer || toolPolicy === "review-only") && !judges)
    place.fault(
      `${requiredReviewer ? "requiredReviewer" : toolPolicy} is not for a lane of role ${role}`,
      "Make it a review or red-team lane.",
    );
  if (!mutates(lane)) return;
  if (requiredReviewer || role === "review") place.fault("a reviewer's lane cannot be mutating", "Write review-only.");
  if (!taskId) place.fault("mutating lanes require contract.taskId", "Name the task whose permissions it is held to.");
  if (!lane.requiresEvidence) place.fault("mutating lanes require requiresEvidence", 'Add "requiresEvidence": true.');
}
