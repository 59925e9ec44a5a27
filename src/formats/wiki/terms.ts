/** Text as the terms that a search compares. Chinese and Japanese have no spaces, so they are cut into pairs. */
import { stemmer } from "stemmer";
import { memoized } from "../../base/memo.js";

const UNSPACED = String.raw`\p{sc=Han}\p{scx=Hiragana}\p{scx=Katakana}\p{sc=Hangul}`;
const IS_UNSPACED = new RegExp(`^[${UNSPACED}]`, "u");
const RUN = new RegExp(String.raw`(?:(?=\p{L})[${UNSPACED}])+|(?:(?![${UNSPACED}])[\p{L}\p{N}\p{M}])+[+#]*`, "gu");
const ASCII_RUN = /[A-Za-z0-9]+[+#]*/g;

const FILLERS = new Set(
  `a an the and or but if then so as of to in on at by for from with without into about over is are was were be been it
  its this that these those there we you i my our your they them do does did not no can could should would will must
  have has had how what when where which who why all any each every some more than too only also please s t
  的 了 是 在 和 与 及 或 把 被 给 对 从 到 为 有 用 我 你 它 这 那 个 吗 呢 时 中 请 要 会 并 不 我们 一个 这个 如何 怎么 怎样 什么 为什么 可以`.split(
    /\s+/,
  ),
);

/** A page has the same words over and over, and stemming is most of the work of reading one. */
const MOST_KNOWN = 100_000;

/** Every term of a page's text, as often as it occurs. */
export function termsOf(text: string): string[] {
  const terms: string[] = [];
  for (const run of runsOf(text)) {
    for (const term of isUnspaced(run) ? [...run, ...pairsOf(run)] : formsOf(run)) terms.push(term);
  }
  return terms;
}

/** The distinct terms to look for. Words such as "the" count only in a query that has no others. */
export function queryTerms(query: string): string[] {
  const words = runsOf(query).flatMap((run) =>
    // Pairs that straddle two words would be in no page, and make a good match look partial.
    isUnspaced(run)
      ? [...new Intl.Segmenter("zh", { granularity: "word" }).segment(run)].map(({ segment }) => ({
          word: segment,
          terms: segment.length === 1 ? [segment] : pairsOf(segment),
        }))
      : [{ word: run.toLowerCase(), terms: formsOf(run).slice(0, 1) }],
  );
  const telling = words.filter(({ word }) => !FILLERS.has(word));
  return [...new Set((telling.length > 0 ? telling : words).flatMap(({ terms }) => terms))];
}

function runsOf(text: string): string[] {
  if (!/[\u0080-\uffff]/.test(text)) return text.match(ASCII_RUN) ?? [];
  const unaccented = text.normalize("NFKD").replace(/[\u0300-\u036f]/g, "");
  return unaccented.normalize("NFC").match(RUN) ?? [];
}

function isUnspaced(run: string): boolean {
  return run.charCodeAt(0) > 127 && IS_UNSPACED.test(run);
}

/** The word's stem, and after it those of its parts if it is written like `parseConfig`. */
const formsOf = memoized(MOST_KNOWN, (word) => {
  const parts = word.split(/(?<=\p{Ll})(?=\p{Lu})/u);
  return (parts.length > 1 ? [word, ...parts] : parts).map((part) => stemmer(part));
});

function pairsOf(run: string): string[] {
  const letters = [...run];
  return letters.length === 1 ? letters : letters.slice(1).map((letter, at) => letters[at] + letter);
}
