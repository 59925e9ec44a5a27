import { isRetired, nameOf, type Page } from "../../formats/wiki/page.js";
import { queryTerms, termsOf } from "../../formats/wiki/terms.js";
import { type Found, find } from "./live-index.js";

/** Any goal has some of these, so they say nothing of what it is about. */
const CHORES = queryTerms(
  "add make fix write create build use update change implement new get set run work need code file project task " +
    "添加 增加 修复 实现 创建 使用 更新 修改 编写 代码 文件 项目 任务",
);
/** How many of the best pages are looked at to see whether they are about a goal. */
const CANDIDATES = 50;

/** The best first. With `domain`, only pages that have its words. */
export async function searchWiki(dir: string, query: string, limit: number, domain = ""): Promise<Found[]> {
  return find(dir, queryTerms(query), limit, queryTerms(domain));
}

/** The pages worth a planner's tokens, the best first: those about the goal, not all that share a word with it. */
export async function pagesFor(
  dir: string,
  goal: string,
  limit: number,
): Promise<{ path: string; title: string; summary: string; text: string }[]> {
  const terms = queryTerms(goal).filter((term) => !CHORES.includes(term));
  return (await find(dir, terms, Math.max(limit, CANDIDATES)))
    .filter((page) => !isRetired(page) && !nameOf(page.path).startsWith("_") && isAbout(page, terms))
    .slice(0, limit)
    .map(({ path, title, summary, content }) => ({ path, title, summary, text: content }));
}

function isAbout({ title, tags, summary, content }: Page, terms: string[]): boolean {
  // A lone letter, digit or Chinese character is shared by chance.
  const telling = terms.length > 1 ? terms.filter((term) => term.length > 1) : terms;
  const shared = (text: string): number => {
    const own = new Set(termsOf(text));
    return telling.filter((term) => own.has(term)).length;
  };
  const inTitle = shared([title, ...tags].join(" "));
  const inPage = shared(`${title} ${content}`);
  if (inTitle > 0 && queryTerms(title).length <= 3) return true;
  if (inTitle + shared(summary) > 0 && inPage >= 2) return true;
  return inPage > telling.length * 0.6;
}
