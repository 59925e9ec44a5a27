/** Telling a person whether a fleet has the workers that a run needs. */
import { CALL_LANE } from "../../core/leases.js";
import type { PostgresJournal } from "../../journal/postgres/journal.js";
import { servedQueues } from "../../journal/postgres/roster.js";
import { REMOTE_VARIABLE } from "../../workspace/git/names.js";
import { isDriven } from "../drive/presence.js";
import { capabilitiesFlag, type Wait } from "../look/waits.js";
import type { Run } from "../store/run.js";
import { isModelLane, type Need, needIn, queuesOf, UPKEEP_LANE } from "./needs.js";

/** Whether a worker is there to move the run on, and a wait for each kind of work that none can take. */
export async function staffOf(run: Run): Promise<{ staffed: boolean; waits: Wait[] }> {
  const queues = [...queuesOf(run.state, run.site.clock()).keys()];
  const served = await servedQueues(await (run.site.journal as PostgresJournal).database());
  const work = queues.filter((queue) => needIn(queue).lane !== UPKEEP_LANE);
  // A process that follows the run does these itself.
  const isTaken = ({ home, lane }: Need): boolean =>
    (home !== undefined || (run.state.index.active.get(lane) ?? 0) > 0) && !isModelLane(lane) && isDriven(run);
  return {
    staffed: (work.length > 0 ? work : queues).some((queue) => served.has(queue)),
    waits: work
      .filter((queue) => !served.has(queue) && !isTaken(needIn(queue)))
      .map((queue) => waitFor(needIn(queue), run.id)),
  };
}

export function waitFor({ lane, capabilities, servers, clone, home }: Need, run: string): Wait {
  if (home) {
    const remote = clone ? `, with ${REMOTE_VARIABLE} set` : "";
    const reason = `a step must be done in the folder where the run began, whose .belay/home says ${home}${remote}`;
    return { cause: "process", reason, next: `belay resume ${run}` };
  }
  const lacks = [
    isModelLane(lane) && `the model ${lane} and its key`,
    lane.startsWith(CALL_LANE) && `the function "${lane.slice(CALL_LANE.length)}"`,
    ...servers.map((server) => `the MCP server ${server}`),
    capabilities.length > 0 && `the capabilities ${capabilities.join(", ")}`,
    clone && `the same folder in a clone of the repository, with ${REMOTE_VARIABLE}`,
  ].filter(Boolean);
  return {
    cause: "process",
    reason: `no worker can take a step${lacks.length > 0 ? ` that needs ${lacks.join(", and ")}` : ""}`,
    next: lane.startsWith(CALL_LANE)
      ? "engine.work(), in a program that has the function"
      : `belay worker${capabilitiesFlag(capabilities)}`,
  };
}
