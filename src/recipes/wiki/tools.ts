import { statSync } from "node:fs";
import { join } from "node:path";
import { z } from "zod";
import { wellFormed } from "../../base/text.js";
import { count } from "../../base/words.js";
import { type Filed, lintPages } from "../../formats/wiki/lint.js";
import { isRetired } from "../../formats/wiki/page.js";
import { defineTool, type Tool } from "../tool.js";
import { hasWiki, listPages, PAGE_BYTES, readPage } from "./files.js";
import type { Found } from "./live-index.js";
import { searchWiki } from "./search.js";
import { writePage } from "./write.js";

const NO_WIKI = "No .memory directory yet.";
const CLEAN = "wiki_lint: clean";
const PREVIEW_LINES = 8;
const PREVIEW_CHARACTERS = 200;

const text = z.string().trim().min(1);
/** Callers that were written for missions pass it. */
const mission_id = z.string().optional().describe("Ignored: the wiki outlives missions");

const clamp = (n: number, most: number): number => Math.min(Math.max(Math.floor(n), 1), most);

export const wikiWrite = defineTool({
  name: "wiki_write",
  description:
    "Saves a page in the project's wiki, replacing the one with the same title. One topic a page; link with [[slug]]; no secrets.",
  input: z.strictObject({
    title: text,
    summary: text.describe("One line"),
    content: text,
    tags: z.array(z.string()).default([]).describe("Include one domain:NAME"),
    category: z.enum(["methods", "pitfalls", "decisions", "missions", "workers", "_capabilities"]).default("methods"),
    mission_id,
  }),
  async run({ site }, { category, title, summary, tags, content }) {
    const { path, earlier } = await writePage(site, category, { title, summary, tags, content });
    return `Wrote ${path}${earlier ? `\nThe text that it replaced is kept in ${earlier}. Merge in whatever still holds.` : ""}`;
  },
});

export const wikiSearch = defineTool({
  name: "wiki_search",
  description: "Finds the wiki's pages that best match some words, in English or Chinese. Pages are leads, not proof.",
  input: z.strictObject({
    query: text,
    domain: z.string().optional().describe("Only pages that name this domain"),
    limit: z.number().default(10).describe("1 to 30"),
    mission_id,
  }),
  async run({ site: { dir } }, { query, domain, limit }) {
    if (!hasWiki(dir)) return NO_WIKI;
    const found = await searchWiki(dir, query, clamp(limit, 30), domain);
    return found.map(preview).join("\n") || "No matching wiki pages.";
  },
});

function preview(page: Found): string {
  const start = page.content.split("\n", PREVIEW_LINES).join(" ").replace(/\s+/g, " ").trim();
  const cut = start.length > PREVIEW_CHARACTERS ? `${wellFormed(start.slice(0, PREVIEW_CHARACTERS))}…` : start;
  return `${page.path}${isRetired(page) ? " [retired]" : ""}\n  ${cut}`;
}

export const wikiLint = defineTool({
  name: "wiki_lint",
  description: "Lists the wiki's broken links, orphans, stale claims and missing summaries. It repairs nothing.",
  input: z.strictObject({ maxResults: z.number().default(20).describe("1 to 100"), mission_id }),
  async run({ site }, { maxResults }) {
    if (!hasWiki(site.dir)) return NO_WIKI;
    const findings: string[] = [];
    const pages: Filed[] = [];
    for (const path of listPages(site.dir).sort()) {
      const { size = 0, mtimeMs = 0 } = statSync(join(site.dir, path), { throwIfNoEntry: false }) ?? {};
      const page = size > PAGE_BYTES ? undefined : readPage(site.dir, path);
      if (page) pages.push({ ...page, path, changedAt: mtimeMs });
      else if (size > PAGE_BYTES) findings.push(`too-large: ${path} (over 1 MB, so it is not searched)`);
    }
    const all = findings.concat(lintPages(pages, site.clock()));
    const shown = all.slice(0, clamp(maxResults, 100));
    if (all.length > shown.length) shown.push(`and ${count(all.length - shown.length, "more finding")}`);
    return shown.join("\n") || CLEAN;
  },
  isFailure: (reply) => reply !== CLEAN && reply !== NO_WIKI,
});

export const WIKI_TOOLS: Tool[] = [wikiWrite, wikiSearch, wikiLint];
