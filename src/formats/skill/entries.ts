/** Making a catalog's entries, once their names have been looked up. */
import type { Declaration } from "../sop/script.js";
import { type Caller, calleeOf, MODEL, type Orchestrator, type Skill } from "./catalog.js";
import type { Descriptor } from "./descriptor.js";
import type { Warn } from "./lists.js";
import { isBuiltIn, labelledMoveOf, type Move } from "./moves.js";

/** A skill as its caller sees it. `name` is what a model is to call it, and `key` its place in the catalog. */
export interface Offer {
  key: string;
  name: string;
  aliases: string[];
  description: string;
}

export function callerOf(name: string, offers: Offer[]): Caller {
  return {
    name,
    commands: Object.fromEntries(
      offers.flatMap((offer) => [offer.name, ...offer.aliases].map((alias) => [alias, offer.key])),
    ),
    names: offers.map((offer) => offer.name),
    menu: offers.map((offer) => `- ${offer.name}: ${offer.description.replace(/\s+/g, " ")}`).join("\n"),
  };
}

export function forCode(caller: Caller): Caller {
  return { ...caller, commands: { ...caller.commands, [MODEL]: MODEL } };
}

export function planned(
  caller: Caller,
  descriptor?: Pick<Descriptor, "session" | "instructions" | "intents">,
): Orchestrator {
  const { session = "list", instructions = "", intents = "" } = descriptor ?? {};
  return { kind: "orchestrator", ...caller, mode: session === "script" ? "english" : session, instructions, intents };
}

export function scripted(skill: Orchestrator, script: Declaration[] | string | undefined, warn: Warn): Orchestrator {
  if (script === undefined) return skill;
  if (typeof script === "string")
    return { ...skill, mode: "english", instructions: `${skill.instructions}\n\n${script}`.trim() };
  const moves = script.map((declaration): Move => {
    const { name, command, line } = declaration;
    const { move, spare } = labelledMoveOf(skill, declaration);
    if (spare.length > 0)
      warn(
        line,
        `@${name} has more than an input, a reason and an intent. The rest is not used.`,
        "Put the input in quotes.",
      );
    if (!isBuiltIn(skill, command) && calleeOf(skill, command) === undefined)
      warn(
        line,
        `"${command}" is not allowed here, so @${name} will fail.`,
        "Check its name, and that it is in the allowlist.",
      );
    return move;
  });
  return { ...skill, mode: "script", moves };
}

export function withTools(instructions: string, tools: { name: string }[]): Skill {
  if (tools.length === 0) return { kind: "refusal", reason: "none of the MCP tools that it may use is available" };
  return { kind: "prompt", instructions, tools: tools.map(({ name }) => name) };
}
