/** From a catalog to plans. The parts that never change are in library/plans/skill, and are given here as `parts`. */
import type { Json } from "../../base/json.js";
import { literal, quote } from "../../plan/literal.js";
import type { ExpressionSource, PlanSource, StepSource } from "../../plan/source.js";
import { inOrder } from "../sop/order.js";
import { type Argument, CANNOT_COMPLETE, FINAL_ANSWER } from "../sop/script.js";
import { expressionOf, outcomeOf, stepOf, textOf } from "../sop/steps.js";
import { type Caller, type Catalog, calleeOf, type Orchestrator, type Pace, type Skill } from "./catalog.js";
import { isBuiltIn, type Move } from "./moves.js";
import { callSchema, listSchema } from "./schemas.js";

type Steps = Record<string, StepSource>;
type Part = "english" | "list" | "loop" | "code" | "cskill" | "snippet" | "target" | "tools" | "build";
export type Parts = Record<Part, StepSource>;

/** The most scripts that a model writes for one request. */
export const ROUNDS = 5;
const SELF = "inputs.skills[inputs.skill]";

export class Planner {
  /** Built once, however often a skill is called. */
  readonly #bodies = new Map<string, StepSource>();

  constructor(
    readonly catalog: Catalog,
    readonly parts: Parts,
    /** What `workspaceRoot` gives. */
    readonly dir: string,
  ) {}

  /** A run of one skill. It first generates whatever code is out of date. */
  run(name: string): PlanSource {
    const skill = this.#skill(name);
    const { steps = {}, result } =
      skill.kind === "orchestrator"
        ? this.#orchestrate(skill)
        : { steps: { answer: this.#call(name, "inputs.request") }, result: "answer" };
    const build = this.#build();
    const after = (step: StepSource): StepSource => ({ ...step, needs: ["build", ...(step.needs ?? [])] });
    const branch = Object.values(this.catalog).some((one) => one.kind === "target" && one.branch);
    const planned = skill.kind !== "orchestrator" || skill.mode !== "script";
    return {
      name,
      inputs: { ...this.#inputs(name), request: { type: "string", ...(!planned && { default: "" }) } },
      steps: {
        // A run's branch is begun with the run, so one that a computed plan will need is asked for here.
        ...(branch && { files: { value: true, access: "read" } }),
        ...(build && { build: { ...build, tolerate: true } }),
        ...(build ? Object.fromEntries(Object.entries(steps).map(([id, step]) => [id, after(step)])) : steps),
      },
      result,
    };
  }

  /** Undefined if no code is out of date. */
  build(): PlanSource | undefined {
    const build = this.#build();
    return build && { name: "build", inputs: this.#inputs(""), steps: { build }, result: "flatten(build)" };
  }

  /** For moves that are made during a run. Its result is their outcomes. `kept` are the artifacts that stand. */
  computed(caller: Caller, moves: Move[], pace?: Pace, kept?: Map<string, Json>): PlanSource {
    return {
      inputs: { request: "any", skills: "any" },
      steps: this.#steps(caller, moves, pace, kept),
      result: this.#outcomes(caller, moves),
    };
  }

  #skill(name: string): Skill {
    return this.catalog[name] as Skill;
  }

  #inputs(name: string): PlanSource["inputs"] {
    const skills = this.catalog as unknown as Json;
    return { skill: { type: "string", default: name }, skills: { type: "object", default: skills } };
  }

  #build(): StepSource | undefined {
    const stale = Object.entries(this.catalog).flatMap(([name, skill]) =>
      "code" in skill && skill.code?.order ? quote(name) : [],
    );
    return stale.length > 0 ? { ...this.parts.build, each: stale } : undefined;
  }

  #orchestrate(skill: Orchestrator): StepSource {
    const { preparation, fallback, moves = [] } = skill;
    const ending = (id: string): ExpressionSource => ({ ending: `outcome(${id})`, value: `latest(${id})` });
    const report = { skill: SELF, request: "inputs.request" };
    const attempt: Steps =
      skill.mode === "script"
        ? {
            ...this.#steps(skill, moves, skill.pace),
            attempt: {
              call: "belay.skill.report",
              with: { ...report, moves: `${SELF}.moves`, outcomes: this.#outcomes(skill, moves) },
            },
          }
        : { attempt: { ...this.#attempt(skill), tolerate: true } };
    const rescue = fallback && {
      ...this.#call(fallback.skill, "inputs.request", "latest(attempt).?reason.orValue(outcome(attempt).reason)"),
      when: 'outcome(attempt).status != "accepted" || latest(attempt).status == "failed"',
      tolerate: true,
    };
    const steps: Steps = {
      ...(preparation && { preparation: { ...this.#call(preparation, "inputs.request"), tolerate: true } }),
      ...attempt,
      ...(rescue && { fallback: rescue }),
      itinerary: {
        call: "belay.skill.conclude",
        with: {
          ...report,
          attempt: ending("attempt"),
          ...(preparation && { preparation: ending("preparation") }),
          ...(fallback && { fallback: ending("fallback"), nested: this.#nests(fallback.skill) }),
        },
      },
      unmet: { ...failure("itinerary.reason"), when: 'itinerary.status == "failed"' },
    };
    return { steps, result: "itinerary" };
  }

  #attempt(skill: Orchestrator): StepSource {
    const { mode, names, preparation } = skill;
    const context = preparation ? "string(preparation.output)" : '""';
    if (mode === "code") return { ...this.parts.code, with: { context } };
    if (names.length === 0)
      return failure(quote(`${skill.name} is allowed no skill, so there is nothing to plan with`));
    const told = { task: `${SELF}.instructions`, menu: `${SELF}.menu`, intents: `${SELF}.intents`, context };
    const { english, list, loop } = this.parts;
    if (mode === "english") return { ...english, with: { ...told, rounds: ROUNDS } };
    if (mode === "list") return { ...amend(list, ["draft"], { schema: listSchema(names) }), with: told };
    const schema = callSchema([...names, FINAL_ANSWER, CANNOT_COMPLETE]);
    return { ...amend(loop, ["turns", "next"], { schema }), with: told };
  }

  #steps(caller: Caller, moves: Move[], pace?: Pace, kept?: Map<string, Json>): Steps {
    const expressionFor = this.#expressions(caller, moves);
    const steps: Steps = {};
    let last: string | undefined;
    for (const move of pace ? inOrder(moves) : moves) {
      const id = stepOf(move.name);
      const args = move.args.map(expressionFor);
      const stands = kept?.get(move.name);
      const step = stands === undefined ? this.#move(caller, move.command, args) : { value: literal(stands) };
      steps[id] = { ...step, tolerate: true };
      if (!pace || isBuiltIn(caller, move.command)) continue;
      const after = last ? [last] : [];
      if (pace === "confirmed") {
        const approve = `Call {{ ${quote(move.command)} }} with: {{ ${textOf(args)} }}`;
        steps[`_confirm_${id}`] = { approve, needs: after };
      }
      steps[id].needs = pace === "confirmed" ? [...after, `_confirm_${id}`] : after;
      last = id;
    }
    return steps;
  }

  #move(caller: Caller, command: string, args: string[]): StepSource {
    const callee = calleeOf(caller, command);
    if (callee !== undefined) return this.#call(callee, textOf(args));
    if (command === "assign") return { value: textOf(args) };
    if (command === "prompt") return { value: "inputs.request" };
    if (command === "workspaceRoot") return { value: quote(this.dir) };
    if (command === FINAL_ANSWER) return { value: args.length === 1 ? args[0] : textOf(args) };
    if (command === CANNOT_COMPLETE) return failure(textOf(args));
    return failure(quote(`Skill "${command}" is not available for orchestrator ${caller.name}`));
  }

  /** An orchestrator's artifact is its itinerary, and its variable holds the output in that. */
  #nests(name: string | undefined): boolean {
    return name !== undefined && this.#skill(name).kind === "orchestrator";
  }

  #expressions(caller: Caller, moves: Move[]): (argument: Argument) => string {
    const nested = new Set(moves.flatMap(({ name, command }) => (this.#nests(calleeOf(caller, command)) ? name : [])));
    return (argument) =>
      expressionOf(argument, true) + (typeof argument !== "string" && nested.has(argument.variable) ? ".output" : "");
  }

  #outcomes(caller: Caller, moves: Move[]): ExpressionSource {
    return moves.map(({ name, command }) => {
      const { ending, value } = outcomeOf(name);
      const nested = this.#nests(calleeOf(caller, command));
      return nested ? { ending, value: `${value}.?output`, itinerary: value } : { ending, value };
    });
  }

  /** `request` and `failed`, which only a fallback has, are expressions. */
  #call(name: string, request: string, failed?: string): StepSource {
    const skill = this.#skill(name);
    const entry = `inputs.skills[${quote(name)}]`;
    switch (skill.kind) {
      case "prompt": {
        const ask = `{{ ${entry}.instructions }}`;
        const tools = skill.tools && { ...this.parts.tools, tools: skill.tools };
        return { ...tools, ask: [tools?.ask, ask].join("\n\n").trim(), with: { request, what_failed: failed } };
      }
      case "model":
        return { ask: `{{ ${request} }}` };
      case "refusal":
        return failure(quote(skill.reason));
      case "script":
        return { call: "belay.skill.script", idempotent: false, with: { home: entry, request } };
      case "resource":
        return { call: "belay.skill.resource", with: { home: entry, request } };
      default: {
        const body = this.#bodies.get(name) ?? this.#body(skill);
        this.#bodies.set(name, body);
        return { ...body, with: { skill: quote(name), request } };
      }
    }
  }

  #body(skill: Skill): StepSource {
    if (skill.kind === "orchestrator") return this.#orchestrate(skill);
    if (skill.kind !== "code") return skill.kind === "target" ? this.parts.target : this.parts.snippet;
    const { cskill } = this.parts;
    return skill.inputFormat ? cskill : { ...cskill, steps: { ...cskill.steps, args: { value: null } } };
  }
}

function failure(reason: string): StepSource {
  return { call: "belay.skill.fail", with: { reason } };
}

/** A copy of `step`, in which the step at `path` has these keys too. */
export function amend(step: StepSource, [id, ...path]: string[], keys: StepSource): StepSource {
  if (id === undefined) return { ...step, ...keys };
  return { ...step, steps: { ...step.steps, [id]: amend(step.steps?.[id] as StepSource, path, keys) } };
}
