/** An inverted index of pages, ranked by BM25 with more weight on a page's title, tags and summary. */
import { isRetired, type Page } from "./page.js";
import { termsOf } from "./terms.js";

const SATURATION = 1.2;
const LENGTH_WEIGHT = 0.75;
/** How many more times a word counts there than in the body. */
const TITLE_WEIGHT = 4;
const SUMMARY_WEIGHT = 2;
const RETIRED_WEIGHT = 0.1;

export interface Hit {
  path: string;
  page: Page;
  score: number;
}

/** The pages that hold a term, by slot, and how much each holds it. */
interface Postings {
  slots: number[];
  counts: number[];
}

export class PageIndex {
  readonly #postings = new Map<string, Postings>();
  readonly #pages = new Map<string, { page: Page; slot: number; postings: Postings[] }>();
  readonly #freeSlots: number[] = [];
  // By slot, so that a term that is in every page is scored in one pass over plain numbers.
  readonly #paths: string[] = [];
  readonly #lengths: number[] = [];
  readonly #weights: number[] = [];
  #scores = new Float64Array(0);
  #totalLength = 0;
  readonly #only: Set<string> | undefined;

  /** An index for one search need hold `only` its terms, which takes a fraction of the time. */
  constructor(only?: string[]) {
    this.#only = only && new Set(only);
  }

  put(path: string, page: Page): void {
    this.remove(path);
    const slot = this.#freeSlots.pop() ?? this.#paths.length;
    const held: Postings[] = [];
    const add = (terms: string[], weight: number): void => {
      for (const term of terms) {
        if (this.#only?.has(term) === false) continue;
        let postings = this.#postings.get(term);
        if (!postings) {
          postings = { slots: [], counts: [] };
          this.#postings.set(term, postings);
        }
        const last = postings.slots.length - 1;
        if (last >= 0 && postings.slots[last] === slot)
          postings.counts[last] = (postings.counts[last] as number) + weight;
        else {
          postings.slots.push(slot);
          postings.counts.push(weight);
          held.push(postings);
        }
      }
    };
    const body = termsOf(page.content);
    add(body, 1);
    add(termsOf([page.title, ...page.tags].join(" ")), TITLE_WEIGHT);
    add(termsOf(page.summary), SUMMARY_WEIGHT);
    this.#pages.set(path, { page, slot, postings: held });
    this.#paths[slot] = path;
    this.#lengths[slot] = body.length + 1;
    this.#weights[slot] = isRetired(page) ? RETIRED_WEIGHT : 1;
    this.#totalLength += body.length + 1;
  }

  remove(path: string): void {
    const entry = this.#pages.get(path);
    if (!entry) return;
    for (const { slots, counts } of entry.postings) {
      const at = slots.indexOf(entry.slot);
      slots.splice(at, 1);
      counts.splice(at, 1);
    }
    this.#totalLength -= this.#lengths[entry.slot] as number;
    this.#freeSlots.push(entry.slot);
    this.#pages.delete(path);
  }

  /** The best pages that hold any of `terms` and all of `required`. Equal scores go by path. */
  search(terms: string[], limit: number, required: string[] = []): Hit[] {
    const [scores, weights, paths] = [this.#score(terms), this.#weights, this.#paths];
    const needed = required.map((term) => new Set(this.#postings.get(term)?.slots));
    const best: Omit<Hit, "page">[] = [];
    const consider = (slot: number, score: number): void => {
      if (!needed.every((slots) => slots.has(slot))) return;
      const path = paths[slot] as string;
      const place = best.findLastIndex((hit) => hit.score > score || (hit.score === score && hit.path < path)) + 1;
      best.splice(place, 0, { path, score });
      if (best.length > limit) best.pop();
    };
    let bar = Number.MIN_VALUE;
    for (let slot = 0; slot < paths.length; slot++) {
      const score = (scores[slot] as number) * (weights[slot] as number);
      if (score < bar) continue;
      consider(slot, score);
      bar = best[limit - 1]?.score ?? bar;
    }
    return best.map((hit) => ({ ...hit, page: this.#pages.get(hit.path)?.page as Page }));
  }

  #score(terms: string[]): Float64Array {
    if (this.#scores.length < this.#paths.length) this.#scores = new Float64Array(this.#paths.length * 2);
    const [scores, lengths, pages] = [this.#scores.fill(0, 0, this.#paths.length), this.#lengths, this.#pages.size];
    const base = SATURATION * (1 - LENGTH_WEIGHT);
    const perWord = (SATURATION * LENGTH_WEIGHT * pages) / this.#totalLength;
    for (const term of terms) {
      const { slots, counts } = this.#postings.get(term) ?? { slots: [], counts: [] };
      const rarity = Math.log(1 + (pages - slots.length + 0.5) / (slots.length + 0.5));
      for (let at = 0; at < slots.length; at++) {
        const slot = slots[at] as number;
        const count = counts[at] as number;
        scores[slot] =
          (scores[slot] as number) + (rarity * count) / (count + base + perWord * (lengths[slot] as number));
      }
    }
    return scores;
  }
}
