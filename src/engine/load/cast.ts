/** The workers and tools that a plan calls on. */
import { BelayError } from "../../base/errors.js";
import { allSteps, checksOf } from "../../core/graph.js";
import { HOST_LANE } from "../../core/leases.js";
import type { Plan, Step } from "../../plan/plan.js";
import type { Worker } from "../../workers/worker.js";
import { commandsOf, whyNotHeld } from "../drive/command-rules.js";
import type { Site } from "../site.js";

/** Every worker that a plan can call on. */
export function workersOf(plan: Plan, fallback: string): string[] {
  const named = (step: Step): string[] =>
    step.action.verb === "ask" || ("computed" in step.action && !step.action.trusted)
      ? [
          ...(step.vote?.workers ?? [step.worker ?? fallback]),
          ...step.escalate,
          ...(("workers" in step.action && step.action.workers) || []),
        ]
      : [];
  // A check with no worker of its own goes to that of its step.
  const steps = allSteps(plan);

  const inheriting = new Set(
    steps.filter((step) => step.action.verb === "ask" && step.worker !== HOST_LANE).flatMap(checksOf),
  );
  return [...new Set(steps.filter((step) => step.worker !== undefined || !inheriting.has(step)).flatMap(named))];
}

/** For a look at a worker before a run begins. In a fleet this process need not be able to open it. */
export function previewWorker({ workers, database }: Site, name: string): Promise<Partial<Worker>> {
  return database ? workers.open(name).catch(() => ({})) : workers.open(name);
}

/** Finds a missing key or tool before anything is spent. Returns whether any of the workers is scripted. */
export async function openWorkersOf(site: Site, plan: Plan, fallback: string): Promise<boolean> {
  const tools = allSteps(plan).flatMap(({ action, tools = [] }) => (action.verb === "tool" ? action.name : tools));
  if (tools.length > 0) await (await site.mcp()).tools([...new Set(tools)]);
  for (const step of allSteps(plan).filter(commandsOf)) {
    for (const name of [step.worker ?? fallback, ...step.escalate]) {
      const problem = whyNotHeld(step, name === HOST_LANE ? { agent: true } : await previewWorker(site, name));
      if (problem) throw new BelayError("BAD_SETUP", `${name}: ${problem}`);
    }
  }
  // In a fleet it is the workers that have the keys.
  if (site.database) return false;
  const names = workersOf(plan, fallback).filter((name) => name !== HOST_LANE);
  return (await Promise.all(names.map((name) => site.workers.open(name)))).some((worker) => worker.scripted);
}
