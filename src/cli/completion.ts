/** Shell completion. Each shell's script hands the typed line to `belay complete`, which reads the commands' definitions. */
import { readFileSync } from "node:fs";
import type { Argument, Command, Option } from "commander";
import { libraryPath } from "../base/library.js";
import type { Site } from "../engine/site.js";
import { type Candidate, valuesOf } from "./completion-values.js";
import { EXIT, print } from "./output.js";
import { createProgram } from "./program.js";

const FILE_LIKE = /^(a|b|files?|dir|folder|paths|glob|contracts|run-or-file|\[step=\]file)$/;

export async function completion(_site: Site, _flags: unknown, shell: string): Promise<number> {
  print(readFileSync(libraryPath("completion", `belay.${shell}`), "utf8").trimEnd());
  return EXIT.done;
}

/** Prints `files`, or else `words` and then a line for each: the whole word, a tab, and what it means. */
export async function complete(site: Site, _flags: unknown, line: string): Promise<number> {
  const [, ...words] = wordsIn(line);
  const typed = words.pop() ?? "";
  const found = await candidatesFor(site, words, typed);
  if (found === "files") print(found);
  else {
    const fitting = found.filter(([word]) => word.startsWith(typed) && !/\p{Cc}/u.test(word));
    print(["words", ...fitting.map(([word, meaning = ""]) => `${word}\t${meaning}`)].join("\n"));
  }
  return EXIT.done;
}

async function candidatesFor(site: Site, words: string[], typed: string): Promise<Candidate[] | "files"> {
  const { command, given, awaiting } = follow(words);
  const help = command.createHelp();
  const values = async (slot: Argument | Option | undefined, start = ""): Promise<Candidate[] | "files"> => {
    if (!slot) return [];
    const kind = "flags" in slot ? (/[<[](.*?)\.*[>\]]$/.exec(slot.flags)?.[1] ?? "") : slot.name();
    if (FILE_LIKE.test(kind)) return "files";
    const found =
      slot.argChoices?.map((choice): Candidate => [choice]) ??
      (await valuesOf(site, kind, given[0], typed.slice(start.length)));
    return found.map(([word, meaning]) => [start + word, meaning]);
  };

  if (awaiting) return values(awaiting);
  const [joined, flag] = /^(--[^=]+)=/.exec(typed) ?? [];
  if (flag) return values(optionOf(command, flag), joined);
  if (typed.startsWith("-")) {
    return help.visibleOptions(command).flatMap(({ long, description }) => (long ? [[long, description]] : []));
  }
  if (command.commands.length > 0 && given.length === 0) {
    return help.visibleCommands(command).map((one) => [one.name(), help.subcommandDescription(one)]);
  }
  const slots = command.registeredArguments;
  return values(slots[given.length] ?? slots.find(({ variadic }) => variadic));
}

/** The command that these words name, its arguments so far, and the option whose value comes next. */
function follow(words: string[]): { command: Command; given: string[]; awaiting: Option | undefined } {
  let command = createProgram();
  let awaiting: Option | undefined;
  const given: string[] = [];
  for (const word of words) {
    const inner = given.length === 0 && command.commands.find((one) => one.name() === word);
    if (awaiting) awaiting = undefined;
    else if (word.startsWith("-")) {
      const option = optionOf(command, word);
      if (option?.required || option?.optional) awaiting = option;
    } else if (inner) command = inner;
    else if (word !== "help" || command.commands.length === 0) given.push(word);
  }
  return { command, given, awaiting };
}

function optionOf(command: Command, flag: string): Option | undefined {
  return command.options.find(({ long, short }) => long === flag || short === flag);
}

/** The last word is the one being typed: it may be empty, or have a quote still open. */
function wordsIn(line: string): string[] {
  const words = [""];
  for (const [, space, single, double, escaped, plain] of line
    .trimStart()
    .matchAll(/(\s+)|'([^']*)'?|"((?:\\.|[^"])*)"?|\\(.?)|(.)/gs)) {
    if (space) words.push("");
    else words[words.length - 1] += single ?? double?.replace(/\\(["$`\\])/g, "$1") ?? escaped ?? plain ?? "";
  }
  return words;
}
