/** A worker's tools. A claim is the engine's lease, whose token stays with Belay: the worker's name stands for it. */
import { isDeepStrictEqual } from "node:util";
import { z } from "zod";
import { BelayError, refusal } from "../../base/errors.js";
import { grouped, isoTime, lines } from "../../base/words.js";
import { HOST_LANE } from "../../core/leases.js";
import type { Lease } from "../../core/records.js";
import type { Task } from "../../core/state.js";
import { report } from "../../engine/drive/reports.js";
import { lease } from "../../engine/steer/protocol.js";
import {
  type Attempt,
  CAPTAIN,
  type Hashed,
  isDelegated,
  isUrl,
  type MissionTask,
  same,
} from "../../formats/mission/record.js";
import { missingEvidence } from "../../formats/mission/rules.js";
import { defineTool } from "../tool.js";
import { lackingArtifacts } from "./blackboard.js";
import { briefOf, describeTask, waitsFor } from "./describe.js";
import { withMission } from "./desk.js";
import { isEmpty } from "./evidence.js";
import type { Mission } from "./mission.js";
import { requireDelegation } from "./plan.js";
import { afterSubmission, runCheck } from "./review.js";
import { bullets, first, LISTED, limit, name, names, newId, ofMission, ofTask, path, remark } from "./words.js";

const LONGEST_LEASE_SECONDS = 30 * 86_400;
const leaseSeconds = z.number().positive().max(LONGEST_LEASE_SECONDS).default(7200);
const worker = name.describe("Who holds the lease, as mission_claim said.");

export const ready = defineTool({
  name: "mission_ready",
  description: "List the tasks that can be claimed now.",
  input: z.strictObject({
    capabilities: names.optional().describe("Only tasks that need no others."),
    limit,
    ...ofMission,
  }),
  run: (context, { capabilities = [], limit = LISTED, mission_id }) =>
    withMission(context, mission_id, async (mission) => {
      const { ledger, run } = mission;
      const stopped = run.state.status === "running" ? ledger.spent(run.site.clock()) : "it has ended";
      if (stopped) return `Ready queue width=0\nThe mission takes no new work: ${stopped}.`;
      const [claimable, waiting] = [
        { width: 0, lines: [] as string[] },
        { width: 0, lines: [] as string[] },
      ];
      for (const { lane, urgent, tasks } of run.state.index.queues.values()) {
        const taskOf = ({ path }: Task): MissionTask => ledger.tasks.get(path) as MissionTask;
        // The tasks of one queue all need the same things.
        const [sample] = lane === HOST_LANE && !urgent ? first(tasks, 1).map(taskOf) : [];
        if (!sample || (capabilities.length > 0 && !sample.capabilities.every((one) => capabilities.includes(one))))
          continue;
        const lacking = await lackingArtifacts(mission, sample);
        const list = lacking.length > 0 ? waiting : claimable;
        const lack = lacking.length > 0 ? ` (lacks ${lacking.join(", ")})` : "";
        list.width += tasks.size;
        list.lines.push(
          ...first(tasks, limit - list.lines.length).map((task) => describeTask(mission, taskOf(task)) + lack),
        );
      }
      return lines(
        `Ready queue width=${claimable.width}`,
        bullets(claimable.lines, claimable.width, "Raise limit for more."),
        waiting.width > 0 && [
          `Waiting for artifacts: ${grouped(waiting.width)}`,
          ...bullets(waiting.lines, waiting.width),
        ],
      );
    }),
});

export const claim = defineTool({
  name: "mission_claim",
  description: "Take a ready task under a lease. Renew it with mission_heartbeat, or it is reclaimed.",
  input: z.strictObject({
    ...ofTask,
    assignee: name.optional().describe("Who answers for it. The default is the planned one, or else the worker."),
    worker: name.optional().describe("Who holds the lease. The default is the assignee given here, or else captain."),
    capabilities: names.default([]),
    lease_seconds: leaseSeconds,
  }),
  run: (context, args) =>
    withMission(context, args.mission_id, async (mission) => {
      const lacking = await lackingArtifacts(mission, mission.task(args.task_id));
      return mission.spend(async () => {
        const task = mission.task(args.task_id);
        const { id, reservedFor } = task;
        const worker = args.worker ?? args.assignee ?? CAPTAIN;
        const assignee = args.assignee ?? reservedFor ?? worker;
        const node = claimable(mission, task);
        if (reservedFor && !same(reservedFor, assignee))
          throw refusal(`${id} is planned for ${reservedFor}. Claim it as that assignee, or take another.`);
        requireDelegation(id, task.kind, assignee);
        const missing = task.capabilities.filter((one) => !args.capabilities.includes(one));
        if (missing.length > 0)
          throw refusal(
            `${id} needs capabilities that were not offered: ${missing.join(", ")}. Offer them if you have them, or take another.`,
          );
        if (lacking.length > 0)
          throw refusal(
            `${id} needs artifacts that the blackboard lacks: ${lacking.join(", ")}. Take another until they are published.`,
          );
        const { expires } = lease(mission.run, node, HOST_LANE, worker, expiryOf(mission, args.lease_seconds));
        await mission.note({ event: "task-claimed", taskId: id, assignee, worker, expiresAt: expires });
        return lines(
          `Claimed ${id} for worker ${worker}, until ${isoTime(expires)}.`,
          briefOf(mission, task),
          `When it is done, call mission_submit with worker "${worker}", its evidence and its outcome.`,
        );
      });
    }),
});

function claimable(mission: Mission, task: MissionTask): Task {
  const { id, status, leaseBlocked, blockedReason, claimedBy } = task;
  if (leaseBlocked && status === "open")
    throw refusal(
      `${id} is blocked (${blockedReason}). The captain can reopen it with mission_update_task, or replace it.`,
    );
  if (status === "active")
    throw refusal(
      `${id} is not open: it is active, held by ${claimedBy}. If that claim was yours, go on with it; mission_context has its brief. Or else take another from mission_ready.`,
    );
  if (status !== "open") throw refusal(`${id} is not open: it is ${status}. Take another from mission_ready.`);
  const node = mission.nodeOf(task);
  if (node === undefined)
    throw refusal(
      `${id} has dependencies that are not accepted: ${waitsFor(mission, task)}. Take another from mission_ready.`,
    );
  return node;
}

/** No lease outlasts the mission's hours. */
function expiryOf({ run, ledger }: Mission, seconds: number): number {
  return Math.ceil(Math.min(run.now + seconds * 1000, ledger.deadline));
}

function leaseOf(mission: Mission, task: MissionTask, worker: string): Lease {
  const held = task.status === "active" ? mission.nodeOf(task)?.lease : undefined;
  if (held && same(held.actor, worker)) return held;
  const why = held ? `holder is ${held.actor}` : `${task.id} is not active, but ${task.status}`;
  throw new BelayError(
    "STALE_LEASE",
    `claim lost: ${why}. Nothing was saved. Stop work on it, and claim a task from mission_ready.`,
  );
}

export const heartbeat = defineTool({
  name: "mission_heartbeat",
  description: "Renew a lease.",
  input: z.strictObject({ ...ofTask, worker, lease_seconds: leaseSeconds }),
  run: (context, { task_id, worker, lease_seconds, mission_id }) =>
    withMission(context, mission_id, (mission) =>
      mission.change(async () => {
        const task = mission.task(task_id);
        const { token } = leaseOf(mission, task, worker);
        const expires = expiryOf(mission, lease_seconds);
        mission.run.emit({ type: "renewed", token, expires });
        await mission.note({ event: "task-heartbeat", taskId: task.id, worker, expiresAt: expires });
        return `The lease on ${task.id} now lasts until ${isoTime(expires)}.`;
      }),
    ),
});

export const release = defineTool({
  name: "mission_release",
  description: "Give back a task that you cannot finish.",
  input: z.strictObject({ ...ofTask, worker }),
  run: (context, { task_id, worker, mission_id }) =>
    withMission(context, mission_id, (mission) =>
      mission.change(async () => {
        const task = mission.task(task_id);
        await report(mission.run, leaseOf(mission, task, worker), { kind: "released" });
        await mission.note({ event: "task-released", taskId: task.id, worker });
        return `Released ${task.id}. It is open again.`;
      }),
    ),
});

const OUTCOMES = /^(success|partial|failed|unknown)$/i;
const evidenceItem = z.union([path, z.strictObject({ path, kind: name.optional(), description: remark })]);

export const submit = defineTool({
  name: "mission_submit",
  description:
    "Hand in a task with its evidence, which must not change afterwards. Its checkCommand is run, and rejects it if it fails.",
  input: z.strictObject({
    ...ofTask,
    worker,
    evidence: z
      .array(evidenceItem)
      .min(1)
      .max(1000)
      .describe("Files or folders, from the mission's folder or the working folder. URLs may be added."),
    result: remark,
    outcome: name.optional().describe("success, partial, failed or unknown. Only success can complete a mission."),
  }),
  isFailure: (reply) => /^Submitted \S+: rejected/.test(reply),
  async run(context, { task_id, worker, evidence: given, result, outcome, mission_id }) {
    const id = await withMission(context, mission_id, async (mission) => {
      const { run, files } = mission;
      const task = mission.task(task_id);
      const earlier = same(task.claimedBy, worker) ? task.attempts.at(-1) : undefined;
      if (!earlier) leaseOf(mission, task, worker);
      const [evidence, evidenceHashes]: [Attempt["evidence"], Hashed[]] = [[], []];
      for (const item of given) {
        const { path, kind, description = "" } = typeof item === "string" ? { path: item } : item;
        const file = isUrl(path) ? undefined : await files.hashed(path);
        if (file) evidenceHashes.push(file);
        evidence.push({ path: file?.path ?? path, kind: kind ?? (file ? "file" : "url"), description });
      }
      if (evidenceHashes.length === 0)
        throw refusal("A URL cannot be checked. Save what it shows in a file, and submit that too.");
      if (evidenceHashes.every(isEmpty))
        throw refusal("That evidence is empty, so nothing was saved. Submit files that show the work.");
      const said = {
        result: result || null,
        outcome: outcome?.replace(OUTCOMES, (word) => word.toLowerCase()) ?? null,
      };
      // A worker that never heard the reply asks again.
      if (earlier && task.status !== "active") {
        if (earlier.outcome === said.outcome && isDeepStrictEqual(earlier.receipt.evidenceHashes, evidenceHashes))
          return run.id;
        throw refusal(
          lines(
            `${task.id} has been submitted, and that cannot be changed. Nothing was saved.`,
            afterSubmission(mission, task),
          ),
        );
      }
      requireMethodCard(task, evidence);
      await mission.change(async () => {
        const made = { attemptId: newId("a", run.now), at: run.now };
        const attempt: Attempt = {
          ...made,
          assignee: task.assignee,
          evidence,
          ...said,
          receipt: { ...made, evidenceHashes },
        };
        await report(run, leaseOf(mission, task, worker), { kind: "output", value: attempt });
        await mission.note({ event: "task-submitted", taskId: task.id, attempt });
      });
      return run.id;
    });
    await runCheck(context, id, task_id);
    return withMission(context, id, (mission) => {
      const task = mission.task(task_id);
      const missing = task.status === "needs_review" ? missingEvidence(task) : [];
      return lines(
        `Submitted ${task.id}: ${task.status}.`,
        missing.length > 0 && `It cannot pass: its evidence lacks ${missing.join(", ")}.`,
        afterSubmission(mission, task),
      );
    });
  },
});

function requireMethodCard({ id, kind, scrutinyLevel }: MissionTask, evidence: Attempt["evidence"]): void {
  if (
    scrutinyLevel !== "high" ||
    !isDelegated(kind) ||
    kind === "review" ||
    /method-card/i.test(JSON.stringify(evidence))
  )
    return;
  throw refusal(
    `${id} is under high scrutiny. Write method-card.md, on the method that you chose and why, and add it to the evidence.`,
  );
}
