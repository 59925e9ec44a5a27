/** A program's commands as functions that a plan can call, and the script that they are being called for. */
import { messageOf } from "../../base/errors.js";
import { type Json, own } from "../../base/json.js";
import { count } from "../../base/words.js";
import { Blocked } from "../../engine/drive/jobs.js";
import type { StepFunction } from "../../engine/site.js";
import type { Overrides } from "../../engine/steer/options.js";
import { unchanged } from "../../formats/sop/order.js";
import { parseScript, unfenced } from "../../formats/sop/parse.js";
import { type Declaration, isFinal, ScriptError } from "../../formats/sop/script.js";
import { expressionOf, type Outcome, outcomeOf, stepOf, textOf } from "../../formats/sop/steps.js";
import {
  cancellationIn,
  describeVariables,
  NO_ANSWER,
  NO_REASON,
  type Variable,
  variablesOf,
} from "../../formats/sop/variables.js";
import { literal, quote } from "../../plan/literal.js";
import type { PlanSource, StepSource } from "../../plan/source.js";
import { isBlocked } from "../../workers/reply.js";

/** It fails by throwing, and cancels by returning `{ blocked: reason }`. */
// biome-ignore lint/suspicious/noExplicitAny: a command declares the types of its own arguments
export type ScriptCommand = (args: any[], context: { comment: string }) => unknown;

export interface ScriptOptions {
  commands?: Record<string, ScriptCommand>;
  /** The value of `$input`. */
  input?: unknown;
  options?: {
    /** A result that reads as a cancellation is one. */
    autoCancel?: boolean;
    /** The most commands that may start, over the script and its updates. */
    commandLimit?: number;
    /** The most failures of any one command. */
    failureLimit?: number;
    /** In English mode, the most scripts that the model writes. */
    maxModelRounds?: number;
  };
  /** Further scripts. Each takes the place of the one before, once that has settled. */
  updates?: string[];
  /** The model for English mode. */
  worker?: string;
  budget?: Overrides["budget"];
  /** The run's id. If there is such a run, it goes on from where it stopped. */
  id?: string;
}

/** All that the next script depends on. In English mode it is in the journal, so that another process can go on. */
export interface Progress {
  stage: [text: number, round: number];
  script: Declaration[];
  variables: [string, Variable][];
}

type Call = Pick<Declaration, "command" | "comment" | "line" | "column"> & { args: Json[] };

export function byName(declarations: Declaration[]): Declaration[] {
  return declarations.toSorted((a, b) => (a.name < b.name ? -1 : 1));
}

export class Host {
  /** In the order in which ready commands start: by name. */
  script: Declaration[] = [];
  variables = new Map<string, Variable>();
  /** Which of the given texts it is at, and in English mode, how many scripts the model has written for that. */
  stage: Progress["stage"] = [0, 0];
  #started = 0;
  readonly #failures = new Map<string, number>();
  readonly #halt = new AbortController();

  constructor(readonly given: ScriptOptions) {}

  /** Aborts with the error that the whole script is to be rejected with. */
  get halted(): AbortSignal {
    return this.#halt.signal;
  }

  get progress(): Progress {
    return { stage: this.stage, script: this.script, variables: [...this.variables] };
  }

  set progress({ stage, script, variables }: Progress) {
    Object.assign(this, { stage, script, variables: new Map(variables) });
  }

  get menu(): string {
    return Object.keys(this.given.commands ?? {})
      .flatMap((name) => (isFinal(name) ? [] : `- ${name}`))
      .join("\n");
  }

  readonly functions: Record<string, StepFunction> = {
    "script.command": (call) => this.#call(call as Call),
    "script.compile": ({ reply, before }) => {
      try {
        this.progress = before;
        return { plan: this.#compile(reply), progress: this.progress };
      } catch (error) {
        this.#halt.abort(error);
        throw error;
      }
    },
    "script.review": ({ outcomes, progress }) => {
      this.progress = progress;
      this.settle(outcomes);
      const mendable = [...this.variables.values()].some(({ status }) => status === "fail" || status === "canceled");
      return { mendable, account: describeVariables(this.variables), progress: this.progress };
    },
  };

  /** Makes this the script. Gives the steps that it needs, less the `standing` ones that are left as they are. */
  take(
    declarations: Declaration[],
    standing: { has(step: string): boolean },
  ): { steps: Record<string, StepSource>; left: Set<string> } {
    const { variables } = this;
    const script = byName(declarations);
    const same = unchanged(this.script, script, (name) => {
      const status = variables.get(name)?.status;
      return status === "success" || (status === "fail" && standing.has(stepOf(name)));
    });
    this.#requireRoomFor(script.filter((one) => !same.has(one.name) && !this.#isAssign(one)).length);
    this.script = script;
    this.stage = [this.stage[0], this.stage[1] + 1];
    const [steps, left]: [Record<string, StepSource>, Set<string>] = [{}, new Set()];
    for (const declaration of script) {
      const id = stepOf(declaration.name);
      const kept = same.has(declaration.name) ? variables.get(declaration.name) : undefined;
      if (kept && standing.has(id)) left.add(id);
      else steps[id] = kept?.status === "success" ? { value: literal(kept.value) } : this.#stepFor(declaration);
    }
    return { steps, left };
  }

  settle(outcomes: Outcome[]): void {
    this.variables = variablesOf(this.script, outcomes);
  }

  #isAssign({ command }: Declaration): boolean {
    return command === "assign" && !own(this.given.commands, command);
  }

  /** With `stage` among its inputs, a step that is replaced runs again even where its arguments come out the same. */
  #stepFor(declaration: Declaration): StepSource {
    const args = declaration.args.map((argument) => expressionOf(argument, this.given.input !== undefined));
    if (this.#isAssign(declaration)) return { value: textOf(args) };
    const { name, command, comment, line, column } = declaration;
    const given = {
      variable: quote(name),
      command: quote(command),
      comment: quote(comment),
      line,
      column,
      args,
      stage: this.stage,
    };
    return { call: "script.command", with: given, tolerate: true };
  }

  #compile(reply: string): PlanSource {
    const { commands = {}, input } = this.given;
    const script = parseScript(unfenced(reply), input !== undefined);
    if (Object.keys(commands).some(isFinal) && !script.some(({ command }) => isFinal(command)))
      throw new ScriptError(
        "no-final-answer",
        "The model's script has no final_answer or cannot_complete.",
        "Try another model.",
      );
    const { steps } = this.take(script, new Set());
    return { inputs: { request: "any" }, steps, result: this.script.map(({ name }) => outcomeOf(name)) };
  }

  /** Before any of them starts, so that none has its effect for nothing. */
  #requireRoomFor(commands: number): void {
    const { commandLimit = Infinity } = this.given.options ?? {};
    const total = this.#started + commands;
    if (total > commandLimit)
      throw new ScriptError(
        "command-budget",
        `The script needs ${count(total, "command")}, and may start ${commandLimit}.`,
        "Raise commandLimit.",
      );
  }

  async #call({ command, comment, args, ...at }: Call): Promise<unknown> {
    const { commands, options: { autoCancel, failureLimit = Infinity } = {} } = this.given;
    let value: unknown;
    this.#started++;
    try {
      const run = own(commands, command);
      if (!run) throw new Error(`unknown command ${command}`);
      value = await run(args, { comment });
    } catch (error) {
      const failures = (this.#failures.get(command) ?? 0) + 1;
      this.#failures.set(command, failures);
      const problem = `${command} has failed ${count(failures, "time")}, and may fail ${failureLimit}.`;
      if (failures > failureLimit)
        this.#halt.abort(new ScriptError("failure-limit", problem, "Raise failureLimit.", at));
      throw new Error(messageOf(error ?? "") || "unknown failure");
    }
    if (value === undefined) throw new Error(NO_ANSWER);
    const result = (value ?? "") as Json;
    const canceled = isBlocked(result) ? result.blocked || NO_REASON : autoCancel ? cancellationIn(result) : undefined;
    if (canceled !== undefined) throw new Blocked(canceled);
    return result;
  }
}
