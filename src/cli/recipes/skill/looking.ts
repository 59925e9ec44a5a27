/** `belay skill list`, `show` and `check`. */
import { describeFault, type Fault } from "../../../base/errors.js";
import { count } from "../../../base/words.js";
import type { Site } from "../../../engine/site.js";
import type { Skill } from "../../../formats/skill/catalog.js";
import { printMoves } from "../../../formats/skill/moves.js";
import { checkSkills, type Listed, listSkills, showSkill } from "../../../recipes/skill/skills.js";
import { EXIT, indent, type JsonFlag, oneLine, print, printJson, say, table } from "../../output.js";

const MODES = {
  script: "its script",
  english: "a script that a model writes",
  list: "a list of calls that a model makes",
  loop: "a model that picks one call at a time",
  code: "code",
};

export function sayWarnings(warnings: Fault[] = []): void {
  for (const warning of warnings) say(`Warning: ${describeFault(warning)}`);
}

function kindOf({ kind, supported }: Listed): string {
  return supported ? kind : `${kind} (unsupported)`;
}

export async function list(site: Site, { json }: JsonFlag): Promise<number> {
  const found = listSkills(site);
  sayWarnings(found.warnings);
  if (json) printJson(found);
  else if (found.skills.length === 0)
    say("There are no skills here. Put one in skills/NAME/, such as skills/NAME/oskill.md.");
  else print(table(found.skills.map((skill) => [skill.name, kindOf(skill), oneLine(skill.description, 80)])));
  return EXIT.done;
}

export async function show(site: Site, { json }: JsonFlag, name: string): Promise<number> {
  const shown = await showSkill(site, name);
  sayWarnings(shown.warnings);
  const { skill, fallback } = shown;
  const orchestrator = skill?.kind === "orchestrator" ? skill : undefined;
  const code = skill && "code" in skill ? skill.code : undefined;
  const facts = Object.entries({
    Kind: kindOf(shown),
    File: shown.file,
    Aliases: shown.aliases.join(", "),
    Description: shown.description,
    "Run by": orchestrator && `${MODES[orchestrator.mode]}${orchestrator.preparation ? ", after a preparation" : ""}`,
    Code:
      code &&
      `${code.entry}${code.order ? ", to be generated from specs/" : code.hash ? ", up to date with specs/" : ""}`,
    Writes: code && (code.writable ? code.writable.join(", ") || "nothing" : "the working folder"),
    Calls: skill && reachOf(skill),
    Intents: orchestrator?.intents,
    Fallback: fallback && reachOf(fallback),
    Script: orchestrator?.moves && printMoves(orchestrator.moves),
    "Not read": shown.unread.join(", "),
  });
  const lines = facts.flatMap(([label, text]) =>
    text ? `${label}:${text.includes("\n") ? `\n${indent(text)}` : ` ${text}`}` : [],
  );
  if (json) printJson(shown);
  else print([shown.name, ...lines].join("\n"));
  return EXIT.done;
}

function reachOf(skill: Skill): string {
  const names = "names" in skill ? skill.names : skill.kind === "prompt" ? skill.tools : [];
  return names?.join(", ") || "nothing";
}

export async function check(site: Site, { json }: JsonFlag, name?: string): Promise<number> {
  const result = await checkSkills(site, name);
  const { checked, unsupported, faults, warnings } = result;
  sayWarnings(warnings);
  for (const fault of faults) say(describeFault(fault));
  if (unsupported.length > 0) say(`Unsupported: ${unsupported.join(", ")}`);
  if (json) printJson({ ok: faults.length === 0, ...result });
  else
    print(
      `${count(checked.length, "skill")} checked: ${count(faults.length, "fault")}, ${count(warnings.length, "warning")}.`,
    );
  return faults.length > 0 ? EXIT.badInput : EXIT.done;
}
