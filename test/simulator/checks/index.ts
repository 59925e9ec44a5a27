/** All that the core keeps up as it goes equals what can be worked out from the tree. */
import type { Node, State } from "../../../src/core/state.js";
import { broken } from "../violation.js";

export function checkIndex(state: State, nodes: Map<string, Node>, check = "index"): void {
  const { index, drivers } = state;
  const sizes = { nodes: nodes.size, due: 0, leases: 0, timed: 0, queued: 0 };
  const queues = [...index.queues.values()];
  const leases = [];
  const agree = (what: string, node: Node, expected: unknown, found: boolean): void => {
    if (Boolean(expected) !== found) broken(check, `${node.path} is ${found ? "" : "not "}among the ${what}`);
    if (found) sizes[what]++;
  };
  for (const node of nodes.values()) {
    if (index.nodes.get(node.path) !== node) broken(check, `${node.path} is not among the nodes`);
    agree("due", node, node.due, index.due.has(node));
    if (node.kind === "scope") checkCounts(node, check);
    if (node.kind !== "task") continue;
    const { lease, wakeAt, due, hold, poll, errands, step } = node;
    const timer = Math.min(wakeAt ?? Infinity, lease?.expires ?? Infinity);
    if (timer < index.soonest) broken(check, `the timer of ${node.path} is earlier than the soonest`);
    if (lease) leases.push(lease);
    agree("timed", node, timer < Infinity, index.timed.has(node));
    agree("leases", node, lease, index.leases.get(lease?.token) === node);
    const queue = queues.find(({ tasks }) => tasks.has(node));
    agree(
      "queued",
      node,
      !due && !lease && !hold && !poll && !errands?.size && step.action.verb !== "wait",
      queue !== undefined,
    );
    if (queue && !node.errand && queue.lane !== laneFor(state, node))
      broken(check, `${node.path} is queued for ${queue.lane}`);
  }
  for (const what in sizes) {
    const size = what === "queued" ? queues.reduce((sum, { tasks }) => sum + tasks.size, 0) : index[what].size;
    if (size !== sizes[what]) broken(check, `the index has ${size} ${what}, and the tree ${sizes[what]}`);
  }
  for (const lane of [...index.active.keys(), ...leases.map(({ lane }) => lane)]) {
    if (index.active.get(lane) !== leases.filter((lease) => lease.lane === lane).length)
      broken(check, `the count of leases on ${lane} is wrong`);
  }
  for (const id in drivers) {
    if (drivers[id].leases !== leases.filter(({ actor }) => actor === id).length)
      broken(check, `the count of the leases of ${id} is wrong`);
  }
}

function laneFor({ settings }: State, { step, candidate, tier }): string {
  const { action, worker = settings.worker, escalate } = step;
  if (candidate || action.verb === "run") return ":command";
  if (action.verb === "ask") return tier === 0 ? worker : escalate[tier - 1];
  return action.verb === "call" ? `:call:${action.name}` : action.verb === "read" ? ":read" : ":person";
}

function checkCounts({ slots, live, unsettled, path }, check: string): void {
  let [started, settled] = [0, 0];
  for (const { node, outcome } of slots.values()) {
    if (node) started++;
    if (outcome) settled++;
  }
  if (live !== started || unsettled !== slots.size - settled) broken(check, `"${path}" has miscounted its steps`);
}
