/** A page of the wiki in `.memory/`. */

export const WIKI_FOLDER = ".memory";
/** The vocabulary of the tags that workers and tasks have. */
export const CAPABILITIES_PAGE = `${WIKI_FOLDER}/_capabilities.md`;

const FRONT_MATTER = /^---[ \t]*\n[\s\S]*?\n---[ \t]*(\n|$)/;
const HEADING = /^#[ \t\u00a0\u3000]+(.+)|^(.+)\n=+[ \t]*$/m;

export interface Page {
  title: string;
  summary: string;
  tags: string[];
  content: string;
}

export function slugOf(title: string): string {
  const words = title.toLowerCase().match(/[a-z0-9\u4e00-\u9fff]+/g);
  return words?.join("-") ?? "page";
}

export function renderPage({ title, summary, tags, content }: Page): string {
  const line = (text: string): string => text.replace(/\s+/g, " ").trim();
  return `# ${line(title)}\n\n- summary: ${line(summary)}\n- tags: ${tags.map(line).join(", ")}\n\n${content.trim()}\n`;
}

/** Reads a page however it was written: by `renderPage`, by hand, or with front matter. `text` has no BOM or CR. */
export function parsePage(text: string, path: string): Page {
  const [matter = ""] = FRONT_MATTER.exec(text) ?? [];
  const [, hashed, underlined] = HEADING.exec(withoutCode(text.slice(matter.length))) ?? [];
  // In front matter a value may go on over indented lines, or be a list.
  const inMatter = (name: string): string | undefined =>
    new RegExp(`^${name}:[ \\t]*(?:[>|][-+]?$)?(.*(?:\\n(?:[ \\t]|- ).*)*)`, "im").exec(matter)?.[1];
  const field = (name: string): string =>
    inMatter(name) ?? new RegExp(`^[-* \\t]*${name}[*]*[:：][* \\t]*(.*)$`, "im").exec(text)?.[1] ?? "";
  return {
    title: (hashed ?? underlined)?.trim() || plain(inMatter("title") ?? "") || nameOf(path),
    summary: plain(field("summary")),
    tags: field("tags")
      .split(/[,，[\]]|\n[ \t]*- /)
      .map(plain)
      .filter(Boolean),
    content: text,
  };
}

function plain(value: string): string {
  return value
    .replace(/\s+/g, " ")
    .trim()
    .replace(/^"([^"]*)"$|^'([^']*)'$/, "$1$2");
}

/** What a `[[link]]` calls the page at this path. */
export function nameOf(path: string): string {
  return path.slice(path.lastIndexOf("/") + 1).replace(/\.md$/i, "");
}

/** Kept for the record, and no longer advice. */
export function isRetired({ title, summary, tags, content }: Page): boolean {
  return /\[retired\]/i.test(title + summary) || tags.includes("retired") || /^[#>* -]*\[retired\]/im.test(content);
}

/** Blanks fenced code, and keeps each line at its number. */
export function withoutCode(text: string): string {
  return text.replace(/^(```|~~~).*\n[\s\S]*?(^\1|$(?![\s\S]))/gm, (code) => code.replace(/.+/g, ""));
}
