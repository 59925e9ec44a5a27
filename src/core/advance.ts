/**
 * The pure core: `advance` is all that changes a run. It is deterministic and does no I/O. It updates the state that
 * it is handed, and an event that does not fit that state is a bug in the caller.
 */
import { invariant } from "../base/errors.js";
import type { Step } from "../plan/plan.js";
import { amend } from "./amend.js";
import { fail, offer } from "./attempts.js";
import { book, DEFAULT_BUDGET, openAccount } from "./budget.js";
import { beginCourse, noteEffects, noteOpened, takeReading } from "./course.js";
import type { Event, Opened, Started } from "./events.js";
import { finish, route } from "./flow.js";
import { beginLease, chargeWorker, dequeue, enqueue, isOpen, leaseMsOf } from "./leases.js";
import { openLoop, untilTested } from "./loops.js";
import { addNode, setDue } from "./nodes.js";
import { stall } from "./outages.js";
import { itemPath } from "./paths.js";
import { pick } from "./polls.js";
import { conclude, flawsOf, openScope } from "./scopes.js";
import { type Due, type Effect, emptyIndex, type Loop, type Node, type Scope, type State, type Task } from "./state.js";
import { openTask, submit } from "./tasks.js";
import { fireTimers, inOrder, interruptAll, leave, passTime } from "./timers.js";

/** The root plan stands where a nested one would, under a step that adds nothing. */
export const ROOT_STEP: Step = {
  id: "",
  hash: "",
  briefHash: "",
  action: { verb: "use", computed: { source: null, names: [] } },
  uses: [],
  needs: [],
  gates: [],
  attempts: 1,
  escalate: [],
  capabilities: [],
};

export function begin({ plan, source, inputs, settings, budget, scripted }: Started, now: number): State {
  const state: State = {
    status: "running",
    root: undefined as never,
    settings: { ...settings },
    source,
    revision: 1,
    artifactChanges: 0,
    scripted,
    startedAt: now,
    now,
    workedMs: 0,
    account: openAccount({ ...DEFAULT_BUDGET, ...plan.budget, ...budget }, 0),
    workers: {},
    steps: {},
    overruns: {},
    stalls: {},
    drivers: {},
    tally: {
      accepted: 0,
      kept: 0,
      failed: 0,
      escalations: 0,
      votes: { decided: 0, split: 0, samples: 0 },
      refusals: {},
    },
    course: beginCourse(now),
    index: emptyIndex(),
  };
  const birth = { path: "", name: "", step: ROOT_STEP, parent: undefined, index: undefined, keep: undefined };
  state.root = Object.assign(addNode(state, birth, "inputs") as Scope, { plan, inputs });
  setDue(state, state.root, undefined);
  openScope(state, state.root);
  conclude(state, state.root);
  return state;
}

export function advance(state: State, event: Event, now: number): Effect[] {
  const effects: Effect[] = [];
  state.index.effects = effects;
  takeReading(state, now);
  passTime(state, now);
  apply(state, event);
  noteEffects(state, effects);
  return effects;
}

function apply(state: State, event: Event): void {
  switch (event.type) {
    case "keyed": {
      const item = takeDue(state, event.path, "key");
      state.index.nodes.delete(item.path);
      item.path = itemPath(item.parent as Loop, event.key);
      state.index.nodes.set(item.path, item);
      setDue(state, item, "inputs");
      break;
    }
    case "opened":
      open(state, takeDue(state, event.path, "inputs"), event);
      break;
    case "skipped":
      finish(state, takeDue(state, event.path, "inputs"), {
        status: "skipped",
        reason: event.reason,
        redo: event.unfinished,
      });
      break;
    case "tested": {
      const loop = takeDue(state, event.path, "until") as Loop;
      finish(state, loop, untilTested(state, loop, event.holds, event.signature));
      break;
    }
    case "concluded": {
      const scope = takeDue(state, event.path, "result") as Scope;
      finish(state, scope, {
        status: "accepted",
        artifact: event.result,
        inputs: event.trace ? { json: `"${event.trace}"` } : undefined,
        ...flawsOf(scope),
      });
      break;
    }
    case "routed": {
      const node = takeDue(state, event.path, "verdict");
      invariant(node.outcome, `${node.path} has ended before it is routed`);
      route(state, node, node.outcome, event);
      break;
    }
    case "picked":
      pick(state, takeDue(state, event.path, "pick") as Task, event.index);
      break;
    case "faulted":
      fault(state, nodeAt(state, event.path), event.reason);
      break;
    case "claimed": {
      const task = nodeAt(state, event.path);
      invariant(task.kind === "task" && (isOpen(task) || task.hold?.cause === "unknown"), `${task.path} is open`);
      task.hold = undefined;
      beginLease(state, task, event.lease);
      if (event.scripted) state.scripted = true;
      break;
    }
    case "renewed": {
      const task = leased(state, event.token);
      task.lease = { ...task.lease, expires: event.expires };
      state.index.soonest = Math.min(state.index.soonest, event.expires);
      break;
    }
    case "submitted": {
      const task = leased(state, event.token);
      submit(state, task, task.lease, event);
      break;
    }
    case "charged":
      book(state.account.unconfirmed, event.reserve, -1);
      book(state.account.spent, event.usage, 1);
      chargeWorker(state, event.lane, event.usage, event.reserve);
      break;
    case "stalled":
      stall(state, event.lane, { cause: event.cause, reason: event.reason, more: event.more, tries: 0, waitedMs: 0 });
      break;
    case "joined":
      state.drivers[event.driver] = {
        holder: event.holder,
        expires: state.now + leaseMsOf(state),
        leases: 0,
        ...(event.worker && { worker: true }),
      };
      break;
    case "beat": {
      const driver = state.drivers[event.driver];
      invariant(driver, `driver ${event.driver} has joined`);
      driver.expires = state.now + leaseMsOf(state);
      break;
    }
    case "left":
      leave(state, event.driver);
      break;
    case "ticked":
      fireTimers(state);
      break;
    case "branched":
      state.branch = { base: event.base, head: event.head ?? event.base };
      if (state.settings.fleet)
        state.settings = { ...state.settings, fleet: { ...state.settings.fleet, clone: event.clone } };
      break;
    case "resumed":
      resume(state, event);
      break;
    case "freed": {
      const task = nodeAt(state, event.path);
      invariant(task.kind === "task" && task.hold, `${task.path} is held`);
      task.hold = undefined;
      offer(state, task);
      break;
    }
    case "amended":
      amend(state, event);
      break;
    case "closed":
      state.closed = true;
      finish(state, state.root, conclude(state, state.root));
      break;
    case "cancelled":
      interruptAll(state, state.index.leases.values());
      if (state.status === "running") state.status = "cancelled";
      break;
  }
}

function open(state: State, node: Node, event: Opened): void {
  node.inputs = event.inputs;
  noteOpened(state, node, event.plan);
  if (node.kind === "task") {
    openTask(state, node, event);
  } else if (node.kind === "loop") {
    invariant(event.items, `${node.path} is opened with its items`);
    finish(state, node, openLoop(state, node, event.items));
  } else {
    node.plan = event.plan ?? node.plan;
    if (node.plan.budget) node.account = openAccount(node.plan.budget, state.workedMs);
    openScope(state, node);
    finish(state, node, conclude(state, node));
  }
}

function fault(state: State, node: Node, reason: string): void {
  const outcome = { status: "failed", reason, root: node.path || "result" } as const;
  const routing = node.due === "verdict";
  if (node.kind === "task" && isOpen(node)) dequeue(state, node);
  setDue(state, node, undefined);
  if (node.kind === "task") fail(state, node, "failed", reason);
  else finish(state, node, outcome);
  // What could not be routed as a success is routed as a failure, which takes no expression.
  if (routing) route(state, node, outcome);
}

/** Lifts every pause that a person may have dealt with. A quota's wait stands, unless the worker is changed. */
function resume(state: State, { worker, budget, keyVariables }: Extract<Event, { type: "resumed" }>): void {
  if (state.status === "cancelled") state.status = "running";
  state.account.budget = { ...state.account.budget, ...budget };
  for (const [lane, { until }] of Object.entries(state.stalls)) if (until === undefined) delete state.stalls[lane];
  const tasks = inOrder([...state.index.nodes.values()].filter((node) => node.kind === "task"));
  const requeued = worker === undefined ? [] : [...state.index.queues.values()].flatMap((queue) => [...queue.tasks]);
  for (const task of requeued) dequeue(state, task);
  state.settings.worker = worker ?? state.settings.worker;
  state.settings.keyVariables = keyVariables ?? state.settings.keyVariables;
  for (const task of tasks.filter(({ hold }) => hold?.cause === "gate")) {
    task.hold = undefined;
    requeued.push(task);
  }
  for (const task of requeued) enqueue(state, task);
}

function nodeAt(state: State, path: string): Node {
  const node = state.index.nodes.get(path);
  invariant(node, `${path} is live`);
  return node;
}

function takeDue(state: State, path: string, due: Due): Node {
  const node = nodeAt(state, path);
  invariant(node.due === due, `the ${due} of ${path} is due`);
  setDue(state, node, undefined);
  return node;
}

function leased(state: State, token: string): Task & { lease: NonNullable<Task["lease"]> } {
  const task = state.index.leases.get(token);
  invariant(task?.lease, `the token ${token} is that of a current lease`);
  return task as Task & { lease: NonNullable<Task["lease"]> };
}
