/** An inverted index of pages, ranked by BM25 with more weight on a page's title, tags and summary. */
import { isRetired, type Page } from "./page.js";
import { countIn, type Packed, Postings, slotIn } from "./postings.js";
import { termsOf } from "./terms.js";

const SATURATION = 1.2;
const LENGTH_WEIGHT = 0.75;
/** How many more times a word counts there than in the body. */
const TITLE_WEIGHT = 4;
const SUMMARY_WEIGHT = 2;
const RETIRED_WEIGHT = 0.1;

export interface Hit {
  path: string;
  score: number;
}

export interface PackedIndex {
  paths: string[];
  lengths: number[];
  weights: number[];
  postings: Packed;
}

export class PageIndex {
  /** How many pages have been put or removed since it was packed. Each costs a little in every search. */
  changes = 0;
  readonly #postings: Postings;
  readonly #slots = new Map<string, number>();
  // By slot, so that a term that is in every page is scored in one pass over plain numbers. A page that is gone weighs 0.
  #paths: string[];
  #lengths: number[];
  #weights: number[];
  #scores = new Float64Array(0);
  #totalLength: number;

  constructor(packed?: PackedIndex) {
    this.#postings = new Postings(packed?.postings);
    this.#paths = packed?.paths ?? [];
    this.#lengths = packed?.lengths ?? [];
    this.#weights = packed?.weights ?? [];
    this.#totalLength = this.#lengths.reduce((sum, length) => sum + length, 0);
    this.#number();
  }

  put(path: string, page: Page): void {
    this.remove(path);
    const slot = this.#paths.length;
    const counts = new Map<string, number>();
    const add = (terms: string[], weight: number): void => {
      for (const term of terms) counts.set(term, (counts.get(term) ?? 0) + weight);
    };
    const body = termsOf(page.content);
    add(body, 1);
    add(termsOf([page.title, ...page.tags].join(" ")), TITLE_WEIGHT);
    add(termsOf(page.summary), SUMMARY_WEIGHT);
    counts.forEach((count, term) => void this.#postings.add(term, slot, count));
    this.#slots.set(path, slot);
    this.#paths.push(path);
    this.#lengths.push(body.length + 1);
    this.#weights.push(isRetired(page) ? RETIRED_WEIGHT : 1);
    this.#totalLength += body.length + 1;
    this.changes++;
  }

  remove(path: string): void {
    const slot = this.#slots.get(path);
    if (slot === undefined) return;
    this.#weights[slot] = 0;
    this.#totalLength -= this.#lengths[slot] as number;
    this.#slots.delete(path);
    this.changes++;
  }

  /** Closes the gaps that removed pages have left. What it gives is its own, and holds until the next change. */
  pack(): PackedIndex {
    let kept = 0;
    const moved = Int32Array.from(this.#weights, (weight) => (weight > 0 ? kept++ : -1));
    const isKept = (_: unknown, slot: number): boolean => moved[slot] !== -1;
    this.#paths = this.#paths.filter(isKept);
    this.#lengths = this.#lengths.filter(isKept);
    this.#weights = this.#weights.filter(isKept);
    this.#number();
    this.changes = 0;
    return { paths: this.#paths, lengths: this.#lengths, weights: this.#weights, postings: this.#postings.pack(moved) };
  }

  #number(): void {
    this.#paths.forEach((path, slot) => void this.#slots.set(path, slot));
  }

  /** The best pages that hold any of `terms` and all of `required`. Equal scores go by path. */
  search(terms: string[], limit: number, required: string[] = []): Hit[] {
    const [scores, weights, paths] = [this.#score(terms), this.#weights, this.#paths];
    const needed = required.map((term) => new Set(this.#postings.of(term, weights).map(slotIn)));
    const best: Hit[] = [];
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
    return best;
  }

  #score(terms: string[]): Float64Array {
    if (this.#scores.length < this.#paths.length) this.#scores = new Float64Array(this.#paths.length * 2);
    const [scores, lengths, pages] = [this.#scores.fill(0, 0, this.#paths.length), this.#lengths, this.#slots.size];
    const base = SATURATION * (1 - LENGTH_WEIGHT);
    const perWord = (SATURATION * LENGTH_WEIGHT * pages) / this.#totalLength;
    for (const term of terms) {
      const entries = this.#postings.of(term, this.#weights);
      const rarity = Math.log(1 + (pages - entries.length + 0.5) / (entries.length + 0.5));
      for (let at = 0; at < entries.length; at++) {
        const slot = slotIn(entries[at] as number);
        const count = countIn(entries[at] as number);
        scores[slot] =
          (scores[slot] as number) + (rarity * count) / (count + base + perWord * (lengths[slot] as number));
      }
    }
    return scores;
  }
}
