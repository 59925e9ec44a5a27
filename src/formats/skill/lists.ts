/** Allowlists. They fail closed: one that is empty, or whose heading is not quite right, allows nothing. */
import { posix } from "node:path";
import { distance } from "fastest-levenshtein";
import { keyOf } from "./names.js";
import type { Line, Sections } from "./sections.js";

/** Says that something at a line, from 1, is odd. */
export type Warn = (line: number, message: string, fix: string) => void;

const BULLET = /^\s*(?:[-*+•–]|\d+[.)])\s+/;
/** Where a note on a name begins. */
const NOTE = /[:：（]|\s[-–—#]\s|\(/;

const HEADINGS = { skills: "Allowed Skills", prepSkills: "Allowed Prep Skills", tools: "Allowed Tools" };
type List = keyof typeof HEADINGS;

export function isBulleted({ text }: Line): boolean {
  return BULLET.test(text);
}

/** The items of a list. Where some lines have a bullet, the others are prose. */
export function itemsOf(lines: Line[]): Line[] {
  const filled = lines.filter(({ text }) => /[\p{L}\p{N}]/u.test(text));
  const items = filled.some(isBulleted) ? filled.filter(isBulleted) : filled;
  return items.map(({ text, line }) => ({ text: text.replace(BULLET, "").trim(), line }));
}

/** The names in a list, without their notes and marks. */
export function namesOf(lines: Line[]): Line[] {
  return itemsOf(lines).flatMap(({ text, line }) => {
    const [names = ""] = text.replace(/`|\*\*|^[-+]/g, "").split(NOTE);
    return names.split(/[,，、]/).flatMap((name) => (name.trim() === "" ? [] : { text: name.trim(), line }));
  });
}

/** Undefined if the descriptor has nothing that could have been meant as this list. `exists` knows the names that it may hold. */
export function allowlistOf(
  sections: Sections,
  list: List,
  warn: Warn,
  exists: (name: string) => boolean = () => false,
): Line[] | undefined {
  const wanted = HEADINGS[list];
  const given = sections.has(list);
  const alike = lookalikesOf(sections, list, given);
  const suspects = given || alike.length > 0 ? alike : listsOfNames(sections, exists);
  for (const { text, line } of suspects) {
    const effect = given ? "it adds nothing to that list" : "nothing is allowed";
    warn(line, `"${text.trim()}" is not read as ${wanted}, so ${effect}.`, `Write the heading as "## ${wanted}".`);
  }
  return given || suspects.length > 0 ? namesOf(inForce(sections.linesOf(list), warn)) : undefined;
}

/** A list without what is commented or struck out. It ends at a subheading, which may well say "Never use". */
function inForce(lines: Line[], warn: Warn): Line[] {
  const blanked = lines
    .map(({ text }) => text)
    .join("\n")
    .replace(/<!--.*?(?:-->|$)|~~[^\n]*/gs, (comment) => comment.replace(/[^\n]/g, ""))
    .split("\n");
  const live = lines.map(({ line }, at) => ({ text: blanked[at] as string, line }));
  const end = live.find(({ text }) => /^\s*#{2,}/.test(text));
  if (end)
    warn(end.line, `The list ends at "${end.text.trim()}", so nothing below that is allowed.`, "Make it one list.");
  return live.slice(0, end && live.indexOf(end)).filter(({ text }) => !/^\s*#/.test(text));
}

/** The headings, in whatever language, of lists in which most names exist. */
function listsOfNames({ all }: Sections, exists: (name: string) => boolean): Line[] {
  return all.flatMap(({ topic, heading, body }) => {
    const names = topic === undefined ? namesOf(body) : [];
    const listed = names.filter(({ text }) => exists(text)).length * 2 > names.length;
    return listed ? { text: heading.text, line: heading.line + 1 } : [];
  });
}

/** Where the list is missing, a subheading, a label or a heading that a fence has swallowed may be it too. */
function lookalikesOf({ all, outline, title }: Sections, list: List, given: boolean): Line[] {
  const known = new Set(
    all.flatMap(({ topic, heading, body }) => {
      if (topic === "fallback") return body.flatMap(({ text, line }) => (/tool/i.test(text) ? line : []));
      if (topic === "script")
        return [heading.line + 1, ...body.flatMap(({ text, line }) => (/^\s*##/.test(text) ? [] : line))];
      const other = topic !== list && (topic === "tools" || topic === "skills");
      return topic === undefined || other ? [] : heading.line + 1;
    }),
  );
  const opening = new Set(all.map(({ heading }) => heading.line + 1));
  const marked = new Set(outline.headings.flatMap(({ text, line }) => (text === title ? [] : line + 1)));
  return outline.lines.flatMap((text, at) => {
    const line = at + 1;
    if (known.has(line) || (given && !opening.has(line))) return [];
    const underlined = at >= outline.start && /^\s*(-{3,}|={3,})\s*$/.test(outline.lines[at + 1] ?? "");
    const heading =
      marked.has(line) || /^\s*#{2,}/.test(text) || (underlined && !BULLET.test(text) && !/[.!?]\s*$/.test(text));
    const key = keyOf((heading ? text : (text.split(":")[0] as string)).slice(0, 200));
    return resembles(key, list, heading) && key.includes("prep") === (list === "prepSkills") ? { text, line } : [];
  });
}

/** A heading needs only one of the two words. Any other line needs both. */
function resembles(key: string, list: List, heading: boolean): boolean {
  const words = key.split("-");
  const permits = words.some((word) => /^(al+ow|permit|white-?list|authori[sz]ed)/.test(word));
  const names = words.length <= 3 && words.some((word) => distance(word, "skills") <= 1 || /^tools?$/.test(word));
  return (heading ? permits || names : permits && names) || distance(key, keyOf(HEADINGS[list])) <= (heading ? 3 : 2);
}

/** Paths from the working folder. Undefined if the descriptor does not say. */
export function writableOf(sections: Sections, warn: Warn): string[] | undefined {
  if (!sections.has("writable")) return undefined;
  const lines = inForce(sections.linesOf("writable"), warn).filter(({ text }) => text.trim() !== "");
  return (lines.some(isBulleted) ? lines.filter(isBulleted) : lines).flatMap(({ text, line }) => {
    const written = text.replace(BULLET, "").replaceAll("`", "").trim();
    const path = posix.normalize(written).replace(/(?<=.)\/$/, "");
    const barred = (part: string): boolean => /^$|^[.~]|^(skills|node_modules|belay\.yaml)$|[*:\\]/.test(part);
    if (written !== "" && (path === "." || !path.split("/").some(barred))) return path;
    const fix = "Name a plain folder inside the working folder that is not hidden and holds no skills.";
    warn(line, `"${written}" cannot be made writable.`, fix);
    return [];
  });
}
