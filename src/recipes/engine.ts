import { Engine as Core, type Watch } from "../engine/engine.js";
import type { EngineOptions } from "../engine/site.js";
import type { RunStatus } from "../engine/status.js";
import type { GoalOptions } from "./goal/goal.js";

export async function openEngine(options: EngineOptions = {}): Promise<Engine> {
  return new Engine(options);
}

/** The engine with its recipes. Each only makes a plan, and is loaded on first use. */
export class Engine extends Core {
  /** Plans, audits, runs and verifies a goal. Without `yes` it pauses for the step `confirm` to be approved. */
  async do(goal: string, options: GoalOptions & Watch & { id?: string } = {}): Promise<RunStatus> {
    const notify = (message: string): void => options.onEvent?.({ type: "notice", run: options.id ?? "", message });
    const { plan, inputs } = await (await import("./goal/goal.js")).planGoal(this.site, goal, options, notify);
    return this.run(plan, { ...options, inputs });
  }
}
