/** The headings and code fences of a Markdown text. */
import MarkdownIt from "markdown-it";

/** Lines count from 0, and `end` is past the last. */
export interface Heading {
  level: number;
  text: string;
  line: number;
}

export interface Fence {
  line: number;
  end: number;
  content: string;
  closed: boolean;
}

export interface Outline {
  lines: string[];
  frontMatter: string;
  /** The first line after the front matter. */
  start: number;
  headings: Heading[];
  fences: Fence[];
}

// A prompt's tags, indentation and rules are text. As Markdown they would hide a heading, or make one.
const parser = new MarkdownIt("commonmark").disable(["html_block", "code", "lheading", "reference", "inline"]);

export function outlineOf(text: string): Outline {
  const lines = text.split(/\r\n?|\n/);
  const start = lines[0]?.trim() === "---" ? lines.findIndex((line, at) => at > 0 && line.trim() === "---") + 1 : 0;
  // These files need no space after a ##, and may have another kind.
  const spaced = lines.map((line, at) => (at < start ? "" : line.replace(/^(\s*#{2,6})(?=[^# \t])/, "$1 ")));
  const tokens = parser.parse(spaced.join("\n"), {});
  const headings: Heading[] = [];
  const fences: Fence[] = [];
  for (const [at, { type, map, markup, content }] of tokens.entries()) {
    const [line = 0, end = 0] = map ?? [];
    if (type === "heading_open" && lines[line]?.trimStart().startsWith("#"))
      headings.push({ level: markup.length, text: tokens[at + 1]?.content ?? "", line });
    if (type !== "fence") continue;
    const closed = end - line > 1 && Boolean(lines[end - 1]?.trim().startsWith(markup));
    // Only an indented fence needs the parser's copy, in which the lines that start with ## have been changed.
    const plain = lines[line]?.startsWith(markup);
    const inside = lines.slice(line + 1, closed ? end - 1 : end);
    fences.push({ line, end, closed, content: plain ? inside.map((each) => `${each}\n`).join("") : content });
  }
  return { lines, frontMatter: lines.slice(1, Math.max(1, start - 1)).join("\n"), start, headings, fences };
}
