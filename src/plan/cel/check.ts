/** Finds the names in an expression, and the faults that can be seen without its data. */
import { suggest } from "../../base/words.js";
import { FUNCTIONS } from "./functions.js";
import { accepts, describeMisuse, type Overload } from "./operations.js";
import { OPERATORS } from "./operators.js";
import {
  type Access,
  callOf,
  isAccess,
  isOptional,
  literal,
  MACROS,
  type Node,
  type NodeOf,
  STEP_FUNCTIONS,
  written,
} from "./syntax.js";
import { pattern } from "./text.js";
import { ANY, BOOL, either, listOf, mapOf, STRING, type Type, WHOLE } from "./types.js";
import { KIND_WORDS, type Kind, kindOf, Problem } from "./values.js";

export interface Surroundings {
  /** Called for each free name; `through` is `outcome` or `latest` if one of them is applied to it. */
  resolve(name: string, through?: string): Type;
  fault(message: string, fix: string): void;
}

type Locals = ReadonlyMap<string, Type>;

const DEEPEST = 400;
const ROUNDERS = ["int", "floor", "ceil"];
const SPECIAL_FORMS = new Map([
  ...MACROS.map((name) => [name, `list.${name}(x, an expression of x)`] as const),
  ...STEP_FUNCTIONS.map((name) => [name, `${name}(step), with the step's name and no quotes`] as const),
  ["has", "has(map.key)"],
  ["bind", "cel.bind(name, value, an expression of name)"],
]);
/** What other languages call them. */
const OTHER_NAMES = new Map(
  Object.entries({
    len: "size",
    length: "size",
    count: "size",
    str: "string",
    toString: "string",
    float: "double",
    number: "double",
    includes: "contains",
    lower: "lowerAscii",
    toLowerCase: "lowerAscii",
    upper: "upperAscii",
    toUpperCase: "upperAscii",
    unique: "distinct",
    some: "exists",
    any: "exists",
    every: "all",
  }),
);

/** Throws a `Problem` if the expression cannot be checked at all. */
export function checkCel(root: Node, surroundings: Surroundings): Type {
  return new Checker(surroundings).check(root, new Map());
}

class Checker {
  #depth = 0;

  constructor(readonly around: Surroundings) {}

  check(node: Node, locals: Locals, rounded = false): Type {
    if (++this.#depth > DEEPEST) throw new Problem(`it is more than ${DEEPEST} operations deep`);
    const type = isAccess(node) ? this.#access(node, locals) : this.#compute(node, locals, rounded);
    this.#depth--;
    return type;
  }

  #fault(message: string, fix: string): Type {
    this.around.fault(message, fix);
    return ANY;
  }

  #compute(node: Exclude<Node, Access>, locals: Locals, rounded: boolean): Type {
    switch (node.op) {
      case "value": {
        const value = literal(node);
        const whole = typeof value === "number" && typeof node.args !== "number";
        return whole ? { ...WHOLE, constant: value } : { kind: kindOf(value) };
      }
      case "id":
        return locals.get(node.args) ?? this.around.resolve(node.args);
      case "list":
        return listOf(either(node.args.map((item) => this.check(item, locals))));
      case "map":
        return this.#map(node, locals);
      case "?:":
        this.#test(node.args[0], locals);
        return either([this.check(node.args[1], locals), this.check(node.args[2], locals)]);
      case "&&":
      case "||":
        for (const side of node.args) this.#test(side, locals);
        return BOOL;
      case "call":
      case "rcall":
        return this.#call(node, locals);
      case "!_":
      case "-_": {
        const operand = this.check(node.args, locals);
        if (node.op === "-_" && operand.constant !== undefined) return { ...WHOLE, constant: -operand.constant };
        const type = this.#apply(node, node.op.charAt(0), OPERATORS[node.op.charAt(0)] ?? [], [operand]);
        return operand.whole ? WHOLE : type;
      }
      default:
        return this.#binary(node, node.args, locals, rounded);
    }
  }

  #test(node: Node, locals: Locals): void {
    const { kind } = this.check(node, locals);
    if (!kind || kind === "bool") return;
    const comparison =
      kind === "list"
        ? `size(${written(node)}) > 0`
        : `${written(node)} != ${kind === "number" ? 0 : kind === "string" ? "''" : "null"}`;
    this.#fault(`${written(node)} is ${KIND_WORDS[kind]}, not true or false.`, `Compare it, as in ${comparison}.`);
  }

  #map(node: NodeOf<"map">, locals: Locals): Type {
    const entries = node.args.map(([key, value]) => {
      this.check(key, locals);
      return [key.op === "value" ? String(key.args) : undefined, this.check(value, locals)] as const;
    });
    return entries.every((entry): entry is [string, Type] => entry[0] !== undefined) ? mapOf(entries) : { kind: "map" };
  }

  #access(node: Access, locals: Locals): Type {
    const [baseNode, keyNode] = node.args;
    const base = this.check(baseNode, locals);
    const keyKind = typeof keyNode === "string" ? "string" : this.check(keyNode, locals).kind;
    const key = typeof keyNode === "string" ? keyNode : keyNode.op === "value" ? String(keyNode.args) : undefined;
    if (!base.kind || isOptional(node)) return ANY;
    if (base.kind === "list" && (keyKind ?? "number") === "number") return base.of ?? ANY;
    if (base.kind === "map" && (!base.fields || key === undefined)) return ANY;
    const field = base.fields?.get(key ?? "");
    if (field) return field;
    const name = written(baseNode);
    if (base.fields) return this.#fault(`${name} has no key "${key}".`, suggest(key ?? "", [...base.fields.keys()]));
    const message = `${name} is ${KIND_WORDS[base.kind]}, so it has no keys.`;
    if (key === "length" || key === "size") return this.#fault(message, `Write size(${name}).`);
    if (base.kind === "list")
      return this.#fault(message, `Take one item, as in ${name}[0], or all, with ${name}.map(x, x.${key ?? "key"}).`);
    return this.#fault(message, `Use ${name} itself. If it is a step's answer, give that step an output shape.`);
  }

  #binary(node: Node, sides: [Node, Node], locals: Locals, rounded: boolean): Type {
    const [a, b] = [this.check(sides[0], locals), this.check(sides[1], locals)];
    const { op } = node;
    if ((op === "==" || op === "!=") && a.kind && b.kind && a.kind !== b.kind && ![a.kind, b.kind].includes("null")) {
      const message = `${written(node)} compares ${KIND_WORDS[a.kind]} with ${KIND_WORDS[b.kind]}, which are never equal.`;
      return this.#fault(message, "Convert one side with string() or double().");
    }
    if ((op === "/" || op === "%") && b.constant === 0)
      return this.#fault(`${written(node)} divides by zero.`, "Change the divisor.");
    const overloads = OPERATORS[op] ?? [];
    const type = this.#apply(node, op, overloads, [a, b]);
    if (!a.whole || !b.whole || type.kind !== "number") return type;
    const known = a.constant !== undefined && b.constant !== undefined;
    const constant = known ? Number(overloads[0]?.run(a.constant, b.constant)) : Number.NaN;
    if (Number.isInteger(constant)) return { ...WHOLE, constant };
    if (op !== "/" || Math.abs(b.constant ?? 0) === 1) return WHOLE;
    if (rounded) return type;
    const divisor = sides[1].op === "value" ? `${b.constant}.0` : `double(${written(sides[1])})`;
    const dividend = /^[-+?]/.test(sides[0].op) ? `(${written(sides[0])})` : written(sides[0]);
    return this.#fault(
      `${written(node)} divides whole numbers, which in CEL drops the fraction.`,
      `Write ${dividend} / ${divisor} to keep the fraction, or int(${written(node)}) to drop it.`,
    );
  }

  #call(node: NodeOf<"call" | "rcall">, locals: Locals): Type {
    const { name, args } = callOf(node);
    const usage = SPECIAL_FORMS.get(name);
    if (usage)
      return (
        this.#special(name, args, locals) ??
        this.#fault(`${written(node)} is not how ${name} is used.`, `Write ${usage}.`)
      );
    const overloads = FUNCTIONS.get(name);
    const other = OTHER_NAMES.get(name);
    if (!overloads) {
      // The arguments of a misspelt macro name its variable, so only the first can be checked.
      if (args[0]) this.check(args[0], locals);
      const fix = other ? `Write ${other}().` : suggest(name, [...FUNCTIONS.keys(), ...SPECIAL_FORMS.keys()]);
      return this.#fault(`There is no function ${name}().`, fix);
    }
    if (/^(matches|find)/.test(name) && args[1]?.op === "value") pattern(String(args[1].args));
    return this.#apply(
      node,
      name,
      overloads,
      args.map((arg) => this.check(arg, locals, ROUNDERS.includes(name))),
    );
  }

  /** Gives undefined if the arguments are not of the form that the name demands. */
  #special(name: string, [first, second, ...bodies]: Node[], locals: Locals): Type | undefined {
    if (!first) return undefined;
    if (STEP_FUNCTIONS.includes(name))
      return first.op === "id" && !second ? this.around.resolve(first.args, name) : undefined;
    if (name === "has") {
      if (!isAccess(first) || second) return undefined;
      for (const part of first.args) if (typeof part !== "string") this.check(part, locals);
      return BOOL;
    }
    const [body, last = body] = bodies;
    if (second?.op !== "id" || !body || !last) return undefined;
    const within = (type: Type): Locals => new Map(locals).set(second.args, type);
    if (name === "bind") return bodies.length === 2 ? this.check(last, within(this.check(body, locals))) : undefined;
    if (bodies.length > (name === "map" ? 2 : 1)) return undefined;

    const over = this.check(first, locals);
    if (over.kind && over.kind !== "list" && over.kind !== "map") {
      this.#fault(
        `${name}() needs a list, but ${written(first)} is ${KIND_WORDS[over.kind]}.`,
        "Apply it to a list or a map.",
      );
    }
    const item = over.kind === "map" ? STRING : (over.of ?? ANY);
    if (name === "map") {
      if (last !== body) this.#test(body, within(item));
      return listOf(this.check(last, within(item)));
    }
    if (name.endsWith("By")) this.check(body, within(item));
    else this.#test(body, within(item));
    return name === "groupBy" ? { kind: "map" } : name === "filter" || name === "sortBy" ? listOf(item) : BOOL;
  }

  #apply(node: Node, name: string, overloads: Overload[], args: Type[]): Type {
    const kinds = args.map(({ kind }) => kind);
    const fitting = overloads.filter((overload) => accepts(overload, kinds));
    if (fitting.length > 0) return either(fitting.map(({ gives }) => resultType(gives, args[0])));
    return this.#fault(`In ${written(node)}, ${describeMisuse(name, kinds)}.`, adviseMisuse(overloads, kinds));
  }
}

function resultType(gives: Overload["gives"], first: Type | undefined): Type {
  if (gives === "same") return listOf(first?.of ?? ANY);
  if (gives === "wholes" || gives === "strings") return listOf(gives === "wholes" ? WHOLE : STRING);
  if (gives === "bool") return BOOL;
  return gives === "any" ? ANY : gives === "whole" ? WHOLE : { kind: gives };
}

function adviseMisuse(overloads: Overload[], kinds: (Kind | undefined)[]): string {
  const forms = overloads.map(({ takes, variadic }) => `(${takes.join(", ")}${variadic ? ", ..." : ""})`);
  const convert = kinds.includes("string") || kinds.includes("number") ? " string() and double() convert." : "";
  return `It takes ${forms.join(" or ")}.${convert}`;
}
