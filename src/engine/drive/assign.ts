/** The job that a task needs next. All that it takes from the run is read now, inside the transaction. */
import type { JsonObject } from "../../base/json.js";
import { gateAhead } from "../../core/attempts.js";
import { reservation, usdLeft } from "../../core/budget.js";
import { awaitsTools } from "../../core/dialogues.js";
import type { Lease, Ref } from "../../core/records.js";
import type { Candidate, Task } from "../../core/state.js";
import type { CommandGate, Gate } from "../../plan/plan.js";
import type { ToolSpec, Turn } from "../../workers/tools/tool.js";
import type { Worker } from "../../workers/worker.js";
import type { Room } from "../../workspace/room.js";
import { holesOfGate } from "../evaluate/errands.js";
import { inputsOf, type TaskInputs } from "../evaluate/task-inputs.js";
import { authorOf, startingPoint } from "../files/branch.js";
import type { StepFunction } from "../site.js";
import type { Run } from "../store/run.js";
import { ask } from "./asking.js";
import { requestOf } from "./briefs.js";
import { commandsOf } from "./command-rules.js";
import { inWorkingFolder, runCommand, runGate } from "./commands.js";
import {
  type Assignment,
  callFunction,
  gateResult,
  type Job,
  type Perform,
  type Result,
  readData,
  TIMEOUT_MS,
} from "./jobs.js";

/** For the calls of one turn together. Each shell command has a deadline of its own as well. */
const TOOLS_MS = 60 * 60_000;

/** In a workspace a command is run on the change, on its base, and with its tests made to fail. */
const RUNS_OF_A_GATE = 3;

/** What has been set up for a task, outside the transaction. */
export interface Means {
  model?: { worker: Worker; name: string };
  tools?: ToolSpec[];
  /** A dry run starts no command, and supposes that a leased gate would pass. */
  rehearsing: boolean;
}

export async function assign(run: Run, task: Task, lease: Lease, means: Means): Promise<Assignment> {
  const { site } = run;
  const { step, candidate, dialogue } = task;
  const { action, schema, timeoutMs = means.model?.worker.timeoutMs ?? (dialogue ? TOOLS_MS : TIMEOUT_MS) } = step;
  // A step's own timeout is for the whole of an attempt, and a worker's for one call.
  const spentMs = step.timeoutMs === undefined ? 0 : (dialogue?.spentMs ?? 0);
  const as = (manner: Assignment["manner"], perform: Perform): Assignment => {
    return { lease, step: task.path, attempt: task.attempt, timeoutMs, spentMs, perform, manner };
  };
  if (candidate) {
    const gate = gateAhead(task, candidate) as Gate;
    const supposed: Perform = async () => gateResult(gate.kind, { result: "pass" });
    const job = as("gate", means.rehearsing ? supposed : await gateJob(run, task, gate));
    return step.access ? { ...job, timeoutMs: timeoutMs * RUNS_OF_A_GATE } : job;
  }
  if (action.verb === "call") {
    const given = await inputsOf(run, task.inputs, true);
    const manner = action.idempotent === false ? "effect" : "function";
    return as(manner, callFunction(site.functions[action.name] as StepFunction, given.with ?? {}));
  }
  const inputs = await inputsOf(run, task.inputs);
  const holes = inputs.holes ?? {};
  switch (action.verb) {
    case "read":
      return as("plain", readData(site, { confined: run.state.settings.confined, ...action }, holes));
    case "run": {
      const call = { command: action.command, holes, stdin: JSON.stringify(inputs.with ?? {}) };
      const perform = await placed(run, task, holes, (job, room) =>
        runCommand(room ?? inWorkingFolder(run), job, call, schema !== undefined),
      );
      return as(action.idempotent ? "plain" : "effect", perform);
    }
    case "tool": {
      const { toolStep } = await import("./tools.js");
      return as(action.idempotent ? "plain" : "effect", toolStep(site, action, inputs.with ?? {}, schema));
    }
    default:
      return as(
        "plain",
        await (awaitsTools(task) ? toolsJob(run, task, holes, means) : askJob(run, task, lease, inputs, means)),
      );
  }
}

async function askJob(run: Run, task: Task, lease: Lease, inputs: TaskInputs, means: Means): Promise<Perform> {
  const { worker, name } = means.model as NonNullable<Means["model"]>;
  const { step } = task;
  const request = requestOf(run.state, task, inputs);
  if (means.tools?.length) request.tools = means.tools;
  if (worker.agent) request.usdLeft = usdLeft(run.state, task);
  else if (task.dialogue) request.turns = await Promise.all(task.dialogue.turns.map((turn) => turnAt(run, turn)));
  lease.reserve = reservation(run.state, lease.lane, worker.ceiling(request));
  if (name !== lease.lane) lease.model = name;
  if (worker.agent) {
    const { askAgent } = await import("./tools.js");
    const kit = { site: run.site, offered: means.tools ?? [] };
    return placed(run, task, inputs.holes ?? {}, (job, room) => askAgent({ ...kit, room }, worker, step, request, job));
  }
  if (!step.access) return (job) => ask(worker, step, request, job);
  const change = startingPoint(run, task);
  return async (job) => ({ ...(await ask(worker, step, request, job)), change });
}

async function toolsJob(run: Run, task: Task, holes: JsonObject, { tools = [] }: Means): Promise<Perform> {
  const { turns, doubtful } = task.dialogue as NonNullable<Task["dialogue"]>;
  const { calls } = (await turnAt(run, turns.at(-1) as Ref)) as Extract<Turn, { role: "model" }>;
  const { serveCalls } = await import("./tools.js");
  return placed(run, task, holes, (job, room) =>
    serveCalls({ site: run.site, offered: tools, room, commands: commandsOf(task.step), doubtful }, calls, job),
  );
}

async function turnAt(run: Run, ref: Ref): Promise<Turn> {
  return (await run.values.load(ref)) as unknown as Turn;
}

/** Has `work` done in a worktree, if the step has access. */
async function placed(
  run: Run,
  task: Task,
  holes: JsonObject,
  work: (job: Job, room?: Room) => Promise<Result>,
): Promise<Perform> {
  const { access } = task.step;
  if (!access) return work;
  const workshop = await (await import("../files/workshop.js")).workshopOf(run);
  const [author, from] = [authorOf(task, holes), startingPoint(run, task)];
  return (job) =>
    workshop.attempt(author, { from, writes: access === "write", signal: job.signal }, (worktree) =>
      work(job, worktree.room(access)),
    );
}

export async function gateJob(run: Run, task: Task, gate: Gate): Promise<Perform> {
  if (task.step.access) return (await import("../files/gates.js")).gateJob(run, task, gate);
  const { command } = gate as CommandGate;
  const holes = await holesOfGate(run, task, gate as CommandGate);
  const stdin = await run.values.text((task.candidate as Candidate).output);
  return (job) => runGate(inWorkingFolder(run), job, { command, holes, stdin });
}
