import type { Gate } from "../plan/plan.js";
import { protectionRules } from "./code/rules.js";

/** A small model follows a few rules and loses the task among many. The rest reach it as reasons, if it breaks them. */
const MOST_RULES = 5;

/** What a brief says of its gates. */
export function rulesOf(gates: Gate[]): string[] {
  const writes = gates.some((gate) => gate.kind === "files");
  const commands = gates.flatMap((gate) => (writes && gate.kind === "command" ? gate.command : []));
  return [...new Set([...protectionRules(commands), ...gates.flatMap(ruleOf)])].slice(0, MOST_RULES);
}

function ruleOf(gate: Gate): string[] {
  switch (gate.kind) {
    case "cite":
      return ["Copy each value exactly as the source writes it."];
    case "quote":
      return ["Quote the source word for word."];
    case "assert":
      return gate.message ? [gate.message] : [];
    default:
      return [];
  }
}
