/** What is wrong with a wiki. It repairs nothing. */
import { orUndefined } from "../../base/errors.js";
import { CAPABILITIES_PAGE, isRetired, nameOf, type Page, WIKI_FOLDER, withoutCode } from "./page.js";

const STALE_MS = 183 * 86_400_000;
/** Words that tie a claim to the time when it was written. A date without them is history, which does not age. */
const TIMELY =
  /\b(as of|currently|current version|latest|newest|at present|for now|right now|not yet|last (checked|verified))\b|截至|目前|当前|最新|暂时|暂不/i;
const DATE = /\b(20\d\d)(?:[-/]|\s*年\s*)(\d\d?)(?:(?:[-/]|\s*月\s*)(\d\d?))?/g;
const NAMED_MONTH = /\b(?:Jan|Feb|Mar|Apr|May|Jun|Jul|Aug|Sep|Oct|Nov|Dec)[a-z]* (?:\d\d?, )?20\d\d\b/g;

export interface Filed extends Page {
  path: string;
  changedAt: number;
}

/** One finding a line, those that break something first. */
export function lintPages(pages: Filed[], now: number): string[] {
  const named = new Map<string, Filed[]>();
  for (const page of pages) {
    for (const key of new Set([keyOf(nameOf(page.path)), keyOf(page.title)])) {
      if (!named.has(key)) named.set(key, []);
      named.get(key)?.push(page);
    }
  }
  const linked = new Set<Filed>();
  const broken = new Set<string>();
  for (const page of pages) {
    for (const [, link, file = ""] of proseOf(page).matchAll(
      /\[\[([^[\]|#\n]+)[^[\]\n]{0,200}\]\]|\]\(([^():#\n]+\.md)/gi,
    )) {
      const name = link ?? orUndefined(() => decodeURIComponent(file)) ?? file;
      const targets = named.get(keyOf(name)) ?? named.get(keyOf(nameOf(name.trim())));
      if (!targets && link) broken.add(`broken-link: ${page.path} -> [[${link.trim()}]]`);
      for (const target of targets ?? []) if (target !== page) linked.add(target);
    }
  }
  const each = (finding: string, applies: (page: Filed) => boolean): string[] =>
    pages.filter(applies).map(({ path }) => `${finding}: ${path}`);
  return [
    ...each("not-utf-8", ({ content }) => content.includes("\uFFFD")),
    ...(pages.some(({ path }) => path === CAPABILITIES_PAGE)
      ? []
      : [`missing-capability-vocabulary: ${CAPABILITIES_PAGE}`]),
    ...each(
      "missing-worker-capabilities",
      ({ path, content }) => path.startsWith(`${WIKI_FOLDER}/workers/`) && !/capabilities\**[:：]/i.test(content),
    ),
    ...each("missing-summary", ({ path, summary }) => summary === "" && !nameOf(path).startsWith("_")),
    ...broken,
    ...pages.flatMap((page) => (isRetired(page) || isDaily(page) ? [] : staleClaims(page, now))),
    ...each("orphan", (page) => !linked.has(page) && needsLink(page)),
  ];
}

function keyOf(name: string): string {
  return name
    .normalize("NFC")
    .toLowerCase()
    .split(/[^\p{L}\p{N}]+/u)
    .filter(Boolean)
    .join("-");
}

function proseOf({ content }: Page): string {
  return withoutCode(content).replace(/`[^`\n]+`/g, "");
}

function isDaily({ tags }: Page): boolean {
  return tags.some((tag) => tag.startsWith("daily:"));
}

/** Pages at the top are the way in, and lessons are handed to planners. */
function needsLink(page: Filed): boolean {
  return page.path.split("/").length > 2 && !isDaily(page) && !isRetired(page) && !page.tags.includes("lesson");
}

/** A claim is as old as the last date on its line, or else as its file. */
function staleClaims(page: Filed, now: number): string[] {
  return proseOf(page)
    .split("\n")
    .flatMap((line, index) => {
      if (!TIMELY.test(line)) return [];
      const dates = [
        ...[...line.matchAll(DATE)].map(([, year, month, day = 1]) =>
          Date.UTC(Number(year), Number(month) - 1, Number(day)),
        ),
        ...[...line.matchAll(NAMED_MONTH)].map(([date]) => Date.parse(`${date} UTC`)),
      ];
      const since = dates.length > 0 ? Math.max(...dates) : page.changedAt;
      if (!(now - since > STALE_MS)) return [];
      return `stale-claim: ${page.path}:${index + 1} (${new Date(since).toISOString().slice(0, 10)}) ${line.trim().slice(0, 120)}`;
    });
}
