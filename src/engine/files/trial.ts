import { BelayError } from "../../base/errors.js";
import { allSteps } from "../../core/graph.js";
import type { Plan } from "../../plan/plan.js";
import type { Notice } from "../../workers/worker.js";
import { commandGatesOf, specFrom } from "./commands.js";
import { SETUP_MS, type Workshop } from "./workshop.js";

/** Shows, before anything is spent, that a worktree can be set up and that the commands can start in one. */
export async function tryGates(workshop: Workshop, plan: Plan, notify: (notice: Notice) => void): Promise<void> {
  const { base, workspace, commands } = workshop;
  const signal = AbortSignal.timeout(SETUP_MS);
  if (workspace.setup) notify({ message: `Setting up a worktree: ${workspace.setup.written}` });
  await workshop.trySetup(base, signal);
  const tried = new Set<string>();
  for (const step of allSteps(plan).filter(({ access }) => access)) {
    for (const gate of commandGatesOf(step)) {
      if (gate.holes || tried.has(gate.command.written)) continue;
      const { written } = gate.command;
      tried.add(written);
      notify({ message: `Trying the gate on your files as they are: ${written}` });
      const problem = await commands.tryOn(specFrom(step, gate), base, signal);
      if (problem === undefined) continue;
      throw new BelayError(
        "BAD_SETUP",
        `The gate of step ${step.id} cannot run, so nothing was started: ${await workshop.conceal(problem)}\nMend the command, or install what it needs with \`workspace: { setup: ... }\` in a plan, or with --setup. If the work is to make that program, write \`test -x PROGRAM && PROGRAM\`.`,
      );
    }
  }
}
