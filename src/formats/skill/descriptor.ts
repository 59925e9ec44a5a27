/** Reading a descriptor of any kind, in its classic or its current form. */
import { BelayError, type Fault } from "../../base/errors.js";
import { englishOf, parseScript } from "../sop/parse.js";
import { type Declaration, ScriptError } from "../sop/script.js";
import { allowlistOf, isBulleted, itemsOf, namesOf, type Warn } from "./lists.js";
import type { Outline } from "./markdown.js";
import { normalise } from "./names.js";
import { type Line, meantAs, type Sections, textOf } from "./sections.js";

export interface Fallback {
  line: number;
  intent: string;
  instructions: string;
  tools: Line[];
}

/** What an orchestrator or an MCP skill is to do. */
export interface Descriptor {
  instructions: string;
  /** One to a line. */
  intents: string;
  /** Absent means all. */
  allowed: Line[] | undefined;
  preparation: { instructions: string; allowed: Line[] | undefined } | undefined;
  fallback: Fallback | undefined;
  /** How a model is to plan: as a list of calls, as a script, or one call at a time. */
  session: "list" | "script" | "loop";
}

export function warnerOf(file: string, warnings: Fault[]): Warn {
  return (line, message, fix) => warnings.push({ file, line, at: "", message, fix });
}

/** What a planner is told of a skill. */
export function summaryOf(sections: Sections): string {
  const [first = ""] = textOf(sections.lead).split("\n");
  return sections.text("description") || first || (sections.text("intents").split("\n")[0] as string);
}

/** Says what its writer may believe to be in force, and is not. */
function warnOfUnread({ all, outline }: Sections, warn: Warn): void {
  const open = outline.fences.find(({ closed, end }) => !closed && end >= outline.lines.length - 1);
  if (open && outline.lines.slice(open.line).some((text) => /^#{2}/.test(text)))
    warn(open.line + 1, "This code fence is never closed, so the headings below it are not read.", "Close it.");
  for (const section of all) {
    const { topic, heading, body } = section;
    const meant = meantAs(section);
    if (meant) warn(heading.line + 1, `The section "${heading.text}" is not read.`, `Did you mean "${meant}"?`);
    if (topic === "agents")
      warn(heading.line + 1, "Belay calls no remote agents.", "Offer them as MCP tools, in an mskill.md.");
    if (topic === undefined && !meant && body.some(({ text }) => /^\s*@\S+\s+\S/.test(text))) {
      const fix = 'Put them under "## LightSOPLang". A comment in a script starts with a single #.';
      warn(heading.line + 1, `The declarations under "${heading.text}" are not run.`, fix);
    }
  }
}

/** `exists` knows the names that its allowlist may hold. */
export function readDescriptor(
  sections: Sections,
  list: "skills" | "tools",
  warn: Warn,
  exists?: (name: string) => boolean,
): Descriptor {
  warnOfUnread(sections, warn);
  const allowed = allowlistOf(sections, list, warn, exists);
  const preparation = sections.text("preparation");
  const loops = /^\W*loop\W*$/i.test(sections.text("session")) || !/^(|false|no)$/i.test(sections.text("loop"));
  const current = sections.all.some(({ key, topic }) => key === "description" || topic === "session");
  return {
    instructions: sections.text("instructions") || sections.text("description") || textOf(sections.lead),
    intents: itemsOf(sections.linesOf("intents")).map(intentOf).join("\n"),
    allowed,
    preparation: preparation
      ? { instructions: preparation, allowed: allowlistOf(sections, "prepSkills", warn) ?? allowed }
      : undefined,
    fallback: fallbackOf(sections.linesOf("fallback")),
    session: loops ? "loop" : current || preparation ? "script" : "list",
  };
}

function intentOf({ text }: Line): string {
  const colon = text.indexOf(":");
  return colon < 0 ? text : `${normalise(text.slice(0, colon))}:${text.slice(colon + 1)}`;
}

function fallbackOf(lines: Line[]): Fallback | undefined {
  const label = lines.findIndex(({ text }) => /^[\s#*_]*allowed[\s_-]tool/i.test(text));
  const [head, listed] = label < 0 ? [lines, []] : [lines.slice(0, label), lines.slice(label + 1)];
  const beside = lines.slice(label, label + 1).map(({ text, line }) => ({ text: text.replace(/^[^:]*:?/, ""), line }));
  const named = head.find(({ text }) => /^\s*intent\s*:/i.test(text));
  const instructions = textOf(head.filter((line) => line !== named));
  const tools = label < 0 ? [] : [...namesOf(beside), ...namesOf(listed.filter(isBulleted))];
  if (instructions === "" && tools.length === 0) return undefined;
  const intent = normalise(named?.text.replace(/^[^:]*:/, "") ?? "") || "fallback";
  return { line: (lines[0] as Line).line - 1, intent, instructions, tools };
}

/** The script's declarations, at their lines in the descriptor; or its prose, in English mode. Throws BAD_PLAN. */
export function scriptOf(sections: Sections, file: string): Declaration[] | string | undefined {
  const section = sections.linesOf("script");
  // A rule above the next heading would otherwise be the last step's argument.
  const written = section.slice(0, section.findLastIndex(({ text }) => !/^\s*([-*_]{3,}\s*)?$/.test(text)) + 1);
  if (written.length === 0) return undefined;
  const refuse = (line: number, column: number | undefined, message: string, fix: string): BelayError =>
    new BelayError("BAD_PLAN", `The script in ${file} has a fault.`, {
      faults: [{ file, line, column, at: "", message, fix }],
    });
  const lines = fencedPart(written, sections.outline) ?? written;
  const taken = new Set(lines);
  const stray = written.find((line) => isDeclaration(line) && !taken.has(line));
  if (stray) throw refuse(stray.line, 1, "This declaration is outside the script's code fence.", "Move it inside.");
  const curly = lines.find(({ text }) => /^\s*@[^"'#]*\s[“„‘][^\s”“’]*\s/.test(text));
  if (curly) {
    const column = curly.text.search(/\s[“„‘]/) + 2;
    throw refuse(curly.line, column, "A curly quote does not hold words together.", 'Use straight ones, as in "a b".');
  }
  const text = lines.map((line) => line.text).join("\n");
  const lineOf = (line = 1): number => (lines[line - 1] as Line).line;
  try {
    return englishOf(text) ?? parseScript(text, true).map((one) => ({ ...one, line: lineOf(one.line) }));
  } catch (error) {
    if (!(error instanceof ScriptError)) throw error;
    throw refuse(lineOf(error.line), error.column, error.problem, error.fix);
  }
}

function isDeclaration({ text }: Line): boolean {
  return /^\s*(@|#!english)/i.test(text);
}

/** A fence that comes before any declaration holds the script. A later one is part of an argument. */
function fencedPart(written: Line[], { fences }: Outline): Line[] | undefined {
  const inside = new Set(
    fences.flatMap(({ line, end, closed }) =>
      Array.from({ length: end - line - (closed ? 2 : 1) }, (_, at) => line + at + 2),
    ),
  );
  const first = written.find((line) => inside.has(line.line) || isDeclaration(line));
  return first && inside.has(first.line) ? written.filter(({ line }) => inside.has(line)) : undefined;
}
