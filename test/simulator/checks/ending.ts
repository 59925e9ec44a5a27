/** A run that has ended leaves nothing behind, and a new process finds in the log all that happened. */
import { statusOf } from "../../../src/engine/look/status.js";
import { broken } from "../violation.js";
import type { World } from "../world.js";
import { checkSame } from "./replay.js";

export async function checkEnding(world: World): Promise<void> {
  const { audit, storage, coverage } = world;
  const run = await world.open();
  checkSame(audit.state, run.state, "the state that a new process loads");
  const { status, reason } = await statusOf(run);
  coverage.count(`run ${status}`);
  if (status === "failed" && !reason) broken("endings", "the run has failed, and does not say why");
  if (run.state.index.nodes.size > 1) broken("endings", `the run is ${status} with steps still live`);
  const history = audit.history();
  const textOf = (artifact) => {
    if (artifact === undefined || artifact.hash) return artifact ? storage.text(artifact) : "null";
    const items = history.filter(({ list }) => list === artifact.list);
    const accepted = (at) => items.find(({ index, status }) => index === at && status === "accepted")?.output;
    return `[${Array.from({ length: artifact.count }, (_, at) => textOf(accepted(at)))}]`;
  };
  for (const { path, status, output } of history) {
    if (status === "accepted" && (await run.values.text(output)) !== textOf(output))
      broken("answers kept", `the artifact of ${path} does not read back as it was accepted`);
  }
}
