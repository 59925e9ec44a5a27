/** Allowlists. They fail closed: one that is empty, or whose heading is not quite right, allows nothing. */
import { distance } from "fastest-levenshtein";
import { keyOf } from "./names.js";
import type { Line, Sections } from "./sections.js";

/** Says that something at a line, from 1, is odd. */
export type Warn = (line: number, message: string, fix: string) => void;

const BULLET = /^\s*(?:[-*+]|\d+[.)])\s+/;
/** Where a note on a name begins. */
const NOTE = /:|\s[-–—#]\s|\(/;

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
    return names.split(",").flatMap((name) => (name.trim() === "" ? [] : { text: name.trim(), line }));
  });
}

/** Undefined if the descriptor has nothing that could have been meant as this list. */
export function allowlistOf(sections: Sections, list: List, warn: Warn): Line[] | undefined {
  const wanted = HEADINGS[list];
  const given = sections.has(list);
  const suspects = lookalikesOf(sections, list, given);
  for (const { text, line } of suspects) {
    const effect = given ? "it adds nothing to that list" : "nothing is allowed";
    warn(line, `"${text.trim()}" is not read as ${wanted}, so ${effect}.`, `Write the heading as "## ${wanted}".`);
  }
  return given || suspects.length > 0 ? namesOf(sections.linesOf(list)) : undefined;
}

/** Where the list is missing, a subheading, a line in bold or a heading that a fence has swallowed may be it too. */
function lookalikesOf({ all, outline }: Sections, list: List, given: boolean): Line[] {
  const known = new Set(
    all.flatMap(({ topic, heading, body }) => {
      if (topic === "fallback") return body.flatMap(({ text, line }) => (/tool/i.test(text) ? line : []));
      const other = topic !== list && (topic === "tools" || topic === "skills");
      return topic === undefined || other ? [] : heading.line + 1;
    }),
  );
  const opening = new Set(all.map(({ heading }) => heading.line + 1));
  return outline.lines.flatMap((text, at) => {
    const line = at + 1;
    if (known.has(line) || (given && !opening.has(line))) return [];
    const heading = opening.has(line) || /^\s*#{2,}/.test(text);
    const key = keyOf((heading ? text : (text.split(":")[0] as string)).slice(0, 200));
    const alike = heading ? resembles(key, list) : distance(key, keyOf(HEADINGS[list])) <= 2;
    return alike && key.includes("prep") === (list === "prepSkills") ? { text, line } : [];
  });
}

function resembles(key: string, list: List): boolean {
  const words = key.split("-");
  const permits = words.some((word) => /^(al+ow|permit|white-?list|authori[sz]ed)/.test(word));
  const names = words.length <= 3 && words.some((word) => distance(word, "skills") <= 1 || /^tools?$/.test(word));
  return permits || names || distance(key, keyOf(HEADINGS[list])) <= 3;
}
