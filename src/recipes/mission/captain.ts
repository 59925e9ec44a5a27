/**
 * Belay as a mission's captain. It does what a host would: plans, hands out the tasks that are ready, follows up
 * rejections and closes. All that it knows is in the mission, so it can stop at any point and be started again.
 */
import { refusal } from "../../base/errors.js";
import { LONGEST_TIMER_MS } from "../../base/limits.js";
import { lines } from "../../base/words.js";
import { statusOf } from "../../engine/look/status.js";
import type { Site } from "../../engine/site.js";
import { resume } from "../../engine/steer/steer.js";
import { openRun, type Run } from "../../engine/store/run.js";
import type { Hashed, MissionTask } from "../../formats/mission/record.js";
import type { GoalOptions } from "../goal/goal.js";
import { checksFor, survey } from "../goal/survey.js";
import { callTool } from "../tool.js";
import { openModel } from "./blind.js";
import { complete, finalAudit } from "./close.js";
import { withMission } from "./desk.js";
import type { Mission } from "./mission.js";
import { type Asked, deliverableOf, isUnderWay, nextMove } from "./moves.js";
import { type Charter, setUpWorktrees } from "./orders.js";
import { idsOf } from "./words.js";

export interface Orders extends Omit<GoalOptions, "protect" | "yes"> {
  missionId?: string;
  notify: (message: string) => void;
}

export interface CaptainOptions extends Orders {
  /** Works on the run until it can go no further, or `signal` pauses it. */
  drive: (run: Run, signal: AbortSignal | undefined) => Promise<void>;
}

export interface Ending {
  run: Run;
  completed: boolean;
  /** How it ended, or why it stopped and what to do. */
  report: string;
}

/** Refuses whatever can be refused for free, and lifts the mission's pauses. */
export async function prepare(site: Site, options: Orders): Promise<{ run: Run; charter: Charter }> {
  const { id, charter } = await withMission({ site }, options.missionId, async (mission) => ({
    id: mission.run.id,
    charter: await takeCommand(mission, options),
  }));
  const run = await openRun(site, id);
  await resume(run, { worker: charter.worker, budget: options.budget });
  return { run, charter };
}

export async function captain(site: Site, options: CaptainOptions): Promise<Ending> {
  const { run, charter } = await prepare(site, options);
  const { id } = run;
  const asked: Asked = { plans: new Set(), reviews: new Set() };
  for (;;) {
    const move = await withMission({ site }, id, (mission) => nextMove(mission, charter, asked));
    if ("stop" in move) return { run, completed: false, report: move.stop };
    if ("proof" in move) return { run, completed: true, report: await close(run, move.proof) };
    const leftMs = Math.ceil(move.until - site.clock());
    await options.drive(run, leftMs < LONGEST_TIMER_MS ? AbortSignal.timeout(Math.max(0, leftMs)) : undefined);
    if (site.clock() < move.until && (await withMission({ site }, id, isUnderWay))) {
      const { status, waiting } = await statusOf(run, false);
      const wait = waiting.find(({ cause }) => cause !== "host" && cause !== "process");
      const more = wait?.cause === "budget" ? (wait.next?.match(/ --budget \S+/g) ?? []).join("") : "";
      const report = lines(
        `Mission ${id} is ${status}${wait ? `: ${wait.reason}` : "."}`,
        `Next: belay mission run --mission-id ${id}${more}`,
      );
      return { run, completed: false, report };
    }
  }
}

async function takeCommand(mission: Mission, options: Orders): Promise<Charter> {
  const { run, ledger } = mission;
  const { site, id } = run;
  const { planner, check, notify } = options;
  // This only refuses a mission that has ended.
  await mission.change(() => {});
  const hosted = [...ledger.tasks.values()].filter(
    ({ status, unattended }) => !unattended && status !== "open" && status !== "rejected",
  );
  if (hosted.length > 0)
    throw refusal(
      `A host has worked on ${idsOf(hosted, hosted.length)}, in files that Belay's reviewers would not be shown. Finish mission ${id} there, or start another.`,
    );
  const { name: worker } = await openModel(run, options.worker);
  await openModel(run, planner ?? worker);
  // A check means nothing without a branch, and this says why there cannot be one.
  if (check?.length) await site.repository();
  const found = await survey(site, ledger.head.goals.join("\n"), worker, notify);
  const { checks, setup } = checksFor(site, found, options, notify);
  if (setup) await mission.change(() => setUpWorktrees(mission, setup));
  const line = checks.length === 1 ? checks[0] : checks.map((one) => `(${one})`).join(" && ");
  return { survey: found, worker, planner, check: line ? { line, given: check !== undefined } : undefined };
}

/** Through the same tools as any captain, which would refuse it as they would any other. */
async function close({ site, id: mission_id }: Run, proof: MissionTask): Promise<string> {
  const { path } = deliverableOf(proof) as Hashed;
  const mapping = proof.acceptance.map((_, criterionIndex) => ({
    criterionIndex,
    taskId: proof.id,
    evidencePaths: [path],
  }));
  await callTool(finalAudit, { site }, { mapping, mission_id });
  return lines(
    await callTool(complete, { site }, { report_path: path, mission_id }),
    `What it made is in .mission/${mission_id}/${path}.`,
  );
}
