import { basename } from "node:path";
import type { Place } from "./faults.js";
import type { Command, Template } from "./plan.js";
import type { Holes } from "./scope.js";
import { ARGUMENT_PREFIX, unsplice } from "./shell.js";
import { type CommandSource, IDENTIFIER, type StepSource } from "./source.js";

const SHELLS = ["sh", "bash", "dash", "zsh", "ksh", "ash"];

export function freezeCommand(source: CommandSource, holes: Holes, place: Place): Command {
  const isLine = typeof source === "string";
  const words = isLine ? ["sh", "-c", source] : source.map(String);
  const at = (i: number): Place => (isLine ? place : place.at(i));
  const written = isLine
    ? source.trim()
    : words.map((word) => (/^[^\s"']+$/.test(word) ? word : JSON.stringify(word))).join(" ");
  const argv = words.map((word, i) => holes.template(word, at(i)));
  if (words.some((word) => word.includes("\0"))) {
    place.fault("A command cannot hold a NUL character.", "Remove it.");
    return { written, argv, env: {} };
  }

  const script = isLine ? 2 : findScript(words);
  const template = argv[script];
  if (!template) return { written, argv, env: {} };
  const line = unsplice(template);
  if ("script" in line) return { written, argv: argv.with(script, [line.script]), env: line.env };
  at(script).fault(line.message, line.fix);
  return { written, argv, env: {} };
}

/** `[bash, -c, line]` holds a shell line too, whose holes must no more be spliced than those of a plain one. */
function findScript(words: string[]): number {
  if (!SHELLS.includes(basename(words[0] ?? ""))) return -1;
  const operand = words.findIndex((word, i) => i > 0 && !/^[-+]/.test(word) && !/^[-+]\w*o$/i.test(words[i - 1] ?? ""));
  return operand > 0 && words.slice(1, operand).some((word) => /^-\w*c/.test(word)) ? operand : -1;
}

export function freezeEnv(env: StepSource["env"], holes: Holes, place: Place): Record<string, Template> {
  return Object.fromEntries(
    Object.entries(env ?? {}).map(([name, value]) => {
      if (!IDENTIFIER.test(name) || name.startsWith(ARGUMENT_PREFIX)) {
        const fix = `Use letters, digits and underscores, and do not start with ${ARGUMENT_PREFIX}.`;
        place.at(name).fault(`"${name}" cannot name a variable.`, fix);
      }
      return [name, [typeof value === "string" ? holes.hole(value, place.at(name)) : String(value)]];
    }),
  );
}
