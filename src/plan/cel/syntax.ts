/**
 * cel-js parses, and Belay checks and runs the tree itself. The library keeps whole and decimal numbers apart, as the
 * CEL standard does, which JSON data cannot; it also takes a `constructor` key in data for the value's class.
 */
import { type ASTNode, Environment, ParseError, serialize } from "@marcbachmann/cel-js";
import { messageOf } from "../../base/errors.js";
import { excerpt } from "../faults.js";
import { safe } from "./numbers.js";
import { Problem, type Value } from "./values.js";

export type Node = ASTNode;
export type NodeOf<Op extends Node["op"]> = Extract<Node, { op: Op }>;

let environment: Environment | undefined;

export function parseCel(source: string): Node {
  environment ??= new Environment({
    enableOptionalTypes: true,
    limits: { maxListElements: 100_000, maxMapEntries: 100_000 },
  });
  try {
    return environment.parse(source).ast;
  } catch (error) {
    if (!(error instanceof ParseError)) throw new Problem(messageOf(error));
    const at = error.range?.start ?? 0;
    if (at >= source.trimEnd().length) throw new Problem("it ends too soon");
    const unexpected = /^(un)?expected_/.test(error.code);
    throw new Problem(unexpected ? `"${excerpt(source.slice(at, at + 20))}" is not expected there` : error.summary);
  }
}

export function written(node: Node): string {
  return excerpt(serialize(node));
}

export function literal({ args }: NodeOf<"value">): Value {
  if (args instanceof Uint8Array) throw new Problem("bytes are not JSON; use text");
  if (typeof args === "number" && !Number.isFinite(args)) throw new Problem("the number is too large");
  return typeof args === "bigint" || (typeof args === "object" && args !== null) ? safe(Number(args)) : args;
}

/** A method's receiver is its first argument. */
export function callOf(node: NodeOf<"call" | "rcall">): { name: string; args: Node[] } {
  return { name: node.args[0], args: node.op === "call" ? node.args[1] : [node.args[1], ...node.args[2]] };
}

export type Access = NodeOf<"." | ".?" | "[]" | "[?]">;

export function isAccess(node: Node): node is Access {
  return node.op === "." || node.op === ".?" || node.op === "[]" || node.op === "[?]";
}

/** After `.?` or `[?]`, the rest of a path gives null for what is missing too. */
export function isOptional(node: Node): boolean {
  return isAccess(node) && (node.op.includes("?") || isOptional(node.args[0]));
}

/** Whether any of the names occurs in it, in any role. */
export function mentions(part: unknown, names: readonly string[]): boolean {
  if (Array.isArray(part)) return part.some((inner) => mentions(inner, names));
  const node = part as Node;
  if (typeof part === "string" || node.op === "value") return false;
  return node.op === "id" ? names.includes(node.args) : mentions(node.args, names);
}

/** Methods whose first argument names a variable for the others. */
export const MACROS: readonly string[] = ["map", "filter", "all", "exists", "exists_one", "sortBy", "groupBy"];

/** Functions of a step's name, whose values are bound under names such as `latest(draft)`. */
export const STEP_FUNCTIONS: readonly string[] = ["outcome", "latest"];
