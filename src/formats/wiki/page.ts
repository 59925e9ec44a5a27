/** A page of the wiki in `.memory/`. */

export const WIKI_FOLDER = ".memory";
/** The vocabulary of the tags that workers and tasks have. */
export const CAPABILITIES_PAGE = `${WIKI_FOLDER}/_capabilities.md`;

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
  const field = (name: string): string =>
    new RegExp(`^[-* \\t]*${name}[*]*[:：][* \\t]*(.*)$`, "im").exec(text)?.[1]?.trim() ?? "";
  return {
    title: /^# +(.+)/m.exec(withoutCode(text))?.[1]?.trim() ?? nameOf(path),
    summary: field("summary"),
    tags: field("tags")
      .split(/[,，[\]]/)
      .map((tag) => tag.trim())
      .filter(Boolean),
    content: text,
  };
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
