/** What Belay as captain does next, going only by where the mission stands. */
import { vertexOf } from "../../core/graph.js";
import type { BlindReview, Hashed, MissionTask } from "../../formats/mission/record.js";
import { isOutOfBudget } from "../../formats/mission/rules.js";
import { stepOfTask } from "../../formats/mission/steps.js";
import { lackingArtifacts } from "./blackboard.js";
import { requestBlindReview } from "./blind.js";
import type { Mission } from "./mission.js";
import {
  type Aim,
  addPlanned,
  addProof,
  assign,
  type Charter,
  checkFor,
  plan,
  planningStep,
  provesAll,
} from "./orders.js";
import { idsOf } from "./words.js";

/** For a mission with no `maxRounds`: how many plans are made before it stops to be looked at. */
const PLANS = 4;

/** The engine has work to do, until a time at the latest; or it can be closed on this proof; or it can go no further. */
export type Move = { until: number } | { proof: MissionTask } | { stop: string };

/** What one captain has asked for, so that what fails is not asked for again and again. */
export interface Asked {
  plans: Set<string>;
  reviews: Set<string>;
}

export function deliverableOf(proof: MissionTask): Hashed | undefined {
  return proof.attempts.at(-1)?.receipt.evidenceHashes[0];
}

export function isUnderWay(mission: Mission): boolean {
  const { ledger, run } = mission;
  const planning = run.state.root.slots.get(planningStep(mission))?.node;
  return !!planning || !!ledger.blindRequest || [...ledger.watched].some(({ unattended }) => unattended);
}

export async function nextMove(mission: Mission, charter: Charter, asked: Asked): Promise<Move> {
  const { ledger, run } = mission;
  const { byStatus, unreplaced, head, deadline } = ledger;
  const spent = ledger.spent(run.site.clock());
  const stopped = { stop: `Mission ${run.id} has stopped: ${spent}.\nNext: belay mission extend --help` };
  const [notes, revision] = [ledger.notes, run.state.revision];
  const working = async (order: () => Promise<void>): Promise<Move> => {
    await mission.spend(async () => {
      // Another captain, or a host, has moved first, and what was decided here may be done already.
      if (ledger.notes !== notes || run.state.revision !== revision) return;
      // A blind review leaves its own model as the run's default.
      if (run.state.settings.worker !== charter.worker) run.emit({ type: "resumed", worker: charter.worker });
      await order();
    });
    return { until: deadline };
  };
  if (ledger.blindRequest) return { until: Number.POSITIVE_INFINITY };
  if (isUnderWay(mission)) return run.site.clock() < deadline ? { until: deadline } : stopped;

  const [replaces] = unreplaced;
  const unfinished = [...byStatus.open, ...byStatus.active, ...byStatus.needs_review];
  const last = replaces || unfinished.length > 0 ? undefined : [...byStatus.accepted].at(-1);
  const proof = last && provesAll(last, head.successCriteria) ? last : undefined;
  const review = proof && blindReviewOf(mission, proof);
  if (proof && !review) return askForReview(mission, charter, proof, asked);
  if (proof && (review?.decision !== "reject" || isOutOfBudget(ledger, run.site.clock()))) return { proof };
  if (spent) return stopped;

  if (!replaces && unfinished.length > 0) {
    const ready: MissionTask[] = [];
    for (const task of byStatus.open) if (await isForModels(mission, task)) ready.push(task);
    if (ready.length > 0) return working(() => assign(mission, charter, ready));
    return {
      stop: `Mission ${run.id} needs a host for these tasks, or for what they wait for: ${idsOf(unfinished, unfinished.length)}.`,
    };
  }
  if (last && !proof) {
    const accepted = [...byStatus.accepted];
    const ends = accepted.flatMap(({ id }) =>
      vertexOf(run.state.root.plan, stepOfTask(id)).downstream.length > 0 ? [] : id,
    );
    return working(() =>
      addProof(
        mission,
        { setbacks: [] },
        ends,
        checkFor(
          charter,
          accepted.map(({ part }) => part),
        ),
      ),
    );
  }

  const aim = aimOf(replaces, review);
  const step = planningStep(mission);
  const { artifact, reason } = run.state.root.slots.get(step)?.outcome ?? {};
  if (artifact) return working(() => addPlanned(mission, charter, aim, artifact));
  const again = `Next: belay mission run --mission-id ${run.id}`;
  if (asked.plans.has(step))
    return { stop: `No sound plan could be made: ${reason}\n${again} --planner A-STRONGER-WORKER` };
  if (!head.budget.maxRounds && asked.plans.size >= PLANS)
    return {
      stop: `Mission ${run.id} has not reached its goal after ${PLANS} plans. ${aim.setbacks.join(" ")}\n${again}`,
    };
  asked.plans.add(step);
  return working(() => plan(mission, charter, aim));
}

function aimOf(replaces: MissionTask | undefined, review: BlindReview | undefined): Aim {
  if (replaces) return { replaces, setbacks: [`"${replaces.title}" was rejected: ${replaces.review?.gap}`] };
  return { setbacks: (review?.topWeaknesses ?? []).map((weakness) => `A reviewer of the result found: ${weakness}`) };
}

function blindReviewOf({ ledger: { head } }: Mission, proof: MissionTask): BlindReview | undefined {
  const review = head.blindReview;
  const current = review?.sha256 === deliverableOf(proof)?.sha256 && review?.criteria === head.successCriteria.length;
  return current && !review.selfReported ? review : undefined;
}

async function askForReview(
  mission: Mission,
  { planner, worker }: Charter,
  proof: MissionTask,
  asked: Asked,
): Promise<Move> {
  if (asked.reviews.has(proof.id))
    return {
      stop: `The blind review failed: ${mission.ledger.blindFailure}\nNext: belay mission run --planner ANOTHER-WORKER`,
    };
  asked.reviews.add(proof.id);
  await requestBlindReview(mission, deliverableOf(proof) as Hashed, { worker: planner ?? worker });
  return { until: Number.POSITIVE_INFINITY };
}

/** A model here hands in its answer and its changes, and no other files or artifacts. */
async function isForModels(mission: Mission, task: MissionTask): Promise<boolean> {
  const { capabilities, verificationPlan, scrutinyLevel } = task;
  if (!mission.nodeOf(task) || verificationPlan.requiredEvidence?.length || scrutinyLevel === "high") return false;
  return (
    capabilities.every((one) => mission.run.site.capabilities.includes(one)) &&
    (await lackingArtifacts(mission, task)).length === 0
  );
}
