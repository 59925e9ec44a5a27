import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import MarkdownIt from "markdown-it";
import { ROOT } from "../support/cli.js";

const markdown = new MarkdownIt();
const paths = [
  "README.md",
  "bench/README.md",
  ...readdirSync(join(ROOT, "docs"))
    .filter((name) => name.endsWith(".md"))
    .map((name) => `docs/${name}`),
];

/** The manual: each page's blocks of code, inline code, links, and the anchors that GitHub gives its headings. */
export const PAGES = paths.map((page) => {
  const tokens = markdown.parse(readFileSync(join(ROOT, page), "utf8"), {});
  const inline = tokens.flatMap(({ children }) => children ?? []);
  return {
    page,
    blocks: tokens
      .filter(({ type }) => type === "fence")
      .map(({ info, content, map }) => ({ page, line: map[0] + 1, language: info, text: content })),
    spans: inline.filter(({ type }) => type === "code_inline").map(({ content }) => content),
    links: inline.flatMap((token) => token.attrGet("href") ?? token.attrGet("src") ?? []),
    anchors: tokens
      .filter((_, index) => tokens[index - 1]?.type === "heading_open")
      .map(({ content }) =>
        content
          .toLowerCase()
          .replace(/[^\w -]/g, "")
          .replaceAll(" ", "-"),
      ),
  };
});

export type Block = (typeof PAGES)[number]["blocks"][number];
