/** What each name in an expression stands for, and the dependencies that naming a step creates. */
import { isObject, type Json } from "../base/json.js";
import { checkCel } from "./cel/check.js";
import { parseCel } from "./cel/syntax.js";
import { ANY, BOOL, either, listOf, mapOf, STRING, type Type } from "./cel/types.js";
import { KIND_WORDS, type Kind, kindOf, Problem } from "./cel/values.js";
import { excerpt, type Place } from "./faults.js";
import type { Expression, Template } from "./plan.js";
import type { ExpressionSource } from "./source.js";
import { parseTemplate } from "./template.js";

/** A step, as the other steps see it. */
export interface Named {
  id: string;
  artifact: Type;
  uses: Set<string>;
  needs: Set<string>;
}

/** Steps by name. */
export interface Roster<T> {
  get(id: string): T | undefined;
  keys(): Iterable<string>;
}

/** The steps of one plan. `within` is the step that it is nested in, if it sees the names around that step. */
export interface Level {
  steps: Roster<Named>;
  within?: Scope | undefined;
}

export interface Checked {
  expression: Expression;
  type: Type;
}

const OUTCOME = mapOf([
  ["status", STRING],
  ["reason", STRING],
  ["root", ANY],
]);

export const CHANGE = mapOf([
  ["files", listOf(STRING)],
  ["diff", STRING],
]);
const BRANCH = mapOf([
  ...["name", "base", "head"].map((key): [string, Type] => [key, STRING]),
  ...(CHANGE.fields ?? []),
]);

const WHERE_VISIBLE = new Map([
  ["item", "item exists in a step with each, but not in each or carry themselves."],
  ["index", "index exists in a step with each or repeat, but not in each or carry themselves."],
  ["previous", "previous exists in a step with carry or repeat, but not in each or carry themselves."],
  ["output", "output exists in gates, until, route_on and the on of a vote. Elsewhere, name the step."],
  ["change", "change exists in the gates of a step that writes."],
  ["tool_results", "tool_results exists in the gates of an ask with tools."],
  ["feedback", "feedback exists in a step that a backward route leads to."],
]);

export class Scope {
  constructor(
    readonly level: Level,
    /** The step whose expressions these are. A plan's `result` has none. */
    readonly step: Named | undefined,
    readonly variables: ReadonlyMap<string, Type>,
    readonly given: { keys: ReadonlyMap<string, Type>; visible: boolean } = { keys: new Map(), visible: false },
  ) {}

  plus(variables: Record<string, Type | false>): Scope {
    const all = new Map(this.variables);
    for (const [name, type] of Object.entries(variables)) if (type) all.set(name, type);
    return new Scope(this.level, this.step, all, this.given);
  }

  /** Tells the scope of the keys of `with`, which are names only in some places. */
  knowing(keys: ReadonlyMap<string, Type>, visible: boolean): Scope {
    return new Scope(this.level, this.step, this.variables, { keys, visible });
  }

  check(source: ExpressionSource, place: Place, wanted?: Kind): Checked {
    const names = new Set<string>();
    const type = this.#checkValue(source as Json, place, names);
    if (wanted && type.kind && type.kind !== wanted) {
      const fix =
        wanted === "list"
          ? "Give a list. For numbers use range(n), and for a map, keys(map)."
          : wanted === "bool"
            ? "Compare it with something, as in size(list) > 0."
            : `Give ${KIND_WORDS[wanted]}.`;
      place.fault(
        `This must be ${wanted === "bool" ? "true or false" : KIND_WORDS[wanted]}, but it is ${KIND_WORDS[type.kind]}.`,
        fix,
      );
    }
    return { expression: { source: source as Json, names: [...names].sort() }, type };
  }

  expression(source: ExpressionSource, place: Place, wanted?: Kind): Expression {
    return this.check(source, place, wanted).expression;
  }

  /** Checks a `with`, and gives the type of each of its keys. */
  data(source: ExpressionSource | undefined, place: Place): { with?: Expression; keys: Map<string, Type> } {
    const given = source ? this.check(source, place) : undefined;
    // A number that has been passed on is data, which divides without truncating.
    const keys = new Map(
      [...(given?.type.fields ?? [])].map(([key, type]) => [key, type.whole ? { kind: type.kind } : type]),
    );
    return { with: keys.size > 0 ? given?.expression : undefined, keys };
  }

  /** Makes the keys of a gate's own `with` names, over those of the step's. */
  alsoKnowing(keys: ReadonlyMap<string, Type>): Scope {
    return this.knowing(new Map([...this.given.keys, ...keys]), true);
  }

  /** Makes this step wait for the step `name`. */
  need(name: string, place: Place): void {
    if (!this.#link(name, "needs", place)) this.#unknownStep(name, place);
  }

  #checkValue(source: Json, place: Place, names: Set<string>): Type {
    if (typeof source === "string") return this.#checkText(source, place, names);
    if (Array.isArray(source))
      return listOf(either(source.map((part, i) => this.#checkValue(part, place.at(i), names))));
    if (!isObject(source)) return typeof source === "boolean" ? BOOL : { kind: kindOf(source) };
    return mapOf(Object.entries(source).map(([key, part]) => [key, this.#checkValue(part, place.at(key), names)]));
  }

  #checkText(source: string, place: Place, names: Set<string>): Type {
    if (/^\d{4}-\d\d-\d\d$/.test(source))
      place.fault(`As an expression, ${source} is a subtraction.`, adviseText(source));
    try {
      return checkCel(parseCel(source), {
        fault: (message, fix) => place.fault(message, fix),
        resolve: (name, through) => {
          names.add(through ? `${through}(${name})` : name);
          return through ? this.#resolveStep(name, through, place) : this.#resolve(name, source, place);
        },
      });
    } catch (error) {
      if (!(error instanceof Problem)) throw error;
      place.fault(`\`${excerpt(source)}\` is not a valid expression: ${error.message}.`, adviseSyntax(source));
      return ANY;
    }
  }

  #resolve(name: string, source: string, place: Place): Type {
    const variable = this.variables.get(name);
    if (variable) return variable;
    const given = this.given.visible ? this.given.keys.get(name) : undefined;
    if (given && name === this.step?.id) return given;
    const type = this.#link(name, "uses", place)?.artifact ?? given ?? (name === "branch" && BRANCH);
    if (type) return type;
    place.fault(`Unknown name "${name}".`, this.#adviseUnknown(name, source, place));
    return ANY;
  }

  #resolveStep(name: string, through: string, place: Place): Type {
    const step = this.#link(name, through === "outcome" ? "needs" : undefined, place);
    if (!step) this.#unknownStep(name, place);
    return through === "outcome" ? OUTCOME : (step?.artifact ?? ANY);
  }

  /** Finds a step, and records the dependency on the step of that same plan which holds this scope. */
  #link(name: string, as: "uses" | "needs" | undefined, place: Place): Named | undefined {
    const target = this.level.steps.get(name);
    if (!target) return this.level.within ? this.level.within.#link(name, as, place) : undefined;
    if (as && target === this.step) {
      place.fault(
        `Step "${name}" depends on itself.`,
        `Name another step, or write latest(${name}) for its artifact of an earlier round.`,
      );
    } else if (as) this.step?.[as].add(name);
    return target;
  }

  *#stepNames(): Iterable<string> {
    for (const id of this.level.steps.keys()) if (id !== this.step?.id) yield id;
    if (this.level.within) yield* this.level.within.#stepNames();
  }

  #unknownStep(name: string, place: Place): void {
    place.fault(
      `There is no step "${name}".`,
      place.report.suggest(name, () => this.#stepNames()),
    );
  }

  #adviseUnknown(name: string, source: string, place: Place): string {
    if (this.given.keys.has(name)) {
      return "The keys of with are names only in {{ }} holes, env and gates. Here, write the expression itself.";
    }
    if (this.variables.get("inputs")?.fields?.has(name)) return `Write inputs.${name}.`;
    if (/\btype\s*\(/.test(source)) return "type() gives text, as in type(x) == 'string'.";
    const known = (): string[] => [
      ...this.variables.keys(),
      ...(this.given.visible ? this.given.keys.keys() : []),
      ...this.#stepNames(),
    ];
    const advice = WHERE_VISIBLE.get(name) ?? place.report.suggest(name, known);
    return /^[\w ./:-]+$/.test(source) ? `${advice} ${adviseText(source)}` : advice;
  }
}

function adviseText(source: string): string {
  const cel = `'${excerpt(source).replace(/['\\]/g, "\\$&")}'`;
  return `If it is meant as plain text, quote it twice: ${JSON.stringify(cel)}.`;
}

function adviseSyntax(source: string): string {
  if (source.includes("{{")) return "This is already an expression, so leave out the {{ }}. Join text with +.";
  if (source.split("(").length !== source.split(")").length) {
    return "Close its brackets. Inside YAML's { } and [ ], quote an expression that holds a comma.";
  }
  const foreign = /\s(and|or)\s|^not\s|[^=!<>]=[^=]|===/.test(source);
  const advice = foreign ? "Write && for and, || for or, ! for not, and == to compare." : "Correct the expression.";
  return `${advice} ${adviseText(source)}`;
}

/** Gathers the holes of one action or gate into a single expression. */
export class Holes {
  readonly #sources = new Set<string>();
  readonly #names = new Set<string>();

  constructor(readonly scope: Scope) {}

  hole(source: string, place: Place): { hole: string } {
    this.#sources.add(source);
    for (const name of this.scope.expression(source, place).names) this.#names.add(name);
    return { hole: source };
  }

  template(text: string, place: Place): Template {
    const template = parseTemplate(text);
    if (!template)
      place.fault("A {{ is never closed.", "Close it with }}, or write {{ '{{' }} for the braces themselves.");
    return (template ?? [text]).map((part) => (typeof part === "string" ? part : this.hole(part.hole, place)));
  }

  get expression(): Expression | undefined {
    if (this.#sources.size === 0) return undefined;
    const source = Object.fromEntries([...this.#sources].sort().map((hole) => [hole, hole]));
    return { source, names: [...this.#names].sort() };
  }
}
