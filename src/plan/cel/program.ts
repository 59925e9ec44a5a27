/** Turns checked CEL into closures, once, so that evaluating it costs no more than the work it does. */
import type { Json } from "../../base/json.js";
import { count } from "../../base/words.js";
import { excerpt } from "../faults.js";
import { heldNow, keep, makeList, makeMap, release, requireFit, spend, startMeter } from "./cost.js";
import { FUNCTIONS } from "./functions.js";
import { keysOf } from "./lists.js";
import { accepts, describeMisuse, type Overload } from "./operations.js";
import { OPERATORS } from "./operators.js";
import {
  type Access,
  callOf,
  isAccess,
  isOptional,
  literal,
  MACROS,
  mentions,
  type Node,
  parseCel,
  STEP_FUNCTIONS,
  written,
} from "./syntax.js";
import { compare, describe, isMap, kindOf, Problem, toJson, type Value } from "./values.js";

export type Program = (bindings: Record<string, Json>) => Json;

interface Frame {
  bindings: Record<string, Value>;
  /** The variables of macros, outermost first. */
  locals: Value[];
  /** The values of the parts of a loop that are the same for every item. */
  constants?: Map<Run, Value>;
}
type Run = (frame: Frame) => Value;

/** In operations. Most of it is the stack trace. */
const COST_OF_A_PROBLEM = 200;

export function buildProgram(source: string): Program {
  const run = build(parseCel(source), []);
  // Only these two functions make values that are not JSON, so no other result needs to be walked.
  const finish = /(timestamp|duration)\s*\(/.test(source) ? toJson : (value: Value): Json => value as Json;
  return (bindings) => {
    startMeter();
    const value = run({ bindings, locals: [] });
    requireFit(value);
    return finish(value);
  };
}

/** A call that uses no variable of the loops around it is computed once, so `xs.map(x, x / sum(xs))` is linear. */
function build(node: Node, locals: string[]): Run {
  const run = buildNode(node, locals);
  const isWork =
    node.op === "call" || node.op === "rcall" || node.op === "list" || node.op === "map" || node.op === "+";
  if (!isWork || locals.length === 0 || mentions(node, locals)) return run;
  return (frame) => {
    frame.constants ??= new Map();
    let value = frame.constants.get(run);
    if (value === undefined) {
      const mark = heldNow();
      value = run(frame);
      keep(mark);
      frame.constants.set(run, value);
    }
    return value;
  };
}

function buildNode(node: Node, locals: string[]): Run {
  if (isAccess(node)) return buildAccess(node, locals);
  switch (node.op) {
    case "value": {
      const value = literal(node);
      return () => value;
    }
    case "id": {
      const slot = locals.lastIndexOf(node.args);
      return slot < 0 ? buildName(node.args) : (frame) => frame.locals[slot] as Value;
    }
    case "list": {
      const items = node.args.map((item) => build(item, locals));
      return (frame) => {
        makeList(items.length);
        return items.map((item) => item(frame));
      };
    }
    case "map": {
      const entries = node.args.map(([key, value]) => [build(key, locals), build(value, locals)] as const);
      return (frame) => {
        makeMap(entries.length);
        return Object.fromEntries(entries.map(([key, value]) => [asKey(key(frame)), value(frame)]));
      };
    }
    case "?:": {
      const test = buildTest(node.args[0], locals);
      const [yes, no] = [build(node.args[1], locals), build(node.args[2], locals)];
      return (frame) => (test(frame) ? yes(frame) : no(frame));
    }
    case "&&":
    case "||": {
      const sides = node.args.map((side) => buildTest(side, locals));
      const decisive = node.op === "||";
      return (frame) => decide(decisive, sides, (side) => side(frame));
    }
    case "call":
    case "rcall":
      return buildCall(callOf(node), locals);
    case "!_":
    case "-_":
      return buildOperation(node.op.charAt(0), OPERATORS[node.op.charAt(0)], [node.args], locals);
    default:
      return buildOperation(node.op, OPERATORS[node.op], node.args, locals);
  }
}

function buildName(name: string): Run {
  return ({ bindings }) => {
    const value = Object.hasOwn(bindings, name) ? bindings[name] : undefined;
    if (value === undefined) throw new Problem(`${name} has no value here`);
    return value;
  };
}

function buildTest(node: Node, locals: string[]): (frame: Frame) => boolean {
  const run = build(node, locals);
  return (frame) => {
    const mark = heldNow();
    const value = run(frame);
    release(mark, value);
    if (typeof value !== "boolean") throw new Problem(`${written(node)} is ${describe(value)}, not true or false`);
    return value;
  };
}

/** As in CEL, a case that decides the answer does so even if an earlier one could not be computed. */
function decide<T>(decisive: boolean, cases: T[], test: (item: T) => boolean): boolean {
  let problem: Problem | undefined;
  for (const item of cases) {
    try {
      if (test(item) === decisive) return decisive;
    } catch (error) {
      if (!(error instanceof Problem)) throw error;
      spend(COST_OF_A_PROBLEM);
      problem ??= error;
    }
  }
  if (problem) throw problem;
  return !decisive;
}

function asKey(value: Value): string {
  if (typeof value === "object") throw new Problem(`${describe(value)} cannot be the key of a map`);
  return String(value);
}

function lookUp(base: Value, key: Value): Value | undefined {
  if (Array.isArray(base)) return typeof key === "number" ? base[key] : undefined;
  return isMap(base) && typeof key !== "object" && Object.hasOwn(base, String(key)) ? base[String(key)] : undefined;
}

function buildKey({ args: [, key] }: Access, locals: string[]): Run {
  return typeof key === "string" ? () => key : build(key, locals);
}

function buildAccess(node: Access, locals: string[]): Run {
  const [base, key] = [build(node.args[0], locals), buildKey(node, locals)];
  if (isOptional(node)) return (frame) => lookUp(base(frame), key(frame)) ?? null;
  return (frame) => {
    const mark = heldNow();
    const container = base(frame);
    const value = lookUp(container, key(frame));
    if (value === undefined) throw new Problem(describeMissing(node, container));
    release(mark, value);
    return value;
  };
}

/** Names the key as the expression does, since a computed key is data. */
function describeMissing({ args: [baseNode, keyNode] }: Access, container: Value): string {
  const base = written(baseNode);
  const key = typeof keyNode === "string" ? `"${keyNode}"` : written(keyNode);
  if (Array.isArray(container) && typeof keyNode !== "string") {
    return `${base} has ${count(container.length, "item")}, and none at position ${key}`;
  }
  if (!isMap(container)) return `${base} is ${describe(container)}, so it has no key ${key}`;
  const keys = Object.keys(container);
  if (keys.length === 0) return `${base} is an empty map, so it has no key ${key}`;
  const more = keys.length > 20 ? ` and ${keys.length - 20} more` : "";
  return `${base} has no key ${key}; its keys are ${keys.slice(0, 20).map(excerpt).join(", ")}${more}`;
}

function buildCall({ name, args }: { name: string; args: Node[] }, locals: string[]): Run {
  const [first, second, ...rest] = args;
  if (STEP_FUNCTIONS.includes(name) && first?.op === "id") return buildName(`${name}(${first.args})`);
  if (name === "has" && first && isAccess(first)) {
    const [base, key] = [build(first.args[0], locals), buildKey(first, locals)];
    return (frame) => lookUp(base(frame), key(frame)) !== undefined;
  }
  if (name === "bind" && second?.op === "id" && rest[0] && rest[1]) {
    const [value, body] = [build(rest[0], locals), build(rest[1], [...locals, second.args])];
    return (frame) => {
      frame.locals[locals.length] = value(frame);
      return body(frame);
    };
  }
  if (MACROS.includes(name) && first && second?.op === "id") return buildMacro(name, first, second.args, rest, locals);
  return buildOperation(name, FUNCTIONS.get(name), args, locals);
}

function buildOperation(name: string, overloads: Overload[] | undefined, args: Node[], locals: string[]): Run {
  if (!overloads) throw new Problem(`there is no function ${name}()`);
  const parts = args.map((arg) => build(arg, locals));
  // The kinds seldom change from one item to the next.
  let last: Overload | undefined;
  return (frame) => {
    spend(1);
    const mark = heldNow();
    const values = parts.map((part) => part(frame));
    if (!last || !fits(last, values)) {
      const kinds = values.map(kindOf);
      last = overloads.find((candidate) => accepts(candidate, kinds));
      if (!last) throw new Problem(describeMisuse(name, kinds));
    }
    const result = last.run(...values);
    release(mark, result);
    return result;
  };
}

/** For an overload that is known to take this many. */
function fits({ takes }: Overload, values: Value[]): boolean {
  for (let i = 0; i < values.length; i++) {
    if (takes[i] !== "any" && takes[i] !== kindOf(values[i] as Value)) return false;
  }
  return true;
}

function buildMacro(name: string, over: Node, variable: string, bodies: Node[], locals: string[]): Run {
  const inner = [...locals, variable];
  const source = build(over, locals);
  const tests = name === "map" ? bodies.length > 1 : !name.endsWith("By");
  const test = tests ? buildTest(bodies[0] as Node, inner) : undefined;
  const compute = name === "map" || !tests ? build(bodies.at(-1) as Node, inner) : undefined;
  return (frame) => {
    const container = source(frame);
    const items = isMap(container) ? keysOf(container) : container;
    if (!Array.isArray(items)) throw new Problem(`${name}() needs a list, but ${written(over)} is ${describe(items)}`);
    const on = (item: Value): Frame => {
      spend(1);
      frame.locals[locals.length] = item;
      return frame;
    };
    const holds = (item: Value): boolean => !test || test(on(item));
    const computed = (item: Value): Value => (compute ? compute(on(item)) : item);
    switch (name) {
      case "all":
      case "exists":
        return decide(name === "exists", items, holds);
      case "exists_one":
        return items.filter(holds).length === 1;
      case "sortBy":
        makeMap(2 * items.length);
        return items
          .map((item: Value) => ({ item, key: computed(item) }))
          .sort((a, b) => compare(a.key, b.key))
          .map(({ item }) => item);
      case "groupBy":
        makeMap(items.length);
        return groupBy(items, (item) => asKey(computed(item)));
      default: {
        const chosen = test ? items.filter(holds) : items;
        makeList(chosen.length);
        return compute ? chosen.map(computed) : chosen;
      }
    }
  };
}

function groupBy(items: Value[], keyOf: (item: Value) => string): Value {
  const groups = new Map<string, Value[]>();
  for (const item of items) {
    const key = keyOf(item);
    const group = groups.get(key);
    if (group) group.push(item);
    else {
      makeList(1);
      groups.set(key, [item]);
    }
  }
  return Object.fromEntries(groups);
}
