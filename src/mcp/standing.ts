/** Where a run stands, told to an agent: its own next move, or what it must ask of the user. */
import { setTimeout as sleep } from "node:timers/promises";
import type { Json } from "../base/json.js";
import { grouped } from "../base/words.js";
import { makerOf } from "../core/checks.js";
import { HOST_LANE } from "../core/leases.js";
import { isStalled } from "../core/outages.js";
import type { Task } from "../core/state.js";
import { isWorkedOn } from "../engine/drive/presence.js";
import { type RunStatus, statusOf } from "../engine/look/status.js";
import { hasWork } from "../engine/look/waits.js";
import type { Run } from "../engine/store/run.js";

const POLL_MS = 100;
const LISTED = 20;
/** Of one value in a reply, which the agent pays for in every later prompt. */
const SHOWN_CHARACTERS = 20_000;

/** What the agent can do for the run without the user, if anything. */
export function moveOf(run: Run, { waiting }: RunStatus, actor: string): string | undefined {
  const { state } = run;
  if (state.status !== "running") return undefined;
  const held = heldBy(run, actor)[0];
  if (held) return `Finish ${held.path} and call belay_submit, or give it back with belay_lease.`;
  const open = claimable(run, actor);
  if (open)
    return `Call belay_next${open.length > 0 ? ` with the capabilities ${open.join(", ")}, if you have them` : ""}.`;
  if (waiting.some(({ cause, next }) => cause === "process" && next === `belay resume ${run.id}`))
    return 'Call belay_steer with the action "resume".';
  const working = Object.values(state.drivers).some(({ leases }) => leases > 0);
  if (isWorkedOn(run) && hasWork(state) && (working || waiting.length === 0))
    return "Belay is working on it. Call belay_status with wait_seconds.";
  return undefined;
}

function heldBy({ state }: Run, actor: string): Task[] {
  return [...state.index.leases.values()].filter(({ lease }) => lease?.lane === HOST_LANE && lease.actor === actor);
}

/** The capabilities of a step that the actor could claim, the fewest first. */
export function claimable({ state, site }: Run, actor: string): string[] | undefined {
  if (isStalled(state, HOST_LANE, site.clock())) return undefined;
  return [...state.index.queues.values()]
    .filter(({ lane, tasks }) => lane === HOST_LANE && [...tasks].some((task) => makerOf(task) !== actor))
    .map(({ capabilities }) => capabilities)
    .sort((a, b) => a.length - b.length)[0];
}

export async function standingOf(run: Run, actor: string): Promise<Record<string, unknown>> {
  const found = await statusOf(run);
  const { status, result, reason, usage, steps, waiting, branch, scripted } = found;
  const notable = steps.filter((step) => step.status !== "accepted" && step.status !== "waiting");
  const holding = heldBy(run, actor).map(({ path, lease }) => ({ step: path, token: lease?.token }));
  return {
    run: run.id,
    status,
    ...(status === "done" && { result: bounded(result, `belay status ${run.id} --json`) }),
    ...(reason && { reason }),
    accepted: `${steps.filter((step) => step.status === "accepted").length} of ${steps.length} steps`,
    ...(notable.length > 0 && { steps: notable.slice(0, LISTED).map(({ round: _round, ...step }) => step) }),
    ...(waiting.length > 1 && { waiting: waiting.map((wait) => wait.reason) }),
    ...(holding.length > 0 && { holding }),
    ...(usage.calls > 0 && { calls: usage.calls, usd: usage.usd }),
    ...(scripted && { scripted }),
    ...(branch && branch.head !== branch.base && { branch: branch.name }),
    next: nextOf(run, found, actor),
  };
}

function nextOf(run: Run, found: RunStatus, actor: string): string | undefined {
  const { status, waiting, branch, next } = found;
  const { keeper } = run.state.settings;
  if (keeper) return status === "done" ? undefined : `It has tools of its own: use the one for \`${keeper}\`.`;
  if (status === "failed")
    return 'Tell the user why. If the cause is mended, call belay_steer with the action "retry".';
  if (status === "cancelled") return `Only the user can take it up again, with \`${next}\`.`;
  if (status === "done")
    return branch && branch.head !== branch.base
      ? `The user can take the changes with \`belay apply ${run.id}\`.`
      : undefined;
  const move = moveOf(run, found, actor);
  const [wait] = waiting;
  if (move || !wait) return move;
  if (wait.until)
    return `It goes on at ${wait.until}${wait.next ? ', if you call belay_steer with the action "resume"' : ""}.`;
  if (wait.cause === "host")
    return "Another session has the step, or must take it: you may not check your own work. Tell the user.";
  return `This is for the user to decide. Tell them why it waits${wait.next ? `, and that they can run \`${wait.next}\`` : ""}. Do not run that yourself.`;
}

export function bounded(value: Json, command: string): Json {
  const text = JSON.stringify(value);
  if (text.length <= SHOWN_CHARACTERS) return value;
  return {
    start: text.slice(0, SHOWN_CHARACTERS),
    cut: `It has ${grouped(text.length)} characters. \`${command}\` prints them all.`,
  };
}

/** Follows the run until `isReady`, for no longer than `ms`. */
export async function awaitRun(run: Run, ms: number, isReady: () => boolean): Promise<void> {
  for (const end = performance.now() + ms; !isReady() && performance.now() < end; await run.catchUp())
    await sleep(POLL_MS);
}

/** Nothing more will happen unless someone acts. */
export function isAtRest(run: Run): boolean {
  const { state } = run;
  return state.status !== "running" || !hasWork(state) || !isWorkedOn(run);
}
