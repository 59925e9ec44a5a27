/** What an unfinished run is waiting for, and the command that deals with each. */
import { own } from "../../base/json.js";
import { count, shellWord } from "../../base/words.js";
import { makerOf } from "../../core/checks.js";
import { CALL_LANE, driversAtWork, HOST_LANE, PERSON_LANE } from "../../core/leases.js";
import type { Queue, Stall, State, Task } from "../../core/state.js";
import { isWaiting } from "../../core/timers.js";
import { fill } from "../../plan/template.js";
import { inputsOf } from "../evaluate/task-inputs.js";
import type { Run } from "../store/run.js";

export interface Wait {
  cause: Stall["cause"] | "approval" | "host" | "unknown" | "gate" | "timer" | "amendment" | "process";
  reason: string;
  step?: string;
  /** An ISO time, if it will end by itself while a process is driving the run. */
  until?: string;
  next?: string;
}

/** Of each kind. */
const LISTED = 10;

/** `unserved` is the work that no worker of a fleet can take. */
export async function waitsOf(run: Run, driven: boolean, unserved: Wait[] = []): Promise<Wait[]> {
  const { state, id } = run;
  const resume = `belay resume ${id}`;
  const tasks = [...state.index.nodes.values()].filter((node) => node.kind === "task");
  const queues = [...state.index.queues.values()].filter((queue) => queue.tasks.size > 0);
  const queued = (lane: string): Task[] => queues.flatMap((queue) => (queue.lane === lane ? [...queue.tasks] : []));
  const waits: Wait[] = [];
  for (const [lane, { cause, reason, until, more = {} }] of Object.entries(state.stalls)) {
    if (queued(lane).length === 0 || (until !== undefined && until <= run.site.clock())) continue;
    const budget = Object.entries(more).map(([measure, amount]) => ` --budget ${measure}=${amount}`);
    const wait: Wait = {
      cause,
      reason: cause === "budget" || lane.startsWith(":") ? reason : `${lane}: ${reason}`,
      next: resume + budget.join(""),
    };
    waits.push(
      until === undefined ? wait : { ...wait, until: new Date(until).toISOString(), next: driven ? undefined : resume },
    );
  }
  for (const { path, hold, step } of tasks.filter((task) => task.hold).slice(0, LISTED)) {
    const target = `${id} ${shellWord(path)}`;
    const file = step.schema ? " --file OUTPUT.json" : "";
    waits.push(
      hold?.cause === "unknown"
        ? {
            cause: "unknown",
            step: path,
            reason:
              step.access === "write"
                ? `${path}: ${hold.reason}. Run it again if that is safe, or reject it`
                : `${path}: ${hold.reason}. If it did, say so with \`belay approve ${target}${file}\`; if not, run it again`,
            next: `belay retry ${target}`,
          }
        : {
            cause: "gate",
            step: path,
            reason: `${path}: its gate could not check the answer, which is kept: ${hold?.reason}`,
            next: resume,
          },
    );
  }
  for (const task of queued(PERSON_LANE).slice(0, LISTED)) {
    const next = `belay approve ${id} ${shellWord(task.path)}`;
    waits.push({
      cause: "approval",
      step: task.path,
      reason: `${task.path} needs a person's approval: ${await questionOf(run, task)}`,
      next,
    });
  }
  const hosted = queued(HOST_LANE).length;
  const leased = state.index.active.get(HOST_LANE) ?? 0;
  if (hosted + leased > 0) {
    const reason = `the host has ${count(hosted, "step")} to claim${leased > 0 ? ` and ${leased} to submit` : ""}`;
    const wanted = queues.find((queue) => queue.lane === HOST_LANE)?.capabilities ?? [];
    const next = `belay next ${id}${capabilitiesFlag(wanted)}`;
    waits.push(
      hosted > 0 && queued(HOST_LANE).every((task) => makerOf(task) !== undefined)
        ? {
            cause: "host",
            reason: `${reason}, checking work that the same actor may not check`,
            next: `${next} --actor ANOTHER-NAME`,
          }
        : { cause: "host", reason, next },
    );
  }
  for (const { path, wakeAt } of tasks
    .filter((task) => task.step.action.verb === "wait" && task.wakeAt)
    .slice(0, LISTED)) {
    const until = new Date(wakeAt as number).toISOString();
    waits.push({ cause: "timer", step: path, reason: `${path} is waiting`, until, next: driven ? undefined : resume });
  }
  const idle = queues.find((queue) => isWork(state, queue));
  if (unserved.length > 0) waits.push(...unserved);
  else if (!driven && (idle || state.index.due.size > 0 || driversAtWork(state))) waits.push(unattended(run, idle));
  if (state.root.plan.open && !state.closed && state.root.unsettled === 0) {
    waits.push({
      cause: "amendment",
      reason: "the plan is open, and waits to be amended or closed",
      next: `belay close ${id}`,
    });
  }
  const { keeper } = state.settings;
  return waits.map((wait) =>
    keeper && (wait.cause === "host" || wait.cause === "amendment") ? { ...wait, next: keeper } : wait,
  );
}

/** Whether a driver has anything to do or to sit out. */
export function hasWork(state: State): boolean {
  const { due, queues } = state.index;

  return (
    due.size > 0 ||
    isWaiting(state) ||
    driversAtWork(state) ||
    [...queues.values()].some((queue) => isWork(state, queue))
  );
}

function isWork(state: State, { lane, tasks }: Queue): boolean {
  const stall = own(state.stalls, lane);
  return (
    tasks.size > 0 && lane !== HOST_LANE && lane !== PERSON_LANE && (stall === undefined || stall.until !== undefined)
  );
}

function unattended({ id, state, site }: Run, queue: Queue | undefined): Wait {
  const name = queue?.lane.startsWith(CALL_LANE) ? queue.lane.slice(CALL_LANE.length) : undefined;
  if (name !== undefined && !own(site.functions, name)) {
    return {
      cause: "process",
      reason: `it calls the function "${name}", so it must be resumed by a program that has it: engine.resume("${id}")`,
    };
  }
  const wanted = queue?.capabilities ?? [];
  const reason =
    Object.keys(state.drivers).length > 0
      ? "the process that was working on it has died"
      : wanted.every((capability) => site.capabilities.includes(capability))
        ? "it has work left, and no process is doing it"
        : `a step needs these capabilities: ${wanted.join(", ")}`;
  return { cause: "process", reason, next: `belay resume ${id}${capabilitiesFlag(wanted)}` };
}

export function capabilitiesFlag(capabilities: string[]): string {
  return capabilities.length === 0 ? "" : ` --capabilities ${shellWord(capabilities.join(","))}`;
}

async function questionOf(run: Run, { step: { action }, inputs }: Task): Promise<string> {
  const { holes = {} } = await inputsOf(run, inputs);
  return action.verb === "approve" ? run.reason(fill(action.text, holes)) : "";
}
