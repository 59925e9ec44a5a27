/** Holding a worker's shell to its step's `commands`. */
import { wildcardSource } from "../../base/regexp.js";
import type { CommandRules, Step } from "../../plan/plan.js";
import type { Worker } from "../../workers/worker.js";

/** All that a line may be made of under an allow list. The rest of the shell's syntax can hide a command. */
const TOKEN = /[ \t]+|2>&1|&&|\|\|?|[;\n]|(?:'[^']*'|"[^"$`\\]*"|[^\s'"$`\\;&|<>(){}#])+/gy;
const SEPARATOR = /^(&&|\|\|?|[;\n])$/;

export function commandsOf({ action }: Step): CommandRules | undefined {
  return action.verb === "ask" ? action.commands : undefined;
}

/** What the worker is told beforehand. */
export function commandRules({ allow, deny }: CommandRules): string[] {
  return [
    ...(allow?.length ? [`Run no commands but these, where * is any text: ${allow.join(", ")}`] : []),
    ...(deny.length > 0 && allow?.length !== 0 ? [`Never run: ${deny.join(", ")}`] : []),
  ];
}

export function whyNotRun({ allow, deny }: CommandRules, line: string): string | undefined {
  // Anywhere in the line, so that neither `env`, `sh -c` nor a program's full path gets round it.
  const denied = deny.find((rule) => new RegExp(`(^|[ /=])${patternOf(rule)}( |$)`, "s").test(flattened(line)));
  if (denied) return `This step may not run ${denied}.`;
  if (!allow) return undefined;
  const tokens = [...line.matchAll(TOKEN)].map(([token]) => token);
  if (tokens.join("") !== line) return "Write the command plainly, with no variable, substitution or redirection.";
  const commands: string[][] = [[]];
  for (const token of tokens) {
    if (SEPARATOR.test(token)) commands.push([]);
    else if (token.trim() && token !== "2>&1") commands.at(-1)?.push(token);
  }
  const stray = commands
    .map((words) => words.join(" "))
    .find((command) => command && !allow.some((rule) => new RegExp(`^${patternOf(rule)}$`, "s").test(command)));
  return stray && `This step may not run ${stray}. It may run only: ${allow.join(", ")}.`;
}

/** An agent runs its commands itself, so it can be held only to rules that it takes. */
export function whyNotHeld(step: Step, worker: Pick<Worker, "agent" | "heedsCommands">): string | undefined {
  if (!commandsOf(step) || !worker.agent || worker.heedsCommands) return undefined;
  return `Step ${step.id} limits which commands may be run, and this agent cannot be held to that. Use claude-cli or an API model, or allow every command.`;
}

function patternOf(rule: string): string {
  const words = rule.replace(/\s+/g, " ");
  return words.endsWith(" *") ? `${wildcardSource(words.slice(0, -2))}( .*)?` : wildcardSource(words);
}

function flattened(line: string): string {
  return line.replace(/\\\n|['"\\]/g, "").replace(/[\s;&|()`{}<>]+/g, " ");
}
