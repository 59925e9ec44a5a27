import { Engine as Core, type Watch } from "../engine/engine.js";
import type { RunStatus } from "../engine/look/status.js";
import type { Verification, VerifyOptions } from "../engine/receipt/verify.js";
import type { EngineOptions } from "../engine/site.js";
import type { Variable } from "../formats/sop/variables.js";
import type { GoalOptions } from "./goal/goal.js";
import type { ScriptOptions } from "./skill/host.js";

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

  /** Takes a run's id, or the path of an exported receipt. */
  verify(id: string, options: VerifyOptions = {}): Promise<Verification> {
    return this.attend(async () => (await import("./verify.js")).verify(this.site, id, options));
  }

  /** Runs LightSOPLang with a program's own commands. Rejects with a ScriptError for a fault or a limit. */
  runScript(text: string, options: ScriptOptions = {}): Promise<{ vars: Record<string, Variable> }> {
    return this.attend(async (closing) =>
      (await import("./skill/script.js")).runScript(this.site, text, options, closing),
    );
  }
}
